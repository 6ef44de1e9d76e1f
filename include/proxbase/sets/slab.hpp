#pragma once

#include "proxbase/algorithms/reductions.hpp"
#include "proxbase/core/function.hpp"

namespace proxbase {

/// The set lower ≤ ⟨a, x⟩ ≤ upper, whatever class it is shown as.
class SlabGeometry {
 public:
  SlabGeometry(std::string_view who, const Parameter& a, double lower, double upper)
      : a_(kFinite.check(who, "a", a)), lower_(lower), upper_(upper) {
    const Layout layout{a.shape()};
    const View<const double> values(a_.values().data(), layout);
    root_mean_square_ = norm_l2<double>(values) / std::sqrt(values.size);
    if (!(root_mean_square_ > 0)) fail(who, "a must not be zero");
    unit_ = 1 / root_mean_square_;
  }

  [[nodiscard]] const Parameter& a() const { return a_; }
  [[nodiscard]] double lower() const { return lower_; }
  [[nodiscard]] double upper() const { return upper_; }
  /// The size of the entries of a.
  [[nodiscard]] double scale() const { return root_mean_square_; }

  /// ⟨a, x⟩ less the nearest number in the range.
  template <class T>
  [[nodiscard]] double residual(const View<const T>& x) const {
    const T* const a = x.size <= kShortVector ? a_.in_place<T>(x) : nullptr;
    const double product = a ? sum_short<T>(x.size, std::multiplies<>(), x.data, a)
                             : sum_of(x, std::multiplies<>(), a_);
    return product - clamp(product, lower_, upper_);
  }

  template <class T>
  [[nodiscard]] double value(const View<const T>& x, double slack) const {
    const double distance = abs(residual(x));
    // The tolerance grows with Σ |aᵢxᵢ|, which near the boundary is at least the bound there.
    if (distance <= kMembership<T> / 2 * min(abs(lower_), abs(upper_))) return 0;
    const auto size_of = [&](Index count) {
      return sum_of(x.part(0, count), [](auto v, auto a) { return abs(v * a); }, a_);
    };
    // A small part of that sum is enough for a point that only rounding has moved.
    if (distance < kMembership<T> * size_of(x.size / 32)) return 0;
    const double size = size_of(x.size);
    if (size == kInfinity) return size;
    return value_from<T>(distance, size, x.size, slack);
  }

  [[nodiscard]] auto value_in_lanes(double slack) const {
    return [this, slack]<class T, Index Length>(const Bundle<T, Length>& x) {
      const double* const a = a_.values().data();
      Pack<T> product = 0;
      Pack<T> size = 0;
      x.for_each([&](Index i) {
        const Pack<T> term = x[i] * a[a_.is_uniform() ? 0 : i];
        product += term;
        size += abs(term);
      });
      return value_from<T>(abs(product - clamp(product, lower_, upper_)), finite_or_nan(size),
                           x.length(), slack);
    };
  }

  template <class T>
  double project(const View<const T>& x, Step<T> gamma, const View<T>& out, int round = 1) const {
    if (x.size == 0) return 0;
    const double unit = unit_;
    const Step<T> metric{1, gamma.entries};
    const double weight =
        gamma.is_scalar()
            ? static_cast<double>(x.size)
            : sum_of(
                  View<const T>(gamma.entries, x),
                  [unit](auto step, auto a) { return step * (a * unit) * (a * unit); }, a_);
    const double excess = residual(x);
    if (!std::isfinite(excess)) return fill_nan(out);
    if (excess == 0) {
      assign(out, x);
      return 0;
    }
    const auto move = [unit, length = excess * unit / weight](auto v, auto step, auto a) {
      const auto z = multiply_add(a * unit * step, -length, v);
      return Evaluated<Pack<T>>{abs(z * a), z};
    };
    // A move much longer than the result leaves its rounding error in the residual; the next
    // projection removes that.
    const bool is_clean =
        transform_and_sum(out, move, x, metric, a_) > kCleanShare<T> * abs(excess);
    return is_clean || round == kMostRounds ? 0 : project<T>(out, gamma, out, round + 1);
  }

  /// The first round of the same in each lane. Returns zeros, or NaN where another is needed.
  [[nodiscard]] auto projection_in_lanes() const {
    return [a = a_.values().data(), spacing = Index{!a_.is_uniform()}, unit = unit_, lower = lower_,
            upper = upper_]<class T, Index Length>(Bundle<T, Length>& x) {
      using V = Pack<T>;
      V product = 0;
      x.for_each([&](Index i) { product = multiply_add(x[i], a[i * spacing], product); });
      const V excess = product - clamp(product, lower, upper);
      const V move = excess * unit * (-unit / static_cast<double>(x.length()));
      V size = 0;
      x.for_each([&](Index i) {
        const V normal = a[i * spacing];
        x[i] = multiply_add(move, normal, x[i]);
        size += abs(x[i] * normal);
      });
      const auto is_clean =
          size >= kCleanShare<T> * abs(excess) && abs(move) >= std::numeric_limits<T>::min();
      return select(is_clean || excess == 0, size * 0, kNaN);
    };
  }

