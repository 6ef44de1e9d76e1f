#pragma once

#include "proxbase/core/function/staged.hpp"

namespace proxbase {

/// Defined in core/plus_constant.hpp, which needs AnyFunction.
template <class F>
struct Restriction;

/// The oracles of Function that concern single coordinates, or a subset of them.
template <class Derived>
class CoordinateOracles : public Staged<Derived> {
 public:
  /// The term of entry i at v. `shape`, that of x, is needed where parameters broadcast to it.
  [[nodiscard]] double value_entry(double v, Index i,
                                   const std::optional<Shape>& shape = {}) const {
    this->require_oracle(this->is_separable(), "value_entry", "a separable function");
    return self().do_value_entry(v, i, shape_holding(i, shape));
  }

  [[nodiscard]] double prox_entry(double v, Index i, double gamma = 1,
                                  const std::optional<Shape>& shape = {}) const {
    this->require_oracle(this->is_separable(), "prox_entry", "a separable function");
    return self().do_prox_entry(v, i, shape_holding(i, shape), checked_step(*this, gamma));
  }

  /// Replaces coordinate k of x, an entry or a group, by its proximal point. Returns the new
  /// values, which last until the next call.
  template <class X>
    requires Array<std::remove_cvref_t<X>>
  auto prox_coordinate(X&& x, Index k, double gamma = 1) const {
    using T = RealIn<std::remove_cvref_t<X>>;
    const Strided<T> array = writable<T>(x);
    const Layout layout{array.shape};
    const Step<T> step{checked_step(*this, gamma)};
    const View<T> coordinate = coordinate_of<T>(array, layout, k, "prox_coordinate");
    self().template do_prox<T>(coordinate, step, coordinate);
    scatter<T>(coordinate, array);
    return std::span<const T>(coordinate.data, coordinate.size);
  }

  /// The same on an iterate, whose coordinate is stored once it is not zero.
  template <IterateType X>
  auto prox_coordinate(X& x, Index k, double gamma = 1) const {
    require_coordinates("prox_coordinate");
    return OraclesAt<X>::prox_coordinate(self(), x, k, checked_step(*this, gamma));
  }

  /// The steepest rate of descent as coordinate k leaves zero, given the whole gradient g of the
  /// smooth part: positive when it should leave.
  template <Array G, std::integral K>
  [[nodiscard]] double kkt_violation(const G& g, K k) const {
    using T = RealIn<G>;
    const auto& source = stored(g);
    const Strided<const T> array = real_input(source);
    const Layout layout{array.shape};
    T violation = 0;
    self().template do_kkt_violation<T>(coordinate_of<T>(array, layout, k, "kkt_violation"),
                                        &violation);
    return violation;
  }

  /// The same for every coordinate; `out` has `coordinates_shape(g)`.
  template <Array G, class Out>
    requires Array<std::remove_cvref_t<Out>>
  void kkt_violation(const G& g, Out&& out) const {
    using T = RealIn<G>;
    require_coordinates("kkt_violation");
    per_coordinate<T>(real_input(stored(g)), writable<T>(out, coordinates_shape(shape_of(g))),
                      [&](View<const T> in, T* to) { self().do_kkt_violation(in, to); });
  }

  /// The steepest rate of descent of coordinate k at x, an array or an iterate.
  template <Array G, std::integral K, Point X>
  [[nodiscard]] double kkt_violation(const G& g, K k, const X& x) const {
    using T = RealIn<G>;
    const auto& source = stored(g);
    const Strided<const T> array = real_input(source);
    const Layout layout{array.shape};
    const View<T> slopes = coordinate_of<T>(array, layout, k, "kkt_violation");
    T violation = 0;
    violations_at<T>(copy_of<T>(x, slopes), slopes, &violation);
    return violation;
  }

