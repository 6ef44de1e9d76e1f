#pragma once

#include "proxbase/core/function.hpp"
#include "proxbase/separable/ind_box.hpp"
#include "proxbase/sets/detail/dual_active_set.hpp"
#include "proxbase/smooth/matrix_arguments.hpp"

namespace proxbase {

/// The indicator of the polyhedron lower ≤ A x ≤ upper.
///
/// Its prox is the exact projection, by an active-set method that starts from the faces of the last
/// one. A is dense or sparse, and its rows may be dependent. The bounds are numbers or vectors;
/// they may be infinite, and equal ones make an equation.
class IndPolyhedron : public Function<IndPolyhedron> {
 public:
  IndPolyhedron(const LinearOperator& A, const Parameter& lower, const Parameter& upper)
      : Function("IndPolyhedron", {.proximable = true,
                                   .convex = true,
                                   .indicator = true,
                                   .homogeneous = lower.all(is_conic) && upper.all(is_conic),
                                   .warm_started = true,
                                   .may_throw = true,
                                   .differentiable_prox = true,
                                   .cost = 10 * cost_per_entry(A)}),
        lower_(lower),
        upper_(upper),
        set_(name(), own_copy(A),
             one_for_each(name(), "lower", lower, A.rows(), "row of A", kLowerBound),
             one_for_each(name(), "upper", upper, A.rows(), "row of A", kUpperBound)) {
    if (!lower.is_given() || !upper.is_given())
      fail<TypeError>(name(),
                      "lower and upper must be numbers or vectors; an absent bound is -inf or inf");
    declare_shape({A.cols()});
    if (set_.holds_origin()) return;
    const std::vector<double> origin(A.cols());
    std::vector<double> nearest(A.cols());
    if (!detail::DualActiveSet().project(set_, origin.data(), nearest.data()))
      fail(name(), "the set is empty: no x has lower ≤ A x ≤ upper");
  }

  [[nodiscard]] const LinearOperator& A() const { return set_.A(); }
  [[nodiscard]] const Parameter& lower() const { return lower_; }
  [[nodiscard]] const Parameter& upper() const { return upper_; }

  template <class T>
  double do_value(View<const T> x, double slack) const {
    const double length = norm_l2<T>(x);
    if (!std::isfinite(length)) return length;
    const double rounding = (slack + std::numeric_limits<T>::min()) * std::sqrt(x.size);
    return indicator_of(set_.excess(in_double(x, point_)) - (kMembership<T> * length + rounding));
  }

  template <class T>
  void do_prox(View<const T> x, Step<T> /*gamma*/, View<T> out) const {
    const double length = norm_l2<T>(x);
    if (!std::isfinite(length)) return void(fill_nan(out));
    write_from_double(out, result_, [&](double* nearest) {
      method_->project(set_, in_double(x, point_), nearest);
      mend(nearest, length);
    });
  }

  /// Nearby points are projected onto the same faces.
  template <class T>
  void do_prox_jvp(View<const T> x, View<const T> v, Step<T> /*gamma*/, View<T> out) const {
    if (!std::isfinite(norm_l2<T>(x))) return void(fill_nan(out));
    write_from_double(out, result_, [&](double* rate) {
      const double* const point = in_double(x, point_);
      auto* const nearest = start_.take<double>(x.size);
      method_->project(set_, point, nearest);
      std::ranges::copy(v, rate);
      method_->keep_tangent(set_, point, nearest, rate);
    });
  }

 private:
  static bool is_conic(double bound) { return bound == 0 || std::isinf(bound); }

  [[nodiscard]] LinearOperator own_copy(const LinearOperator& A) const {
    A.validate(name(), "A");
    LinearOperator copy = A.copy();
    if (A.is_implicit()) copy.validate(name(), "A");
    return copy;
  }

  /// A projection from afar carries the rounding of where it came `from`, which may put it outside
  /// the set by its own measure. Projecting it again removes that.
  void mend(double* z, double from) const {
    using Method = detail::DualActiveSet;
    auto* const again = start_.take<double>(set_.dimension());
    double length = Method::length(set_, z);
    while (16 * length < from) {
      if (set_.holds_origin() && length <= Method::kRounding * from)
        return void(std::fill_n(z, set_.dimension(), 0));
      if (set_.excess(z) <= 16 * Method::kInconsistency * length) return;
      std::copy_n(z, set_.dimension(), again);
      method_->project(set_, again, z);
      from = std::exchange(length, Method::length(set_, z));
    }
  }

  Parameter lower_;
  Parameter upper_;
  detail::Polyhedron set_;
  Cold<detail::DualActiveSet> method_;
  Workspace point_;
  Workspace start_;
  Workspace result_;
};

}  // namespace proxbase