  /// v inside the slab, and outside it the projection of v onto the parallel plane through zero.
  template <class T>
  void derivative(const View<const T>& x, const View<const T>& v, Step<T> gamma,
                  const View<T>& out) const {
    const double excess = residual(x);
    if (std::isnan(excess)) return void(fill_nan(out));
    if (excess == 0 && lower_ < upper_) return assign(out, v);
    SlabGeometry parallel = *this;
    parallel.lower_ = parallel.upper_ = 0;
    parallel.project(v, gamma, out);
  }

 private:
  /// Enough to cross the whole range of exponents.
  static constexpr int kMostRounds = 48;
  /// A result of at least this share of the move is clear of the move's rounding.
  template <class T>
  static constexpr double kCleanShare = 64 * kMembership<T>;

  /// From the distance of ⟨a, x⟩ to the range, and Σ |aᵢxᵢ|.
  template <class T, Real V>
  [[nodiscard]] V value_from(V distance, V size, Index n, double slack) const {
    return indicator_of(
        distance - (kMembership<T> * size + slack * root_mean_square_ * static_cast<double>(n)));
  }

  Parameter a_;
  double lower_;
  double upper_;
  double root_mean_square_;
  /// Its reciprocal.
  double unit_;
};

template <class Derived>
class Slab : public Function<Derived> {
 public:
  [[nodiscard]] const Parameter& a() const { return geometry_.a(); }
  [[nodiscard]] const SlabGeometry& geometry() const { return geometry_; }

  template <class T>
  double do_value(View<const T> x, double slack) const {
    return geometry_.value(x, slack);
  }

  template <class T>
  double prox_kernel(const Input<T>& x, Step<T> gamma, const View<T>& out,
                     bool /*with_value*/) const {
    if (x.size == 0 && (geometry_.lower() > 0 || geometry_.upper() < 0))
      fail(this->name(), "the set is empty: x has no entries");
    return geometry_.project(x, gamma, out);
  }

  [[nodiscard]] auto value_in_lanes(double slack) const { return geometry_.value_in_lanes(slack); }

  [[nodiscard]] auto prox_in_lanes(double /*gamma*/) const {
    return geometry_.projection_in_lanes();
  }

  template <class T>
  void do_prox_jvp(View<const T> x, View<const T> v, Step<T> gamma, View<T> out) const {
    geometry_.derivative(x, v, gamma, out);
  }

 protected:
  Slab(std::string_view name, const Parameter& a, double lower, double upper)
      : Function<Derived>(
            name,
            {.proximable = true,
             .convex = true,
             .indicator = true,
             .permutation_invariant = a.is_uniform(),
             .homogeneous = (lower == 0 || std::isinf(lower)) && (upper == 0 || std::isinf(upper)),
             .nondecreasing = lower == -kInfinity && a.all([](double v) { return v >= 0; }),
             .many_steps = true,
             .differentiable_prox = true,
             .cost = 2}),
        geometry_(name, a, lower, upper) {
    this->declare_parameter("a", a);
  }

 private:
  SlabGeometry geometry_;
};

/// The indicator of the hyperplane ⟨a, x⟩ = b.
///
/// Its prox moves x along a. a is not zero; a number stands for an array full of it.
class IndHyperplane : public Slab<IndHyperplane> {
 public:
  IndHyperplane(const Parameter& a, double b) : Slab("IndHyperplane", a, b, b) {
    require("b", b, kFinite);
  }

  [[nodiscard]] double b() const { return geometry().upper(); }
};

/// The indicator of the slab lower ≤ ⟨a, x⟩ ≤ upper.
///
/// Its prox moves a point outside along a. a is as in IndHyperplane; a bound may be infinite.
class IndHyperslab : public Slab<IndHyperslab> {
 public:
  IndHyperslab(const Parameter& a, double lower, double upper)
      : Slab("IndHyperslab", a, lower, upper) {
    if (!(lower <= upper && lower < kInfinity && upper > -kInfinity))
      fail(name(), "the set is empty: lower must not exceed upper, got ", lower, " and ", upper);
  }

  [[nodiscard]] double lower() const { return geometry().lower(); }
  [[nodiscard]] double upper() const { return geometry().upper(); }
};

/// The indicator of the halfspace ⟨a, x⟩ ≤ b.
///
/// Its prox moves a point outside along a. a is not zero; a number stands for an array full of it.
class IndHalfspace : public Slab<IndHalfspace> {
 public:
  IndHalfspace(const Parameter& a, double b) : Slab("IndHalfspace", a, -kInfinity, b) {
    require("b", b, kFinite);
  }

  [[nodiscard]] double b() const { return geometry().upper(); }
};

}  // namespace proxbase
