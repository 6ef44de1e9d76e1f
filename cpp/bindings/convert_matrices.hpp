#pragma once

#include "convert.hpp"
#include "proxbase/linalg/operators/complex_operator.hpp"

namespace proxbase::python {

/// Borrows an array, a SciPy sparse matrix or a LinearOperator.
template <>
struct Convert<LinearOperator> {
  static constexpr const char* accepts = "Any";
  static constexpr const char* returns = "Any";
  static LinearOperator from(py::handle given, Argument argument);
  static py::object to(const LinearOperator& value);
};

/// The same for a real matrix. It copies a complex one, unless that is known by its products.
template <>
struct Convert<ComplexOperator> : Convert<LinearOperator> {
  static ComplexOperator from(py::handle given, Argument argument);
  static py::object to(const ComplexOperator& value);
};

void define_differences(py::module_& module);

}  // namespace proxbase::python
