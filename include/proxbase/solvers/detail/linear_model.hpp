#pragma once

#include "proxbase/smooth/cox_loss.hpp"
#include "proxbase/smooth/glm_loss.hpp"
#include "proxbase/smooth/least_squares_loss.hpp"
#include "proxbase/smooth/multinomial_loss.hpp"
#include "proxbase/smooth/quadratic_function.hpp"
#include "proxbase/smooth/sqrt_least_squares_loss.hpp"
#include "proxbase/solvers/detail/predictor_hessian.hpp"
#include "proxbase/solvers/detail/rewrite.hpp"

namespace proxbase::solvers {

/// A loss as a function of the product η = X x: a loss of a design matrix, or the quadratic
/// xᵀη / 2 + bᵀx + c, whose X is its symmetric matrix.
class LinearModel {
 public:
  /// Nothing unless f is such a loss, or a multiple of one.
  template <class Any = AnyFunction>
  static std::optional<LinearModel> of(const AnyFunction& f) {
    const auto [core, form] = affine_parts<Any>(f);
    if (form.is_shifted() || form.adds_terms()) return std::nullopt;
    if (const auto* const quadratic = as<QuadraticFunction>(core))
      return LinearModel(*quadratic, form.alpha);
    if (const auto* const flat = as<Embedded>(core);
        flat && flat->is_flattening() && !flat->f().traits().intercept)
      return of<Any>(in_form<Any>(flat->f(), form));
    if (const auto* const model =
            model_in<LeastSquaresLoss, GLMLoss, LogisticLoss, PoissonLoss, HuberLoss>(core))
      return LinearModel(*model, form.alpha);
    if (const auto* const model = model_in<MultinomialLoss, CoxLoss, SqrtLeastSquaresLoss>(core))
      return LinearModel(*model, form.alpha);
    return std::nullopt;
  }

  [[nodiscard]] const LinearOperator& X() const { return X_; }
  [[nodiscard]] Index rows() const { return X_.rows(); }
  /// The number of responses.
  [[nodiscard]] Index width() const { return coupled_ ? coupled_->width() : y_.cols(); }
  [[nodiscard]] bool has_intercept() const { return intercept_; }
  [[nodiscard]] bool is_regression() const { return loss_ || coupled_; }
  /// Whether the loss is its own second-order expansion.
  [[nodiscard]] bool is_quadratic() const {
    return loss_ ? loss_->as<losses::Squared>() != nullptr : !coupled_;
  }
  /// Whether its Hessian in η is anything but one diagonal matrix for every response.
  [[nodiscard]] bool is_coupled() const { return coupled_ || (width() > 1 && !is_quadratic()); }
  [[nodiscard]] bool is_shift_invariant() const {
    return coupled_ && coupled_->profile().is_shift_invariant;
  }
  /// Whether centering the columns of X would change nothing.
  [[nodiscard]] bool ignores_means() const { return is_shift_invariant() && width() == 1; }
  [[nodiscard]] bool calls_back() const { return loss_ && loss_->calls_back(); }
  /// Those of the rows, times the factor of the loss.
  [[nodiscard]] const Vector& weights() const { return weights_; }
  /// A bound on the second derivative of the scalar loss, which may be infinite.
  [[nodiscard]] double curvature() const {
    return coupled_ ? coupled_->profile().curvature : loss_ ? loss_->curvature() : 1;
  }

  /// Returns the value, and writes θ: the derivatives in η, or the gradient of a quadratic.
  double evaluate(const Vector& x, const Matrix& eta, Matrix& theta) const {
    theta.resize(rows(), width());
    if (coupled_) {
      theta = eta;
      const double value =
          coupled_->evaluate(theta.data(), memo_.take<double>(coupled_->profile().memo_size));
      theta *= factor_;
      return factor_ * value;
    }
    if (!loss_) {
      theta = weights_.cwiseProduct(eta + y_);
      return rows() == 0 ? constant_ : weights_[0] * x.dot(eta.col(0) / 2 + y_) + constant_;
    }
    double value = 0;
    in_blocks(eta, [&](LossBlock block, Index first, Index c) {
      BlockBuffer<double> values;
      block.values = values.data();
      block.derivs = &theta(first, c);
      loss_->evaluate(block);
      PackSum<double> sum;
      for_each_pack<double>(block.size, [&](auto lanes) {
        const auto weight = lanes.load(&weights_[first]);
        sum.add(weighted_loss(weight, lanes.load(block.values)));
        lanes.store(block.derivs, weighted_loss(weight, lanes.load(block.derivs)));
      });
      value += sum.total();
    });
    return value;
  }

