// What proxbase.Differences asks of C++.

#include "proxbase/linalg/operators/differences.hpp"

#include "convert_matrices.hpp"

namespace proxbase::python {
namespace {

Differences differences_of(py::handle shape) {
  return Differences(Convert<Shape>::from(shape, {"Differences", "shape"}));
}

py::object apply_differences(py::handle shape, py::handle x, bool forward) {
  const Differences D = differences_of(shape);
  const ArrayMap map = D.storage().array_map().value_or(ArrayMap());
  const Layout from{forward ? map.domain : map.image};
  const Layout to{forward ? map.image : map.domain};
  return InputArray(x, {"Differences", "x"}).visit([&]<class T>(const Strided<const T>& array) {
    if (array.shape != from.shape)
      fail("Differences", "x must have shape ", from.shape, ", got ", array.shape);
    OutputArray<T> out({}, to, {});
    {
      const WithoutGil unlocked;
      D.apply<T>(forward ? Direction::Forward : Direction::Transposed,
                 staged_input(array, from, Workspace()), {out.strided().data, to});
    }
    return out.finish();
  });
}

}  // namespace

void define_differences(py::module_& module) {
  module.def("differences", &apply_differences);
  module.def("differences_shape", [](py::handle shape) {
    return Convert<Shape>::to(
        differences_of(shape).storage().array_map().value_or(ArrayMap()).domain);
  });
}

}  // namespace proxbase::python
