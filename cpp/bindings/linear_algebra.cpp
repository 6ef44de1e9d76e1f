#include "linear_algebra.hpp"

#include <atomic>
#include <mutex>

#include "proxbase/linalg/dense/lapack.hpp"

// No lock is held while Python runs: a thread that waited for the GIL with one could deadlock.
const proxbase::linalg::lapack::Table& proxbase::linalg::lapack::table() {
  static Table routines;
  static std::atomic<bool> filled;
  if (filled) return routines;

  const python::WithGil gil;
  const pybind11::object library = python::package_helper("_lapack", "library")();
  Table found{{}, library.attr("integer_bytes").cast<int>()};
  const pybind11::list addresses = library.attr("addresses");
  for (std::size_t i = 0; i < kNames.size(); ++i)
    found.addresses[i] = std::bit_cast<Address>(addresses[i].cast<std::uintptr_t>());
  static std::once_flag first;  // several threads may have come this far
  std::call_once(first, [&] { routines = found; });
  filled = true;
  return routines;
}

namespace proxbase::python {

void define_linear_algebra(py::module_& module) {
  py::list names;
  for (const char* name : linalg::lapack::kNames) names.append(name);
  module.attr("lapack_routines") = names;
  module.def("capsule_address", [](const py::capsule& capsule) {
    return reinterpret_cast<std::uintptr_t>(capsule.get_pointer());
  });
}

}  // namespace proxbase::python
