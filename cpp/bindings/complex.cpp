// Complex arrays in and out.

#include "call.hpp"

namespace proxbase::python {
namespace {

template <class T>
py::object call_in(const Call& f, Oracle oracle, const py::array& x, py::handle gamma,
                   py::handle out) {
  using Complex = std::complex<T>;
  const Strided<const Complex> point = strided_of<const Complex>(x);
  const auto compute = [&](const Strided<Complex>& to) {
    return f.with_step(gamma, [&](const auto& step) {
      return f.run(point.shape.size(), [&] { return on_complex(*f, oracle, point, step, to); });
    });
  };
  if (oracle == Oracle::Value) return py::float_(compute({}));
  const bool fresh = !out || out.is_none();
  const py::array clean =
      package_helper("_arrays", "complex_output")(fresh ? py::handle(Py_None) : out, x, f->name());
  const double value = compute(strided_of<Complex>(clean));
  py::object result = fresh ? py::object(clean) : py::reinterpret_borrow<py::object>(out);
  if (!result.is(clean)) result[py::ellipsis()] = clean;
  return gives_value_and_array(oracle) ? py::object(py::make_tuple(value, result)) : result;
}

}  // namespace

bool holds_complex(py::handle x) {
  if (py::isinstance<py::array>(x))
    return py::reinterpret_borrow<py::array>(x).dtype().kind() == 'c';
  return IterateObject::in(x) == nullptr && package_helper("_arrays", "is_complex")(x).cast<bool>();
}

py::object call_on_complex(const Call& f, Oracle oracle, py::handle x, py::handle gamma,
                           py::handle out) {
  const py::array array = package_helper("_arrays", "as_complex")(x, f->name(), "x");
  return array.itemsize() == sizeof(std::complex<float>)
             ? call_in<float>(f, oracle, array, gamma, out)
             : call_in<double>(f, oracle, array, gamma, out);
}

}  // namespace proxbase::python
