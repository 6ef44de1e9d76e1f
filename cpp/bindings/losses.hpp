#pragma once

#include "arrays.hpp"

namespace proxbase::python {

/// Adds the base class of `proxbase.losses`, and a maker for each of its members.
void define_losses(py::module_& module);

}  // namespace proxbase::python
