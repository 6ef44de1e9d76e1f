#include "../registry.hpp"

namespace proxbase::python {

void bind_spectral() {}

}  // namespace proxbase::python
