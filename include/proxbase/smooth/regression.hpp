#pragma once

#include "proxbase/smooth/linear_predictor.hpp"
#include "proxbase/smooth/losses.hpp"
#include "proxbase/smooth/matrix_arguments.hpp"

namespace proxbase {

/// What a loss of a design matrix may be given beside y and X.
struct RegressionOptions {
  /// One for each row.
  Parameter weights = {};
  /// One for each row, or for each entry of a matrix y.
  Parameter offset = {};
  /// Adds a last coefficient, as if X had a column of ones.
  bool intercept = false;
};

/// The sum Σᵢ wᵢ ℓ(ηᵢ, yᵢ) at η = Xβ + offset, and its derivatives in β. With a matrix y, β and η
/// have a column for each of its columns.
class Regression : public LinearPredictor {
 public:
  PROXBASE_NOINLINE Regression(std::string_view who, AnyLoss loss, const Parameter& y,
                               const LinearOperator& X, const RegressionOptions& options)
      : LinearPredictor(X, options.intercept, y.shape().rank() == 2 ? y.shape()[1] : 1),
        loss_(std::move(loss)),
        y_(y),
        options_(options) {
    const Shape& shape = y.shape();
    if (shape.rank() < 1 || shape.rank() > 2)
      fail(who, "y must be a vector or a matrix, got shape ", shape);
    require_a_row_each(who, "y", shape, X);
    loss_.labels().check(who, "y", y);
    row_weights_ = per_row(who, "weights", options.weights, kNonnegative);
    weights_ = per_entry(row_weights_);
    offset_ = shape.rank() == 2 && options.offset.shape() == shape
                  ? kFinite.check(who, "offset", options.offset)
                  : per_entry(per_row(who, "offset", options.offset, kFinite));
    X.validate(who, "X");
  }

  [[nodiscard]] const AnyLoss& loss() const { return loss_; }
  [[nodiscard]] const Parameter& y() const { return y_; }
  [[nodiscard]] const RegressionOptions& options() const { return options_; }
  /// The offset of each entry of y, if one was given.
  [[nodiscard]] const Parameter& offsets() const { return offset_; }
  [[nodiscard]] const Shape& predictor_shape() const { return y_.shape(); }
  [[nodiscard]] bool calls_back() const { return loss_.calls_back(); }
  [[nodiscard]] int depth() const { return loss_.depth(); }

  /// Returns the value if `with_value`, and writes the gradient unless that is null.
  PROXBASE_NOINLINE double evaluate(const Coefficients& beta, bool with_value,
                                    double* gradient) const {
    return with_offset(beta, gradient, [&](Index first, Index count, double* eta) {
      return evaluate_rows(first, count, eta, with_value, gradient != nullptr);
    });
  }

  /// η, which lasts until the next call.
  [[nodiscard]] PROXBASE_NOINLINE const double* predictor(const Coefficients& beta) const {
    with_offset(beta, nullptr,
                [](Index /*first*/, Index /*count*/, double* /*eta*/) { return 0.0; });
    return image();
  }

  PROXBASE_NOINLINE void gradient_entries(const Coefficients& beta, std::span<const Index> wanted,
                                          double* out) const {
    with_offset(beta, nullptr, [&](Index first, Index count, double* eta) {
      return evaluate_rows(first, count, eta, false, true);
    });
    pull_back(wanted, out);
  }

  PROXBASE_NOINLINE void hessian_vec(const Coefficients& beta, const Coefficients& v,
                                     double* out) const {
    if (loss_.as<losses::Squared>()) return gram_product(v, array_or_null(weights_), out);
    loss_.require_deriv2("hessian_vec");
    auto* const curvatures = curvatures_.take<double>(rows() * width());
    with_offset(beta, nullptr, [&](Index first, Index count, double* eta) {
      loss_.evaluate({.size = count,
                      .eta = eta,
                      .y = y_.values().data() + first,
                      .second_derivs = curvatures + first});
      scale(array_or_null(weights_), first, count, curvatures + first);
      return 0.0;
    });
    gram_product(v, curvatures, out);
  }

