#pragma once

// SqrtLeastSquaresLoss is smooth except at a perfect fit, where a small penalty on a wide design
// puts the solution. The methods that need a gradient prove nothing there.

#include "proxbase/norms/norm_l2.hpp"
#include "proxbase/solvers/detail/linear_model.hpp"
#include "proxbase/solvers/detail/problem.hpp"

namespace proxbase::solvers {

template <class Any = AnyFunction>
bool has_kink(const Term& term) {
  return !term.A && as<SqrtLeastSquaresLoss>(affine_parts<Any>(term.f).core);
}

/// Whether a loss with a kink has all but vanished beside an objective of that `magnitude`.
template <class Any = AnyFunction>
bool is_near_a_kink(std::span<const Term> terms, const Vector& x, double magnitude) {
  return std::ranges::any_of(terms, [&](const Term& term) {
    return has_kink<Any>(term) && !(term(x) > 1e-4 * magnitude);
  });
}

/// X with a last column of ones.
inline LinearOperator with_ones(const LinearOperator& X) {
  if (!X.is_implicit()) {
    std::vector<Index> all(X.cols() + 1);
    std::iota(all.begin(), all.end(), 0);
    return X.copy_columns(all);
  }
  const auto product = [X](Direction direction, const double* x, double* out, Index width) {
    const bool forward = direction == Direction::Forward;
    X.storage().add_products(direction, x, out, width, Workspace());
    for (Index i = 0; i < X.rows() * width; ++i) {
      const Index last = X.cols() * width + i % width;
      out[forward ? i : last] += x[forward ? last : i];
    }
  };
  return LinearOperator(std::make_shared<ImplicitStorage>(X.rows(), X.cols() + 1, product));
}

/// A loss with a kink as a norm of A x, which a splitting method takes by its prox.
template <class Any = AnyFunction>
Term as_norm_of_image(const Term& term) {
  const auto [core, form] = affine_parts<Any>(term.f);
  const auto& loss = *as<SqrtLeastSquaresLoss>(core);
  Term norm{
      term.f, term.layout, loss.intercept() ? with_ones(loss.X()) : loss.X(), {loss.y().shape()}};
  Vector target;
  norm.forward(Vector::NullaryExpr(
                   term.size(), [&, &b = form.b](Index i) { return b.at(i, term.layout.shape); }),
               target);
  target += Vector::Map(loss.y().values().data(), target.size());
  norm.f = scaled_and_shifted<Any>(NormL2(1), form.alpha,
                                   Parameter(norm.image.shape, {target.begin(), target.end()}));
  return norm;
}

}  // namespace proxbase::solvers
