// What smooth functions offer beyond their gradient, and the derivative of a prox.

#include "call.hpp"

namespace proxbase::python {
namespace {

using Indices = py::array_t<Index, py::array::c_style>;

/// The flat indices that `given` selects: its own memory if it is a vector of them.
Indices selected_indices(const Call& f, py::handle given, const Shape& x) {
  if (Indices::check_(given) && py::reinterpret_borrow<py::array>(given).ndim() == 1)
    return py::reinterpret_borrow<Indices>(given);
  if (PyList_CheckExact(given.ptr()) && PyList_GET_SIZE(given.ptr()) == 1 &&
      is_integer(PyList_GET_ITEM(given.ptr(), 0))) {
    const auto only =
        f.get<Index>(PyList_GET_ITEM(given.ptr(), 0), "S");  // the step of coordinate descent
    return Indices(1, &only);
  }
  const py::tuple selection = package_helper("_arrays", "as_selection")(given, f->name(), "S");
  const auto mask = f.get<std::optional<Shape>>(selection[1], "S");
  if (mask && *mask != x && *mask != Shape{x.size()})
    fail(f->name(), "the mask S must have shape ", x, ", got ", *mask);
  return py::object(selection[0]);
}

constexpr Signature kGradientEntries{
    "gradient_entries",
    {"x", "S", "out"},
    2,
    2,
    "gradient_entries($self, x, S, *, out=None)\n--\n\n"
    "The partial derivatives at x for the flat indices S, without computing the others."};

py::object gradient_entries(py::handle self, const Given& given) {
  const Call f(self);
  return visit_point(given[0], f.named("x"), [&](const auto& x) {
    const Indices indices = selected_indices(f, given[1], layout_of(x).shape);
    const std::span wanted(indices.data(), indices.size());
    OutputArray<PrecisionOf<decltype(x)>> out(given[2], {{indices.size()}}, f.named("out"));
    f.run(f.extent(x), [&] { f->gradient_entries(x, wanted, out.strided()); });
    return out.finish();
  });
}

constexpr Signature kHessianVec{
    "hessian_vec",
    {"x", "v", "out"},
    2,
    2,
    "hessian_vec($self, x, v, *, out=None)\n--\n\nThe Hessian at x times v."};

/// The array that `write(x, v, out)` writes, with v brought to the precision of x.
template <class Write>
py::object along_direction(const Call& f, const Given& given, py::handle given_out,
                           const Write& write) {
  InputArray direction(given[1], f.named("v"));
  return visit_point(given[0], f.named("x"), [&](const auto& x) {
    using T = PrecisionOf<decltype(x)>;
    if (direction.is_single() != std::same_as<T, float>) {
      direction =
          InputArray(Callable{direction.array().attr("astype")}(py::dtype::of<T>()), f.named("v"));
    }
    OutputArray<T> out(given_out, layout_of(x), f.named("out"));
    write(x, direction.as<T>(), out.strided());
    return out.finish();
  });
}

py::object hessian_vec(py::handle self, const Given& given) {
  const Call f(self);
  return along_direction(f, given, given[2], [&](const auto& x, const auto& v, const auto& out) {
    f.run(v.shape.size(), [&] { f->hessian_vec(x, v, out); });
  });
}

constexpr Signature kProxJvp{"prox_jvp",
                             {"x", "v", "gamma", "out"},
                             2,
                             3,
                             "prox_jvp($self, x, v, gamma=1.0, *, out=None)\n--\n\nThe derivative "
                             "of the prox at x along v."};

py::object prox_jvp(py::handle self, const Given& given) {
  const Call f(self);
  return along_direction(f, given, given[3], [&](const auto& x, const auto& v, const auto& out) {
    f.with_step(given[2], [&](const auto& gamma) {
      f.run(v.shape.size(), [&] { f->prox_jvp(x, v, gamma, out); });
    });
  });
}

constexpr Signature kPredictor{
    "predictor",
    {"x", "out"},
    1,
    1,
    "predictor($self, x, *, out=None)\n--\n\n"
    "The linear predictor of a loss of a design matrix: X x, plus its intercept and offset."};

py::object predictor(py::handle self, const Given& given) {
  const Call f(self);
  return visit_point(given[0], f.named("x"), [&](const auto& x) {
    const Shape shape = f->predictor_shape(layout_of(x).shape).value_or(Shape{});
    OutputArray<PrecisionOf<decltype(x)>> out(given[1], {shape}, f.named("out"));
    f.run(f.extent(x), [&] { f->predictor(x, out.strided()); });
    return out.finish();
  });
}

constexpr Signature kCoordinateLipschitz{
    "coordinate_lipschitz",
    {"shape"},
    0,
    0,
    "coordinate_lipschitz($self, *, shape=None)\n--\n\n"
    "For each entry, a Lipschitz constant of its partial derivative along that entry. The result "
    "has "
    "the shape of x, or broadcasts to it where neither the function nor `shape` tells that."};

py::object coordinate_lipschitz(py::handle self, const Given& given) {
  const Call f(self);
  const auto told = f.get<std::optional<Shape>>(given[0], "shape");
  const Shape shape = told.value_or(f->usual_shape());
  try {
    if (!told) f->check({shape});
  } catch (const std::logic_error&) {
    fail(f->name(), "coordinate_lipschitz needs shape=, the shape of x, for this function");
  }
  OutputArray<double> out({}, {shape}, {});
  f.run(shape.size(), [&] { f->coordinate_lipschitz(out.strided()); });
  return shape.rank() == 0 ? py::float_(*out.strided().data) : out.finish();
}

}  // namespace

void define_smooth_oracles(py::handle type) {
  define_fast_method<kGradientEntries, gradient_entries>(type);
  define_fast_method<kHessianVec, hessian_vec>(type);
  define_fast_method<kProxJvp, prox_jvp>(type);
  define_fast_method<kPredictor, predictor>(type);
  define_fast_method<kCoordinateLipschitz, coordinate_lipschitz>(type);
}

}  // namespace proxbase::python