  template <Array G, class Out, Point X>
    requires Array<std::remove_cvref_t<Out>>
  void kkt_violation(const G& g, Out&& out, const X& x) const {
    using T = RealIn<G>;
    require_coordinates("kkt_violation");
    const auto& source = stored(g);
    const Strided<const T> array = real_input(source);
    const Layout layout{array.shape};
    this->check_real(layout);
    const View<const T> point = copy_of<T>(x, Entries::all(layout));
    const View<const T> slopes = staged_input(array, layout, this->staging().input);
    const Layout result{coordinates_shape(array.shape)};
    this->template write_apart<T>(writable<T>(out, result.shape), result,
                                  [&](View<T> to) { violations_at<T>(point, slopes, to.data); });
  }

  /// The slope of the term of entry i at |v|, or of group i at the norm v, from the right.
  [[nodiscard]] double lla_weight(double v, Index i, const std::optional<Shape>& shape = {}) const {
    require_folded_concave("lla_weight");
    const auto& groups = this->coordinate_groups();
    const Layout layout{groups ? checked_shape(shape) : shape_holding(i, shape)};
    if (groups) check_index(this->name(), "i", i, groups->count(layout.shape.size()), "groups");
    const Entries entry = Entries::listed(layout, {&i, 1}, groups ? i : Entries::kNoGroup);
    double weight = 0;
    self().template do_lla_weights<double>({&v, entry}, &weight);
    return weight;
  }

  /// The weights of the local linear approximation at x; `out` has `coordinates_shape(x)`.
  template <Array X, class Out>
  void lla_weights(const X& x, Out&& out) const {
    using T = RealIn<X>;
    require_folded_concave("lla_weights");
    per_coordinate<T>(real_input(stored(x)), writable<T>(out, coordinates_shape(shape_of(x))),
                      [&](View<const T> in, T* to) { self().do_lla_weights(in, to); });
  }

  template <IterateType X, class Out>
  void lla_weights(const X& x, Out&& out) const {
    using T = typename X::Scalar;
    require_folded_concave("lla_weights");
    this->check_real(x.layout());
    const Layout result{coordinates_shape(x.shape())};
    this->template write_apart<T>(writable<T>(out, result.shape), result,
                                  [&](View<T> to) { OraclesAt<X>::lla_weights(self(), x, to); });
  }

  /// The function z ↦ f(x), where x is z at the flat indices `kept` and zero elsewhere. It is an
  /// AnyFunction if the terms of those zeros may add a constant.
  [[nodiscard]] auto restrict(std::span<const Index> kept,
                              const std::optional<Shape>& shape = {}) const {
    const Layout layout{checked_shape(shape)};
    for (const Index i : kept) check_index(this->name(), "S", i, layout.shape.size(), "entries");
    std::vector<Index> sorted(kept.begin(), kept.end());
    std::ranges::sort(sorted);
    if (const auto twice = std::ranges::adjacent_find(sorted); twice != sorted.end()) {
      fail(this->name(), "S must hold distinct indices, but ", *twice, " occurs twice");
    }
    const Entries entries = Entries::listed(layout, kept);
    if constexpr (Derived::kOmitsNothing) {
      return self().do_restrict(entries);
    } else {
      return Restriction<Derived>::with_constant(self(), entries);
    }
  }

  /// The shape of an array with a number for each coordinate of x.
  [[nodiscard]] Shape coordinates_shape(const Shape& x) const {
    const auto& groups = this->coordinate_groups();
    return groups ? Shape{groups->count(x.size())} : x;
  }

 protected:
  using Staged<Derived>::Staged;
  using Staged<Derived>::self;

 private:
  template <Precision T, class Kernel>
  void per_coordinate(const Strided<const T>& x, const Strided<T>& out, Kernel kernel) const {
    if (!this->coordinate_groups()) {
      this->map(x, out, this->checked_layout(x, out), [&](View<const T> in, View<T> to) {
        kernel(in, to.data);
        return 0.0;
      });
      return;
    }
    const Layout layout = layout_of(x);
    this->check_real(layout);
    const Layout per_group{coordinates_shape(x.shape)};
    this->check_output(out.shape, per_group.shape);
    const StagedOutput<T> output(out, per_group, this->staging().output, may_overlap(x, out));
    kernel(staged_input(x, layout, this->staging().input), output.view().data);
    output.commit();
  }

