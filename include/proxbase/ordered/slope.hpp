#pragma once

#include "proxbase/ordered/ordered.hpp"
#include "proxbase/ordered/sorted_sum.hpp"

namespace proxbase {

/// The sorted ℓ1 norm, Σ lamᵢ |x|₍ᵢ₎, with the magnitudes in decreasing order.
///
/// Its prox gives entries of similar size one magnitude. lam is a nonincreasing, nonnegative
/// sequence as long as x.
class SLOPE : public Ordered<SLOPE> {
 public:
  explicit SLOPE(const Parameter& lam)
      : Ordered("SLOPE", {.permutation_invariant = true, .sign_invariant = true}),
        lam_(kNonnegative.check(name(), "lam", lam)) {
    if (lam.shape().rank() != 1) fail(name(), "lam must be a vector, got shape ", lam.shape());
    const auto levels = lam.values();
    if (const auto rise = std::ranges::adjacent_find(levels, std::less<>()); rise != levels.end()) {
      fail(name(), "lam must not increase, got ", rise[0], " and then ", rise[1], " at index ",
           rise - levels.begin() + 1);
    }
    declare_shape(lam.shape());
  }

  [[nodiscard]] const Parameter& lam() const { return lam_; }

  template <class T>
  double do_value(View<const T> x, double /*slack*/) const {
    return sorted_.value(x.data, x.size, Magnitude(), ascending());
  }

  template <class T>
  void do_prox(View<const T> x, Step<T> gamma, View<T> out) const {
    transform(
        out, [](auto v, auto magnitude) { return with_sign_of(v, max(magnitude, 0)); }, x,
        sorted_.prox(x.data, x.size, Magnitude(), ascending(), gamma.scalar));
  }

  template <class T>
  void do_prox_jvp(View<const T> x, View<const T> v, Step<T> gamma, View<T> out) const {
    const auto signed_like = [](auto at, auto rate) { return with_sign_of(at, 1) * rate; };
    transform(out, signed_like, x, v);
    const T* const magnitudes =
        sorted_.derivative(x.data, x.size, Magnitude(), ascending(), gamma.scalar, out.data);
    transform(
        out,
        [=](auto at, auto rate, auto magnitude) {
          return select(magnitude < 0, 0, signed_like(at, rate));
        },
        x, out, magnitudes);
  }

 private:
  struct Ascending {
    std::span<const double> levels;
    double operator()(Index i) const { return levels[levels.size() - 1 - i]; }
  };
  [[nodiscard]] Ascending ascending() const { return {lam_.values()}; }

  Parameter lam_;
  SortedSum sorted_;
};

}  // namespace proxbase
