// The solvers. They run without the GIL, and proxbase._solvers makes objects of their results.

#include "../solvers.hpp"

#include "call.hpp"

namespace proxbase::python {
namespace {

template <class T>
std::optional<T> optional(py::handle given, Argument argument) {
  return Convert<std::optional<T>>::from(given, argument);
}

/// A term for the length of one call. Unlike a wrapper, a solver need not copy a Python object.
AnyFunction lent(py::handle given, Argument argument) {
  if (!py::isinstance<FunctionObject>(given)) wrong_type(argument, "a proxbase Function", given);
  package_helper("_overrides", "refuse_overridden")(given, argument.who);
  return FunctionObject::of(given).lend();
}

std::optional<Method> method_named(py::handle given) {
  if (given.is_none()) return std::nullopt;
  if (!py::isinstance<py::str>(given)) wrong_type({"minimize", "method"}, "a string", given);
  const auto* const found = std::ranges::find(kMethodNames, given.cast<std::string>());
  if (found == kMethodNames.end()) {
    fail("minimize", R"(method must be "coordinate", "gradient", "admm" or "primal-dual", got )",
         py::repr(given).cast<std::string>());
  }
  return static_cast<Method>(found - kMethodNames.begin());
}

void print_in_python(const std::string& line) {
  const WithGil locked;
  package_helper("_solvers", "show")(line);
}

template <class T>
py::array array_of(const Eigen::VectorX<T>& values) {
  return py::array_t<T>(values.size(), values.data());
}

py::tuple fields_of(const MinimizeResult& r) {
  return py::make_tuple(copied_array(Strided<const double>::contiguous(r.x.data(), {r.shape})),
                        r.fun, r.success, r.nit, r.message, to_text(r.method), r.residual,
                        Convert<std::optional<double>>::to(r.gap), r.is_complex);
}

py::tuple minimize(const py::tuple& given, py::handle x0, py::handle method, py::handle tol,
                   py::handle maxiter, const py::object& callback, bool verbose) {
  constexpr std::string_view who = "minimize";
  std::vector<AnyFunction> terms;
  std::optional<Nesting> nesting;
  for (const py::handle term : given) terms.push_back(lent(term, {who, "each term"}));
  if (!terms.empty()) {
    const auto depth = [](const AnyFunction& f) {
      return f.traits().calls_back ? f.traits().depth : -1;
    };
    nesting.emplace(*std::ranges::max_element(terms, {}, depth));
  }
  MinimizeOptions options{.x0 = Convert<ComplexParameter>::from(x0, {who, "x0"}),
                          .method = method_named(method),
                          .tol = optional<double>(tol, {who, "tol"}),
                          .maxiter = optional<Index>(maxiter, {who, "maxiter"}),
                          .verbose = verbose,
                          .print = print_in_python};
  if (!callback.is_none()) {
    options.callback = [&](const MinimizeResult& result) {
      const WithGil locked;
      return Callable{callback}(fields_of(result)).cast<bool>();
    };
  }
  return fields_of([&] {
    const WithoutGil unlocked;
    return run_minimize(terms, options);
  }());
}

py::tuple minimize_path(py::handle given_loss, const py::object& penalty, py::handle levels,
                        py::handle count, py::handle ratio, py::handle tol, py::handle maxiter,
                        bool verbose) {
  constexpr std::string_view who = "minimize_path";
  const AnyFunction loss = lent(given_loss, {who, "loss"});
  const Nesting nesting(loss);
  PathOptions options{.count = Convert<Index>::from(count, {who, "count"}),
                      .ratio = optional<double>(ratio, {who, "ratio"}),
                      .tol = optional<double>(tol, {who, "tol"}),
                      .maxiter = optional<Index>(maxiter, {who, "maxiter"}),
                      .verbose = verbose,
                      .print = print_in_python};
  if (const auto given = Convert<Parameter>::from(levels, {who, "levels"}); given.is_given()) {
    if (given.shape().rank() != 1) fail(who, "levels must be a vector, got shape ", given.shape());
    options.levels.emplace(given.values().begin(), given.values().end());
  }
  const auto at_level = [&](double level) {
    const WithGil locked;
    return Convert<AnyFunction>::from(Callable{penalty}(level), {who, "the result of penalty"});
  };
  py::object x;
  const auto zeros = [&](Index rows, const Shape& shape) {
    const WithGil locked;
    x = py::module_::import("numpy").attr("zeros")(py::make_tuple(rows) +
                                                   Convert<Shape>::to(shape));
    return static_cast<double*>(py::array(x).mutable_data());
  };
  const PathResult path = [&] {
    const WithoutGil unlocked;
    return run_path(loss, at_level, options, zeros);
  }();
  return py::make_tuple(array_of(path.levels), x, array_of(path.fun), array_of(path.success),
                        array_of(path.nit));
}

void define_descent(py::module_& module) {
  constexpr std::string_view who = "CoordinateDescent";
  py::class_<Descent>(module, "Descent", py::module_local())
      .def(py::init([who](py::handle loss, py::handle penalty, py::handle x0) {
        return make_descent(Convert<AnyFunction>::from(loss, {who, "loss"}),
                            Convert<AnyFunction>::from(penalty, {who, "penalty"}),
                            Convert<Parameter>::from(x0, {who, "x0"}));
      }))
      .def("x", [](const Descent& self) { return copied_array(self.x()); })
      .def("ncoordinates", &Descent::ncoordinates)
      .def("sweep",
           [who](Descent& self, py::handle coordinates, py::handle passes) {
             const auto listed =
                 coordinates.is_none() ? std::nullopt : std::optional(index_vector(coordinates));
             const Index count = Convert<Index>::from(passes, {who, "passes"});
             const WithoutGil unlocked;
             self.sweep(listed, count);
           })
      .def("violations", [](Descent& self) {
        return array_of([&] {
          const WithoutGil unlocked;
          return self.violations();
        }());
      });
}

}  // namespace

void define_solvers(py::module_& module) {
  module.def("minimize", &minimize);
  module.def("minimize_path", &minimize_path);
  define_descent(module);
}

}  // namespace proxbase::python
