#include "arrays.hpp"

#include <bit>

namespace proxbase::python {
namespace {

py::handle ndarray;

bool is_ndarray(py::handle given) { return py::type::handle_of(given).is(ndarray); }

py::array as_array(py::handle given) { return py::reinterpret_borrow<py::array>(given); }

/// Whether the entries are floats or doubles that C++ may address as such.
bool is_addressable(const py::array& array) {
  constexpr char swapped = std::endian::native == std::endian::little ? '>' : '<';
  const py::dtype type = array.dtype();
  if ((type.char_() != 'd' && type.char_() != 'f') || type.byteorder() == swapped) return false;
  auto bits = reinterpret_cast<std::uintptr_t>(array.data());
  for (int axis = 0; axis < array.ndim(); ++axis)
    bits |= static_cast<std::uintptr_t>(array.strides()[axis]);
  return (bits & (type.char_() == 'd' ? sizeof(double) - 1 : sizeof(float) - 1)) == 0;
}

template <class T>
py::array make_array(const Strided<T>& values, py::handle owner) {
  std::vector<py::ssize_t> strides(values.shape.rank());
  for (int axis = 0; axis < values.shape.rank(); ++axis)
    strides[axis] = values.strides[axis] * static_cast<Index>(sizeof(T));
  return {py::dtype::of<std::remove_const_t<T>>(),
          std::vector<py::ssize_t>(values.shape.begin(), values.shape.end()), std::move(strides),
          values.data, owner};
}

py::array real_array(py::handle given, Argument argument) {
  if (is_ndarray(given) && is_addressable(as_array(given))) return as_array(given);
  return package_helper("_arrays", "as_real")(given, argument.who, argument.name);
}

}  // namespace

void wrong_type(Argument argument, std::string_view needed, py::handle given) {
  fail<TypeError>(argument.who, argument.name, " must be ", needed, ", got ",
                  py::type::handle_of(given).attr("__name__").cast<std::string>());
}

Callable package_helper(const char* module, const char* name) {
  return {py::module_::import((std::string("proxbase.") + module).c_str()).attr(name)};
}

void import_numpy() {
  // Making an array also has pybind11 load NumPy's C API now.
  ndarray = py::type::of(py::array()).release();
}

bool holds_float32(py::handle given) {
  return py::isinstance<py::array>(given) && as_array(given).dtype().char_() == 'f';
}

InputArray::InputArray(py::handle given, Argument argument) : array_(real_array(given, argument)) {}

template <class T>
Strided<const T> InputArray::as() const {
  Strided<const T> result;
  describe(array_, result);
  return result;
}

template <class T>
OutputArray<T>::OutputArray(py::handle given, const Layout& fresh, Argument argument) {
  if (given && !given.is_none()) {
    adopt(given, argument);
  } else {
    result_ = make_array(Strided<T>::contiguous(nullptr, fresh), {});
    describe(as_array(result_), strided_);
  }
}

template <class T>
OutputArray<T>::OutputArray(py::handle given, Argument argument) {
  adopt(given, argument);
}

template <class T>
void OutputArray<T>::adopt(py::handle given, Argument argument) {
  const auto [who, name] = argument;
  if (!py::isinstance<py::array>(given)) wrong_type(argument, "a NumPy array", given);
  const py::array array = as_array(given);
  if (array.dtype().char_() != (std::same_as<T, float> ? 'f' : 'd')) {
    fail<TypeError>(who, name, " must have dtype ", std::same_as<T, float> ? "float32" : "float64",
                    ", got ", std::string(py::str(array.dtype())));
  }
  if (!array.writeable()) fail(who, name, " must be writable, got a read-only array");
  for (int axis = 0; axis < array.ndim(); ++axis) {
    if (array.strides()[axis] == 0 && array.shape()[axis] > 1 && array.size() > 0) {
      fail(who, name, " must have a place for each entry, got a broadcast array");
    }
  }
  result_ = array;
  const py::array target = real_array(given, argument);
  if (target.data() != array.data()) clean_ = target;
  describe(target, strided_);
}

template <class T>
py::object OutputArray<T>::finish() {
  if (clean_) result_[py::ellipsis()] = clean_;
  return std::move(result_);
}

template <class T>
py::array borrowed_array(const Strided<const T>& values, py::handle owner) {
  py::array array = make_array(values, owner);
  array.attr("setflags")(false);
  return array;
}

template <class T>
py::array writable_array(const Strided<T>& values, py::handle owner) {
  return make_array(values, owner);
}

template <class T>
py::array copied_array(const Strided<const T>& values) {
  // NumPy's own copy would give up the GIL, out of reach of `unless_exiting`.
  const Layout layout{values.shape, values.order().value_or(Order::C)};
  py::array copy = make_array(Strided<T>::contiguous(nullptr, layout), {});
  gather(values, View<T>(static_cast<T*>(copy.mutable_data()), layout));
  return copy;
}

template Strided<const float> InputArray::as() const;
template Strided<const double> InputArray::as() const;
template class OutputArray<float>;
template class OutputArray<double>;
template py::array borrowed_array(const Strided<const float>&, py::handle);
template py::array borrowed_array(const Strided<const double>&, py::handle);
template py::array copied_array(const Strided<const float>&);
template py::array copied_array(const Strided<const double>&);
template py::array copied_array(const Strided<const std::uint8_t>&);
template py::array copied_array(const Strided<const std::int32_t>&);
template py::array copied_array(const Strided<const Index>&);
template py::array writable_array(const Strided<float>&, py::handle);
template py::array writable_array(const Strided<double>&, py::handle);

}  // namespace proxbase::python
