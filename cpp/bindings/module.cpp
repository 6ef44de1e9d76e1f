#include "convert_matrices.hpp"
#include "fast_method.hpp"
#include "function_object.hpp"
#include "iterate_object.hpp"
#include "linear_algebra.hpp"
#include "losses.hpp"

namespace proxbase::python {
namespace {

void define_traits(py::class_<FunctionObject>& type) {
  struct Trait {
    const char* name;
    bool Traits::* member;
    const char* doc;
  };
  for (const Trait& trait : std::initializer_list<Trait>{
           {"is_smooth", &Traits::smooth, "Whether it has a gradient."},
           {"is_proximable", &Traits::proximable, "Whether it has a prox."},
           {"is_separable", &Traits::separable,
            "Whether it is a sum of terms of one entry, each with a prox."},
           {"is_convex", &Traits::convex, "Whether it is known to be convex."},
           {"is_indicator", &Traits::indicator, "Whether it is 0 on a set and inf off it."},
           {"preserves_zeros", &Traits::preserves_zeros,
            "Whether it is separable, with each term and its prox 0 at 0."},
           {"is_permutation_invariant", &Traits::permutation_invariant,
            "Whether the order of the entries does not matter."},
           {"is_sign_invariant", &Traits::sign_invariant,
            "Whether the signs of the entries do not matter."},
           {"is_homogeneous", &Traits::homogeneous,
            "Whether f(t x) = t f(x) for t > 0, as for a norm or a cone."}}) {
    type.def_property_readonly(
        trait.name,
        [member = trait.member](py::handle self) {
          return FunctionObject::of(self).function()->traits().*member;
        },
        trait.doc);
  }
  type.def_property_readonly(
      "shape",
      [](py::handle self) {
        return Convert<std::optional<Shape>>::to(FunctionObject::of(self).function()->shape());
      },
      "The shape that x must have, or None.");
}

void define_convergence(py::class_<FunctionObject>& type) {
  const auto report = [](py::handle self) {
    const FunctionObject& object = FunctionObject::of(self);
    if (!object.function()->traits().iterative)
      throw py::attribute_error(object.function()->name() + ": this function does not iterate");
    return object.convergence();
  };
  type.def_property_readonly(
      "iterations", [report](py::handle self) { return report(self).iterations; },
      "How many rounds the last call took.");
  type.def_property_readonly(
      "converged", [report](py::handle self) { return report(self).converged; },
      "Whether the last call met its tolerance.");

  // The pool's workers are no threads of Python's, and get no signals.
  interrupt_check = [] {
    if (WithoutGil::waiting == nullptr && PyGILState_GetThisThreadState() == nullptr) return;
    const WithGil locked;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
  };
}

/// The registry as plain data, for the package to make classes of.
py::list class_table() {
  py::list table;
  for (const ClassEntry& entry : registry()) {
    py::list fields;
    for (const FieldEntry& field : entry.fields) {
      fields.append(py::make_tuple(field.name, field.accepts, field.returns, field.fallback,
                                   static_cast<int>(field.kind)));
    }
    table.append(py::make_tuple(entry.name, entry.example, fields));
  }
  return table;
}

void define_module(py::module_& module) {
  import_numpy();
  py::register_local_exception_translator(translate_error);

  py::class_<FunctionObject> type(module, "Oracles", py::module_local());
  FunctionObject::type = reinterpret_cast<PyTypeObject*>(type.ptr());
  type.def(py::init<>());
  type.def("_initialize", [](py::handle self, std::size_t entry, const py::tuple& arguments) {
    FunctionObject::initialize(self, registry().at(entry), arguments);
  });
  type.def("_parameter",
           [](py::handle self, std::size_t i) { return FunctionObject::of(self).parameter(i); });
  type.def_property_readonly("_coordinate_groups", [](py::handle self) {
    return Convert<std::optional<Groups>>::to(
        FunctionObject::of(self).function()->coordinate_groups());
  });
  define_traits(type);
  define_convergence(type);
  define_oracles(type);
  define_coordinate_oracles(type);
  define_smooth_oracles(type);
  define_iterates(module);
  define_differences(module);
  define_losses(module);
  define_solvers(module);

  bind_separable();
  bind_norms();
  bind_sets();
  bind_ordered();
  bind_smooth();
  bind_spectral();
  bind_calculus();
  module.attr("classes") = class_table();

  define_linear_algebra(module);
  module.def("gradient_mapping", &gradient_mapping);
  module.def("get_num_threads", &get_num_threads);
  module.def("set_num_threads", [](py::handle n) {
    set_num_threads(Convert<Index>::from(n, {"set_num_threads", "n"}));
  });
  module.attr("version") = PROXBASE_VERSION;
  module.attr("vector_instructions") = Eigen::SimdInstructionSetsInUse();
}

}  // namespace
}  // namespace proxbase::python

// NOLINTNEXTLINE: the body of the macro is pybind11's
PYBIND11_MODULE(PROXBASE_MODULE, module, pybind11::mod_gil_not_used()) {
  proxbase::python::define_module(module);
}
