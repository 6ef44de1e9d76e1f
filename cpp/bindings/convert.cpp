#include "convert.hpp"

#include "function_object.hpp"
#include "user_function.hpp"

namespace proxbase::python {

double Convert<double>::from(py::handle given, Argument argument) {
  if (PyFloat_Check(given.ptr())) return PyFloat_AS_DOUBLE(given.ptr());
  if (PyLong_Check(given.ptr())) return py::float_(py::reinterpret_borrow<py::object>(given));
  return InputArray(given, argument).visit([&](const auto& array) -> double {
    if (array.shape.size() != 1)
      fail<TypeError>(argument.who, argument.name, " must be one number, got an array of shape ",
                      array.shape);
    return *array.data;
  });
}

Index Convert<Index>::from(py::handle given, Argument argument) {
  if (PyIndex_Check(given.ptr()) == 0 || PyBool_Check(given.ptr()))
    wrong_type(argument, "an integer", given);
  const Index value = PyNumber_AsSsize_t(given.ptr(), nullptr);  // clips what does not fit
  if (value == -1 && PyErr_Occurred() != nullptr) {
    PyErr_Clear();
    wrong_type(argument, "an integer", given);
  }
  return value;
}

bool Convert<bool>::from(py::handle given, Argument argument) {
  if (!PyBool_Check(given.ptr()) &&
      !py::isinstance(given, py::module_::import("numpy").attr("bool_")))
    wrong_type(argument, "True or False", given);
  return given.cast<bool>();
}

Parameter Convert<Parameter>::from(py::handle given, Argument argument) {
  if (given.is_none()) return {};
  return InputArray(given, argument).visit([](const auto& array) { return Parameter(array); });
}

py::object Convert<Parameter>::to(const Parameter& value) {
  if (!value.is_given()) return py::none();
  if (value.shape().rank() == 0) return py::float_(value.scalar());
  const py::capsule owner(new Parameter(value),
                          [](void* copy) { delete static_cast<Parameter*>(copy); });
  return borrowed_array(Strided<const double>::contiguous(value.values().data(), {value.shape()}),
                        owner);
}

ComplexParameter Convert<ComplexParameter>::from(py::handle given, Argument argument) {
  if (!holds_complex(given)) return Convert<Parameter>::from(given, argument);
  const py::array array =
      package_helper("_arrays", "as_complex")(given, argument.who, argument.name, true);
  return strided_of<const std::complex<double>>(array);
}

py::object Convert<ComplexParameter>::to(const ComplexParameter& value) {
  py::object real = Convert<Parameter>::to(value);
  if (!value.is_complex()) return real;
  return package_helper("_arrays", "from_parts")(real, Convert<Parameter>::to(value.imag()));
}

Shape Convert<Shape>::from(py::handle given, Argument argument) {
  const bool many = py::isinstance<py::array>(given)
                        ? py::reinterpret_borrow<py::array>(given).ndim() > 0
                        : py::isinstance<py::sequence>(given);
  Shape shape;
  for (const py::handle item : many ? py::tuple(py::reinterpret_borrow<py::object>(given))
                                    : py::tuple(py::make_tuple(given))) {
    const Index extent = Convert<Index>::from(item, argument);
    if (extent < 0) fail(argument.who, argument.name, " must not be negative, got ", extent);
    if (extent > 0 && shape.size() > (kAnyLength - 1) / extent)
      fail(argument.who, argument.name, " is too large for an array");
    shape.push_back(extent);
  }
  return shape;
}

py::object Convert<Shape>::to(const Shape& value) {
  py::tuple extents(value.rank());
  for (int axis = 0; axis < value.rank(); ++axis) extents[axis] = value[axis];
  return extents;
}

Groups Convert<Groups>::from(py::handle given, Argument argument) {
  if (!py::isinstance<py::iterable>(given)) return Convert<Index>::from(given, argument);
  const py::object labels =
      package_helper("_arrays", "as_labels")(given, argument.who, argument.name);
  if (!labels.is_none()) return Groups::labelled(index_vector(labels));
  std::vector<std::vector<Index>> lists;
  for (const py::handle group :
       package_helper("_arrays", "as_groups")(given, argument.who, argument.name))
    lists.push_back(index_vector(group));
  return lists;
}

py::object Convert<Groups>::to(const Groups& value) {
  if (!value.is_listed()) return py::int_(value.common_size());
  py::list lists;
  for (Index k = 0; k < value.count(0); ++k)
    lists.append(copied_array(strided(value.indices(k, nullptr))));
  return lists;
}

AnyFunction Convert<AnyFunction>::from(py::handle given, Argument argument) {
  if (!py::isinstance<FunctionObject>(given)) wrong_type(argument, "a proxbase Function", given);
  package_helper("_overrides", "refuse_overridden")(given, argument.who);
  FunctionObject& object = FunctionObject::of(given);
  return object.is_users() ? UserFunction::copied_from(given) : object.lend();
}

py::object Convert<AnyFunction>::to(const AnyFunction& value) {
  return FunctionObject::wrap(value);
}

bool is_integer(py::handle given) {
  return PyLong_CheckExact(given.ptr()) ||
         (PyIndex_Check(given.ptr()) != 0 && !PyBool_Check(given.ptr()) &&
          !py::isinstance<py::array>(given));
}

std::vector<Index> index_vector(py::handle indices) {
  const py::array_t<Index, py::array::c_style> array(py::reinterpret_borrow<py::object>(indices));
  return {array.data(), array.data() + array.size()};
}

template struct Bridge<double>;
template struct Bridge<Index>;
template struct Bridge<bool>;
template struct Bridge<Parameter>;
template struct Bridge<ComplexParameter>;
template struct Bridge<Shape>;
template struct Bridge<Groups>;
template struct Bridge<AnyFunction>;
template struct Bridge<std::optional<double>>;
template struct Bridge<std::optional<Index>>;

}  // namespace proxbase::python
