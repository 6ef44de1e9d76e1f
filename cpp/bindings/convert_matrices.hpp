#pragma once

#include "convert.hpp"
#include "proxbase/linalg/operators/linear_operator.hpp"

namespace proxbase::python {

/// Borrows an array, a SciPy sparse matrix or a LinearOperator.
template <>
struct Convert<LinearOperator> {
  static constexpr const char* accepts = "Any";
  static constexpr const char* returns = "Any";
  static LinearOperator from(py::handle given, Argument argument);
  static py::object to(const LinearOperator& value);
};

}  // namespace proxbase::python
