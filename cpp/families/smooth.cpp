#include "../registry.hpp"

namespace proxbase::python {

void bind_smooth() {}

}  // namespace proxbase::python
