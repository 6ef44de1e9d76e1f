// The oracles, bound once for every function.

#include "call.hpp"
#include "proxbase/core/gradient_mapping.hpp"

namespace proxbase::python {
namespace {

py::object with_value_if(bool with_value, double value, py::object array) {
  return with_value ? py::make_tuple(value, std::move(array)) : std::move(array);
}

constexpr Signature kValue{
    "__call__", {"x"}, 1, 1, "__call__($self, x)\n--\n\nThe value at x; inf outside the domain."};

py::object value(py::handle self, const Given& given) {
  const Call f(self);
  if (f.takes_as_tuple(given[0])) return call_on_tuple(f, Oracle::Value, given[0], {}, {});
  if (f.takes_as_complex(given[0])) return call_on_complex(f, Oracle::Value, given[0], {}, {});
  return py::float_(visit_point(given[0], f.named("x"), [&](const auto& x) {
    return f.run(f.extent(x), [&] { return (*f)(x); });
  }));
}

constexpr Signature kProx{
    "prox",
    {"x", "gamma", "out"},
    1,
    2,
    "prox($self, x, gamma=1.0, *, out=None)\n--\n\n"
    "The minimizer of f(z) + ‖z − x‖² / (2 gamma), written to `out` if given, which may be x."};
constexpr Signature kValueAndProx{"value_and_prox",
                                  {"x", "gamma", "out"},
                                  1,
                                  2,
                                  "value_and_prox($self, x, gamma=1.0, *, out=None)\n--\n\n"
                                  "(f(y), y) for y = prox(x, gamma)."};

template <class X, class Out>
double run_prox(const Call& f, const X& x, py::handle step, Out& out, bool with_value) {
  return f.with_step(step, [&](const auto& gamma) {
    return f.run(f.extent(x), [&] {
      if (with_value) return f->value_and_prox(x, gamma, out);
      f->prox(x, gamma, out);
      return 0.0;
    });
  });
}

py::object prox_to_iterate(const Call& f, const Given& given, py::object out, bool with_value) {
  IterateObject& target = *IterateObject::in(out);
  const auto from = [&](const auto& x) {
    return target.write_as<PrecisionOf<decltype(x)>>(
        f.named("out"), [&](auto& y) { return run_prox(f, x, given[1], y, with_value); });
  };
  const auto in_place = [&](auto& x) { return run_prox(f, x, given[1], x, with_value); };
  const double value =
      out.is(given[0]) ? target.write(in_place) : visit_point(given[0], f.named("x"), from);
  return with_value_if(with_value, value, std::move(out));
}

template <bool WithValue>
py::object prox(py::handle self, const Given& given) {
  const Call f(self);
  constexpr Oracle oracle = WithValue ? Oracle::ValueAndProx : Oracle::Prox;
  if (f.takes_as_tuple(given[0])) return call_on_tuple(f, oracle, given[0], given[1], given[2]);
  if (f.takes_as_complex(given[0])) return call_on_complex(f, oracle, given[0], given[1], given[2]);
  if (IterateObject::in(given[2]))
    return prox_to_iterate(f, given, py::reinterpret_borrow<py::object>(given[2]), WithValue);
  if ((!given[2] || given[2].is_none()) && IterateObject::in(given[0])) {
    return prox_to_iterate(f, given, IterateObject::copy_of(given[0]), WithValue);
  }
  return visit_point(given[0], f.named("x"), [&](const auto& x) {
    OutputArray<PrecisionOf<decltype(x)>> out(given[2], layout_of(x), f.named("out"));
    const double value = run_prox(f, x, given[1], out.strided(), WithValue);
    return with_value_if(WithValue, value, out.finish());
  });
}

constexpr Signature kGradient{
    "gradient",
    {"x", "out"},
    1,
    1,
    "gradient($self, x, *, out=None)\n--\n\nThe gradient at x, written to `out` if given."};
constexpr Signature kValueAndGradient{
    "value_and_gradient",
    {"x", "out"},
    1,
    1,
    "value_and_gradient($self, x, *, out=None)\n--\n\n"
    "(f(x), gradient), as scipy.optimize.minimize(jac=True) takes them."};

template <bool WithValue>
py::object gradient(py::handle self, const Given& given) {
  const Call f(self);
  constexpr Oracle oracle = WithValue ? Oracle::ValueAndGradient : Oracle::Gradient;
  if (f.takes_as_tuple(given[0])) return call_on_tuple(f, oracle, given[0], {}, given[1]);
  if (f.takes_as_complex(given[0])) return call_on_complex(f, oracle, given[0], {}, given[1]);
  return visit_point(given[0], f.named("x"), [&](const auto& x) {
    OutputArray<PrecisionOf<decltype(x)>> out(given[1], layout_of(x), f.named("out"));
    const double value = f.run(f.extent(x), [&] {
      if (WithValue) return f->value_and_gradient(x, out.strided());
      f->gradient(x, out.strided());
      return 0.0;
    });
    return with_value_if(WithValue, value, out.finish());
  });
}

constexpr Signature kLipschitz{
    "lipschitz",
    {},
    0,
    0,
    "lipschitz($self)\n--\n\n"
    "An upper bound on the Lipschitz constant of the gradient; inf if there is none."};

py::object lipschitz(py::handle self, const Given& /*given*/) {
  const Call f(self);
  return py::float_(f.run(f->shape().value_or(Shape{}).size(), [&] { return f->lipschitz(); }));
}

}  // namespace

py::object gradient_mapping(py::handle f, py::handle g, py::handle x, py::handle gamma) {
  for (const auto& [name, function] : {std::pair("f", f), std::pair("g", g)}) {
    if (!py::isinstance<FunctionObject>(function))
      wrong_type({"gradient_mapping", name}, "a proxbase Function", function);
    package_helper("_overrides", "refuse_overridden")(function, "gradient_mapping");
  }
  const Call smooth(f);
  const Call simple(g);
  return InputArray(x, {"gradient_mapping", "x"})
      .visit([&]<class T>(const Strided<const T>& point) {
        OutputArray<T> out({}, layout_of(point), {});
        simple.with_step(gamma, [&](const auto& step) {
          const Index failures = simple->convergence().failures;
          smooth.run(
              point.shape.size(),
              [&] { proxbase::gradient_mapping(*smooth, *simple, point, step, out.strided()); },
              simple->traits().cost);
          simple.report(failures);
        });
        return out.finish();
      });
}

void define_oracles(py::handle type) {
  define_fast_method<kValue, value>(type);
  define_fast_method<kProx, prox<false>>(type);
  define_fast_method<kValueAndProx, prox<true>>(type);
  define_fast_method<kGradient, gradient<false>>(type);
  define_fast_method<kValueAndGradient, gradient<true>>(type);
  define_fast_method<kLipschitz, lipschitz>(type);
}

}  // namespace proxbase::python