  [[nodiscard]] double lipschitz() const {
    return lipschitz_for(loss_.curvature(), array_or_null(row_weights_));
  }

  void coordinate_lipschitz(double* out) const {
    coordinate_lipschitz_for(loss_.curvature(), array_or_null(row_weights_), out);
  }

  /// The regression on some columns of X, where an intercept is a column of ones.
  [[nodiscard]] Regression on_columns(std::string_view who, std::span<const Index> kept) const {
    return {who, loss_, y_, X()->copy_columns(kept), {options_.weights, options_.offset}};
  }

  /// The regression on the entries of a matrix β at some flat indices, as a vector. The responses
  /// are laid end to end, and a coefficient meets the rows of its own.
  [[nodiscard]] PROXBASE_NOINLINE Regression on_entries(std::string_view who,
                                                        std::span<const Index> kept) const {
    SparseStorage<double, Index>::Builder stacked;
    std::vector<double> column(rows());
    for (const Index flat : kept) {
      const Index j = flat / width();
      const double one = 1;
      std::ranges::fill(column, 1);
      if (j < X()->cols()) X()->multiply_columns(Direction::Forward, {&j, 1}, &one, column.data());
      for (Index i = 0; i < rows(); ++i) {
        if (column[i] != 0) stacked.add(i * width() + flat % width(), column[i]);
      }
      stacked.end_line();
    }
    const Layout layout{{rows() * width(), std::ssize(kept)}, Order::F};
    const auto flat = [](const Parameter& p) { return p.is_given() ? Parameter(p.values()) : p; };
    return {who,
            loss_,
            flat(y_),
            LinearOperator(std::move(stacked).finish(layout)),
            {flat(weights_), flat(offset_)}};
  }

 private:
  [[nodiscard]] Parameter per_row(std::string_view who, std::string_view name,
                                  const Parameter& given, const Requirement& requirement) const {
    if (!given.is_given()) return given;
    return {{rows()}, one_for_each(who, name, given, rows(), "row of X", requirement)};
  }

  [[nodiscard]] Parameter per_entry(const Parameter& of_rows) const {
    if (!of_rows.is_given() || width() == 1) return of_rows;
    std::vector<double> values;
    for (const double value : of_rows.values()) values.insert(values.end(), width(), value);
    return {y_.shape(), std::move(values)};
  }

  static const double* array_or_null(const Parameter& given) {
    return given.is_given() ? given.values().data() : nullptr;
  }

  double with_offset(const Coefficients& beta, double* out, Visitor visit) const {
    const double* const offset = array_or_null(offset_);
    const auto shifted = [&](Index first, Index count, double* eta) {
      for (Index i = 0; offset && i < count; ++i) eta[i] += offset[first + i];
      return visit(first, count, eta);
    };
    return through_rows(beta, out, shifted, loss_.calls_back());
  }

  /// Returns the weighted sum of the losses, and replaces η by their weighted derivatives.
  double evaluate_rows(Index first, Index count, double* eta, bool with_value,
                       bool with_derivs) const {
    BlockBuffer<double> values;
    loss_.evaluate({count, eta, y_.values().data() + first, with_value ? values.data() : nullptr,
                    with_derivs ? eta : nullptr});
    if (with_derivs) scale(array_or_null(weights_), first, count, eta);
    if (!with_value) return 0;
    scale(array_or_null(weights_), first, count, values.data());
    return total(values.data(), count);
  }

  AnyLoss loss_;
  Parameter y_;
  RegressionOptions options_;
  Parameter row_weights_;
  /// These two have an entry for each of y.
  Parameter weights_;
  Parameter offset_;
  Workspace curvatures_;
};

}  // namespace proxbase
