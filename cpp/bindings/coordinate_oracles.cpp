// The oracles of coordinate-descent and active-set solvers.

#include "call.hpp"
#include "proxbase/core/plus_constant.hpp"

namespace proxbase::python {
namespace {

using MaybeShape = std::optional<Shape>;

constexpr Signature kValueEntry{
    "value_entry",
    {"v", "i", "shape"},
    2,
    2,
    "value_entry($self, v, i, *, shape=None)\n--\n\n"
    "The term of the flat index i at the number v. `shape` is that of x, where the parameters "
    "broadcast to it."};

py::object value_entry(py::handle self, const Given& given) {
  const Call f(self);
  return py::float_(f->value_entry(f.get<double>(given[0], "v"), f.get<Index>(given[1], "i"),
                                   f.get<MaybeShape>(given[2], "shape")));
}

constexpr Signature kProxEntry{"prox_entry",
                               {"v", "i", "gamma", "shape"},
                               2,
                               3,
                               "prox_entry($self, v, i, gamma=1.0, *, shape=None)\n--\n\n"
                               "The prox of the term of the flat index i at the number v."};

py::object prox_entry(py::handle self, const Given& given) {
  const Call f(self);
  return py::float_(f->prox_entry(f.get<double>(given[0], "v"), f.get<Index>(given[1], "i"),
                                  f.scalar_step(given[2]), f.get<MaybeShape>(given[3], "shape")));
}

constexpr Signature kProxCoordinate{
    "prox_coordinate",
    {"x", "k", "gamma"},
    2,
    3,
    "prox_coordinate($self, x, k, gamma=1.0)\n--\n\n"
    "Replaces coordinate k of x, an entry or a group, by its prox, and returns the new value."};

template <class T>
py::object coordinate_value(std::span<const T> values, bool is_group) {
  if (is_group) return copied_array(strided(values));
  return py::float_(values[0]);
}

template <class T>
py::object prox_coordinate_in(const Call& f, const Given& given) {
  OutputArray<T> x(given[0], f.named("x"));
  const auto updated =
      f->prox_coordinate(x.strided(), f.get<Index>(given[1], "k"), f.scalar_step(given[2]));
  x.finish();
  return coordinate_value(updated, f->coordinate_groups().has_value());
}

py::object prox_coordinate(py::handle self, const Given& given) {
  const Call f(self);
  if (IterateObject* const iterate = IterateObject::in(given[0])) {
    return iterate->write([&](auto& x) {
      return coordinate_value(
          f->prox_coordinate(x, f.get<Index>(given[1], "k"), f.scalar_step(given[2])),
          x.groups() || f->coordinate_groups());
    });
  }
  return holds_float32(given[0]) ? prox_coordinate_in<float>(f, given)
                                 : prox_coordinate_in<double>(f, given);
}

/// The array of a number per coordinate that `fill(x, out)` writes.
template <class X, class Fill>
py::object per_coordinate(const Call& f, const X& x, py::handle given_out, Fill fill) {
  const Layout layout = layout_of(x);
  const Layout fresh = f->coordinate_groups() ? Layout{f->coordinates_shape(layout.shape)} : layout;
  OutputArray<PrecisionOf<X>> out(given_out, fresh, f.named("out"));
  f.run(layout.shape.size(), [&] { fill(out.strided()); });
  return out.finish();
}

constexpr Signature kKktViolation{
    "kkt_violation",
    {"g", "k", "x", "out"},
    1,
    2,
    "kkt_violation($self, g, k=None, *, x=None, out=None)\n--\n\n"
    "The steepest rate of descent of coordinate k at x, or as it leaves zero, given the whole "
    "gradient g of the smooth part: positive when it should move. Without k, an array of them "
    "all."};

py::object kkt_violation(py::handle self, const Given& given) {
  const Call f(self);
  const InputArray gradient(given[0], f.named("g"));
  const auto k = f.get<std::optional<Index>>(given[1], "k");
  if (k && given[3] && !given[3].is_none())
    fail<TypeError>(f->name(), "out takes all coordinates, so k must be None");
  const auto at = [&](const auto&... x) {
    return gradient.visit([&](const auto& g) -> py::object {
      if (k) return py::float_(f->kkt_violation(g, *k, x...));
      return per_coordinate(f, g, given[3],
                            [&](const auto& out) { f->kkt_violation(g, out, x...); });
    });
  };
  return given[2] && !given[2].is_none() ? visit_point(given[2], f.named("x"), at) : at();
}

constexpr Signature kLlaWeight{
    "lla_weight",
    {"v", "i", "shape"},
    2,
    2,
    "lla_weight($self, v, i, *, shape=None)\n--\n\n"
    "The slope from the right of the penalty on entry i at |v|, or on group i at the norm v."};

py::object lla_weight(py::handle self, const Given& given) {
  const Call f(self);
  return py::float_(f->lla_weight(f.get<double>(given[0], "v"), f.get<Index>(given[1], "i"),
                                  f.get<MaybeShape>(given[2], "shape")));
}

constexpr Signature kLlaWeights{
    "lla_weights",
    {"x", "out"},
    1,
    1,
    "lla_weights($self, x, *, out=None)\n--\n\n"
    "The weights w of the local linear approximation at x: NormL1(1, w), or GroupNormL2(1, groups, "
    "w), majorizes the penalty up to a constant."};

py::object lla_weights(py::handle self, const Given& given) {
  const Call f(self);
  return visit_point(given[0], f.named("x"), [&](const auto& x) {
    return per_coordinate(f, x, given[1], [&](const auto& out) { f->lla_weights(x, out); });
  });
}

constexpr Signature kRestrict{
    "restrict",
    {"S", "shape"},
    1,
    1,
    "restrict($self, S, *, shape=None)\n--\n\n"
    "The function of z = x[S], with x zero elsewhere. S is distinct flat indices, or a mask."};

py::object restrict(py::handle self, const Given& given) {
  const Call f(self);
  auto shape = f.get<MaybeShape>(given[1], "shape");
  const py::tuple selection = package_helper("_arrays", "as_selection")(given[0], f->name(), "S");
  if (const auto mask = f.get<MaybeShape>(selection[1], "S")) {
    // A mask tells the shape of x, unless it is a flattened one.
    const Shape known = shape ? *shape : f->shape().value_or(f->parameter_shape());
    const bool flattened = mask->rank() == 1 && known.rank() > 1 && mask->size() == known.size();
    if (shape && !flattened && *mask != *shape)
      fail(f->name(), "the mask S must have shape ", *shape, ", got ", *mask);
    if (!flattened) shape = mask;
  }
  return FunctionObject::wrap(f->restrict(index_vector(selection[0]), shape));
}

}  // namespace

void define_coordinate_oracles(py::handle type) {
  define_fast_method<kValueEntry, value_entry>(type);
  define_fast_method<kProxEntry, prox_entry>(type);
  define_fast_method<kProxCoordinate, prox_coordinate>(type);
  define_fast_method<kKktViolation, kkt_violation>(type);
  define_fast_method<kLlaWeight, lla_weight>(type);
  define_fast_method<kLlaWeights, lla_weights>(type);
  define_fast_method<kRestrict, restrict>(type);
}

}  // namespace proxbase::python