  /// Some entries of x, which must have the shape of the gradient that they belong to.
  template <class T, class X>
  View<const T> copy_of(const X& x, const Entries& entries) const {
    const View<T> copy(this->staging().magnitudes.template take<T>(entries.size), entries);
    const auto require_shape = [&](const Shape& shape) {
      if (shape != entries.shape())
        fail(this->name(), "x must have the shape of g, ", entries.shape(), ", got ", shape);
    };
    if constexpr (IterateType<X>) {
      require_shape(x.shape());
      for (Index i = 0; i < copy.size; ++i) copy[i] = static_cast<T>(x.get(copy.flat_index(i)));
    } else {
      const auto& source = stored(x);
      require_shape(strided(source).shape);
      gather(strided(source), copy);
    }
    return copy;
  }

  /// For one coordinate, or for a whole array in C order.
  template <class T>
  PROXBASE_NOINLINE void violations_at(const View<const T>& x, const View<const T>& g,
                                       T* out) const {
    const auto& groups = this->coordinate_groups();
    if (x.group != Entries::kNoGroup) return self().do_group_descent(x, g, out);
    const Workspace& space = this->staging().steps;
    if (!groups) {
      const View<T> left(space.take<T>(x.size), x);
      const View<T> right(out, x);
      self().do_slope(x, Side::Left, left);
      self().do_slope(x, Side::Right, right);
      return transform(right, [](auto... v) { return steepest_descent(v...); }, g, left, right);
    }
    for (Index k = 0; k < groups->count(x.size); ++k) {
      const Index size = groups->size(k);
      const auto members = groups->indices(k, this->staging().indices.template take<Index>(size));
      const View<T> point(space.take<T>(2 * size), Entries::listed(*x.layout, members, k));
      const View<T> slopes(point.data + size, point);
      detail::pick_entries<T>(x, point);
      detail::pick_entries<T>(g, slopes);
      self().template do_group_descent<T>(point, slopes, out + k);
    }
  }

  /// A copy of coordinate k of x.
  template <class T>
  View<T> coordinate_of(const Strided<const T>& x, const Layout& layout, Index k,
                        std::string_view oracle) const {
    require_coordinates(oracle);
    this->check_real(layout);
    const auto& groups = this->coordinate_groups();
    check_index(this->name(), "k", k, coordinates_shape(x.shape).size(),
                groups ? "groups" : "entries");
    const Groups single(1);
    const Groups& coordinates = groups ? *groups : single;
    const auto indices =
        coordinates.indices(k, this->staging().indices.template take<Index>(coordinates.size(k)));
    const Entries entries = Entries::listed(layout, indices, groups ? k : Entries::kNoGroup);
    const View<T> copy(this->staging().input.template take<T>(entries.size), entries);
    gather(x, copy);
    return copy;
  }

  const Shape& checked_shape(const std::optional<Shape>& shape) const {
    this->require_real_data();
    if (!shape) return this->assumed_shape();
    self().check(Layout{*shape});
    return *shape;
  }

  const Shape& shape_holding(Index i, const std::optional<Shape>& given) const {
    const Shape& shape = checked_shape(given);
    check_index(this->name(), "i", i, shape.size(), "entries");
    return shape;
  }

  void require_coordinates(std::string_view oracle) const {
    this->require_oracle(this->is_separable() || this->coordinate_groups(), oracle,
                         "a separable function or a group penalty");
  }

  void require_folded_concave(std::string_view oracle) const {
    this->require_oracle(this->traits().folded_concave, oracle,
                         "a concave penalty with a finite slope at zero");
  }
};

}  // namespace proxbase
