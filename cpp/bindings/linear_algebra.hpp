#pragma once

#include "arrays.hpp"

namespace proxbase::python {

inline void define_linear_algebra(py::module_& /*module*/) {}

}  // namespace proxbase::python
