#pragma once

#include "proxbase/solvers/detail/linear_model.hpp"

namespace proxbase::solvers {

/// Smooth terms, which for a sparse x can be narrowed to a working set. The gradient is then zero
/// outside the set, where the prox of a sign-invariant penalty keeps x at zero.
class NarrowedSum {
 public:
  template <class Any = AnyFunction>
  NarrowedSum(SmoothSum whole, const std::optional<Term>& penalty) : whole_(std::move(whole)) {
    if (whole_.terms().size() != 1 || !penalty || !penalty->f.is_sign_invariant()) return;
    const auto model = LinearModel::of<Any>(whole_.terms()[0].f);
    if (model && model->is_regression() && model->width() == 1 && !model->X().is_implicit() &&
        model->X().stored() > 100'000)
      penalized_ = penalty->size();
  }

  [[nodiscard]] bool may_narrow() const { return penalized_ > 0; }
  [[nodiscard]] bool is_narrow() const { return narrow_.has_value(); }

  Total operator()(const Vector& x, Vector& gradient) {
    if (!narrow_) return whole_(x, gradient);
    point_ = x(kept_);
    const Total total = (*narrow_)(point_, slopes_);
    gradient.setZero(x.size())(kept_) = slopes_;
    return total;
  }

  void widen() { narrow_.reset(); }

  /// Narrows it, if that pays, to where `occupied` is not zero and to the entries that are next in
  /// line by their `urge`. Returns whether it did.
  bool narrow(const Vector& occupied, Vector urge) {
    const Index support = (occupied.array() != 0).count();
    const Index count = support + support / 4 + 50;
    if (3 * count > penalized_) return false;
    urge = (occupied.array() != 0).select(kInfinity, urge);
    urge.tail(urge.size() - penalized_).setConstant(kInfinity);
    kept_.resize(urge.size());
    std::iota(kept_.begin(), kept_.end(), 0);
    std::ranges::nth_element(kept_, kept_.begin() + count, std::greater<>(),
                             [&](Index i) { return std::pair(urge[i], -i); });
    kept_.resize(count);
    std::ranges::sort(kept_);
    const Term& loss = whole_.terms()[0];
    narrow_.emplace(
        std::vector<Term>{{loss.f.do_restrict(Entries::listed(loss.layout, kept_)), {{count}}}});
    return true;
  }

  /// Sets a gradient to zero outside the working set.
  void mask(Vector& gradient) {
    slopes_ = gradient(kept_);
    gradient.setZero()(kept_) = slopes_;
  }

 private:
  SmoothSum whole_;
  /// The number of entries that the penalty sees, or 0 if the terms cannot be narrowed.
  Index penalized_ = 0;
  std::optional<SmoothSum> narrow_;
  std::vector<Index> kept_;
  Vector point_;
  Vector slopes_;
};

}  // namespace proxbase::solvers
