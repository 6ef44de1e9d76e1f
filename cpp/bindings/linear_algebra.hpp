#pragma once

#include "arrays.hpp"

namespace proxbase::python {

/// What `_lapack.py` needs to fill the table of BLAS and LAPACK.
void define_linear_algebra(py::module_& module);

}  // namespace proxbase::python
