#pragma once

#include "proxbase/calculus/reshape.hpp"
#include "proxbase/linalg/operators/linear_operator.hpp"

namespace proxbase::solvers {

/// The solvers work in double precision, on flat arrays in C order.
using Vector = Eigen::VectorXd;

/// Fixed numbers between −1 and 1 that follow no pattern of a problem.
inline Vector scrambled(Index size) {
  return Vector::NullaryExpr(size, [](Index i) {
    const auto bits = static_cast<std::uint64_t>(i + 1) * 0x9e3779b97f4a7c15;
    return static_cast<double>((bits ^ bits >> 29) * 0xbf58476d1ce4e5b9 >> 40) / (1 << 23) - 1;
  });
}

/// One term of an objective. It sees the leading entries of x, which leave out an intercept, as an
/// array of `layout`. The entries after them are free.
struct Term {
  AnyFunction f;
  Layout layout;
  /// If there is one, the term is f(A x), and f sees arrays of `image`.
  std::optional<LinearOperator> A = {};
  Layout image = {};
  /// Of the last prox, if that iterates.
  mutable Convergence convergence = {};

  [[nodiscard]] Index size() const { return layout.shape.size(); }
  /// The layout of what f is given: x, or A x.
  [[nodiscard]] const Layout& argument() const { return A ? image : layout; }

  // These three take the argument of f.

  [[nodiscard]] double value(const Vector& x, double slack = 0) const {
    return f.do_value<double>({x.data(), argument()}, slack);
  }

  /// `out` may be x.
  double prox(const Vector& x, Step<double> gamma, Vector& out, bool with_value = false) const {
    const Index free = x.size() - argument().shape.size();
    out.resize(x.size());
    out.tail(free) = x.tail(free);
    const ConvergenceMonitor monitor(convergence);
    return prox_of<double>(f, {x.data(), argument()}, gamma, {out.data(), argument()}, with_value);
  }

  double value_and_gradient(const Vector& x, Vector& out) const {
    out.resize(x.size());
    out.tail(x.size() - size()).setZero();
    return gradient_of<double>(f, {x.data(), layout}, {out.data(), layout}, true);
  }

  /// out = A x, where A is the identity if there is none.
  void forward(const Vector& x, Vector& out) const {
    out.resize(argument().shape.size());
    A ? A->multiply(Direction::Forward, x.data(), out.data(), width()) : void(out = x.head(size()));
  }

  /// Adds Aᵀy to `sum`.
  void add_adjoint(const Vector& y, Vector& sum, Vector& scratch) const {
    if (A) {
      scratch.resize(size());
      A->multiply(Direction::Transposed, y.data(), scratch.data(), width());
    }
    sum.head(size()) += A ? scratch : y;
  }

  /// The whole term at x.
  [[nodiscard]] double operator()(const Vector& x) const {
    if (!A) return value(x);
    Vector at;
    forward(x, at);
    return value(at, allowance(x));
  }

  /// How far A x may be outside a set. An iteration meets a bound of zero on A x only nearly, and
  /// the tolerance of a set, which is relative to the bound, allows for nothing there.
  [[nodiscard]] double allowance(const Vector& x) const {
    if (!A || !f.is_indicator()) return 0;
    // With scrambled signs, A x has the size that it would have without cancellation.
    Vector at;
    forward(x.cwiseProduct(scrambled(x.size())), at);
    return 1e-9 * at.lpNorm<Eigen::Infinity>();
  }

  /// Whether it is a loss that only iterates if it is asked for its prox.
  [[nodiscard]] bool has_slow_prox() const {
    return f.traits().iterative && f.is_smooth() && f.predictor_shape();
  }

  /// Whether the prox takes any positive steps that are equal within each group.
  [[nodiscard]] bool takes_many_steps() const {
    const auto& groups = f.coordinate_groups();
    if (!groups) return f.is_separable() && f.traits().many_steps;
    // A tilt or a square moves the entries in no group too, and has no step for them.
    return f.traits().many_steps && (f.traits().frees_ungrouped || groups->covers(size()));
  }

  /// Raises each entry of `metric` to the largest in its group, so that the prox takes its inverse
  /// for the steps. A function that takes one step only has a single group.
  void level_within_groups(Vector& metric) const {
    auto own = metric.head(size());
    if (size() == 0 || (f.is_separable() && takes_many_steps())) return;
    if (!takes_many_steps()) return void(own.setConstant(own.maxCoeff()));
    const Groups& groups = *f.coordinate_groups();
    for (Index k = 0; k < groups.count(size()); ++k) {
      const auto members = std::views::iota(groups.start(k), groups.start(k + 1));
      double largest = 0;
      for (const Index m : members) largest = max(largest, own[groups.member(m)]);
      for (const Index m : members) own[groups.member(m)] = largest;
    }
  }

  /// The steps in the form that the prox takes, given that they have been levelled.
  [[nodiscard]] Step<double> as_step(const Vector& steps) const {
    return takes_many_steps() ? Step<double>{1, steps.data()}
                              : Step<double>{size() > 0 ? steps[0] : 1};
  }

 private:
  [[nodiscard]] Index width() const { return A->width_for(size() + image.shape.size()); }
};

/// The value of a sum, and the sum of the magnitudes of its terms, which sets its rounding.
struct Total {
  double value = 0;
  double magnitude = 0;

  void add(double term) {
    value += term;
    magnitude += abs(term);
  }
};

/// Some smooth terms as one.
class SmoothSum {
 public:
  explicit SmoothSum(std::vector<Term> terms) : terms_(std::move(terms)) {}

  [[nodiscard]] const std::vector<Term>& terms() const { return terms_; }

  /// The gradient means nothing where the value is not finite.
  Total operator()(const Vector& x, Vector& gradient) {
    Total total;
    if (terms_.empty()) gradient.setZero(x.size());
    for (const Term& term : terms_) {
      const bool is_first = &term == terms_.data();
      total.add(term.value_and_gradient(x, is_first ? gradient : addend_));
      if (!is_first) gradient += addend_;
    }
    return total;
  }

 private:
  std::vector<Term> terms_;
  Vector addend_;
};

}  // namespace proxbase::solvers