  [[nodiscard]] PredictorHessian hessian(const Matrix& eta) const {
    if (coupled_) return {coupled_, factor_, eta};
    if (is_quadratic()) return PredictorHessian(weights_);
    Matrix h(rows(), width());
    in_blocks(eta, [&](LossBlock block, Index first, Index c) {
      block.second_derivs = &h(first, c);
      loss_->evaluate(block);
    });
    for (auto column : h.colwise())
      column = (weights_.array() > 0).select(column.cwiseProduct(weights_), 0);
    return PredictorHessian(std::move(h));
  }

  /// The curvature along each entry of x, up to a common factor. It is positive even where a
  /// column is empty. The columns count as centered if an intercept is `profiled`.
  [[nodiscard]] Vector scales(bool profiled = false) const {
    Vector squares = Vector::Zero(X_.cols() + Index{intercept_});
    if (is_regression()) {
      X_.storage().add_column_squares(weights_.data(), squares.data());
    } else {
      X_.for_each_entry(
          [&](Index i, Index j, double a) { squares[j] += i == j ? weights_[j] * a : 0; });
    }
    if (intercept_) squares[X_.cols()] = weights_.sum();
    if ((profiled || ignores_means()) && weights_.sum() > 0) {
      Vector sums(X_.cols());
      X_.multiply(Direction::Transposed, weights_.data(), sums.data());
      auto own = squares.head(X_.cols()).array();
      own = (own - sums.array().square() / weights_.sum()).max(1e-14 * own);
    }
    fill_gaps(squares);
    return squares.transpose().replicate(width(), 1).reshaped();
  }

  /// Gives the entries that are not positive the size of the others.
  static void fill_gaps(Vector& scales) {
    const double typical = scales.size() > 0 ? scales.mean() : 0;
    scales = (scales.array() > 0).select(scales, typical > 0 ? typical : 1);
  }

 private:
  LinearModel(const Regression& model, double alpha)
      : X_(model.X().current()),
        loss_(model.loss()),
        y_(by_columns(model.y(), model.width())),
        weights_(alpha * spread(model.options().weights.otherwise(1))),
        intercept_(model.options().intercept) {
    if (model.offsets().is_given()) offset_ = by_columns(model.offsets(), model.width());
  }

  LinearModel(const CoupledRegression& model, double alpha)
      : X_(model.X().current()),
        coupled_(model.loss()),
        factor_(alpha),
        weights_(alpha * Vector::Map(coupled_->profile().weights.data(), rows())),
        intercept_(model.has_intercept()) {}

  LinearModel(const QuadraticFunction& f, double alpha)
      : X_(f.A()),
        y_(spread(f.b())),
        weights_(Vector::Constant(X_.rows(), alpha)),
        constant_(alpha * f.c()) {}

  /// The model of f, if it is one of these losses.
  template <class First, class... Others>
  static auto model_in(const AnyFunction& f) {
    const auto* found = as<First>(f) ? &as<First>(f)->model() : nullptr;
    ((found = as<Others>(f) ? &as<Others>(f)->model() : found), ...);
    return found;
  }

  [[nodiscard]] Matrix by_columns(const Parameter& per_entry, Index width) const {
    return Matrix::Map(per_entry.values().data(), width, rows()).transpose();
  }

  [[nodiscard]] Vector spread(const Parameter& per_row) const {
    if (per_row.is_uniform()) return Vector::Constant(rows(), per_row.scalar());
    return Vector::Map(per_row.values().data(), rows());
  }

  template <class Visit>
  void in_blocks(const Matrix& eta, const Visit& visit) const {
    BlockBuffer<double> shifted;
    for (Index c = 0; c < width(); ++c) {
      for (Index first = 0; first < rows(); first += kBlock) {
        LossBlock block{std::min(kBlock, rows() - first), &eta(first, c), &y_(first, c)};
        if (offset_.size() > 0) {
          for (Index i = 0; i < block.size; ++i)
            shifted.data()[i] = block.eta[i] + offset_(first + i, c);
          block.eta = shifted.data();
        }
        visit(block, first, c);
      }
    }
  }

  LinearOperator X_;
  /// A quadratic has neither.
  std::optional<AnyLoss> loss_;
  std::shared_ptr<const CoupledLoss> coupled_;
  double factor_ = 1;
  Workspace memo_;
  /// The responses, or the b of a quadratic.
  Matrix y_;
  Vector weights_;
  Matrix offset_;
  double constant_ = 0;
  bool intercept_ = false;
};

}  // namespace proxbase::solvers
