#pragma once

#include "proxbase/core/array/sweep.hpp"
#include "proxbase/linalg/partial/largest_eigenvalue.hpp"
#include "proxbase/smooth/design_matrix.hpp"
#include "proxbase/smooth/losses.hpp"
#include "proxbase/smooth/matrix_arguments.hpp"

namespace proxbase {

/// What a loss of a design matrix may be given beside y and X.
struct RegressionOptions {
  Parameter weights = {};
  Parameter offset = {};
  /// Adds a last coefficient, as if X had a column of ones.
  bool intercept = false;
};

/// The sum Σᵢ wᵢ ℓ(ηᵢ, yᵢ) at η = Xβ + offset, and its derivatives in β: all that the losses of a
/// design matrix compute. With a matrix y, β and η have a column for each of its columns.
class Regression {
 public:
  /// Doubles in C order, or the stored entries of an iterate.
  struct Coefficients : View<const double> {
    /// See Factor::single.
    bool single = false;
  };

  PROXBASE_NOINLINE Regression(std::string_view who, AnyLoss loss, const Parameter& y,
                               const LinearOperator& X, const RegressionOptions& options,
                               int most_axes)
      : loss_(std::move(loss)), y_(y), X_(X), options_(options), n_(X.rows()), p_(X.cols()) {
    const Shape& shape = y.shape();
    if (shape.rank() < 1 || shape.rank() > most_axes) {
      fail(who, "y must be a vector", most_axes > 1 ? " or a matrix" : "", ", got shape ", shape,
           shape.rank() == 2 && shape[1] > 1 ? "; y comes before X" : "");
    }
    if (shape[0] != n_)
      fail(who, "y of shape ", shape, " and X of shape ", X.shape(), " must have as many rows");
    width_ = shape.rank() == 2 ? shape[1] : 1;
    loss_.labels().check(who, "y", y);
    weights_ = per_row(who, "weights", options.weights, kNonnegative);
    offset_ = per_row(who, "offset", options.offset, kFinite);
    X.validate(who, "X");
  }

  [[nodiscard]] const AnyLoss& loss() const { return loss_; }
  [[nodiscard]] const Parameter& y() const { return y_; }
  [[nodiscard]] const DesignMatrix& X() const { return X_; }
  [[nodiscard]] const RegressionOptions& options() const { return options_; }
  /// The number of responses.
  [[nodiscard]] Index width() const { return width_; }
  /// The number of coefficients of one response.
  [[nodiscard]] Index features() const { return p_ + (options_.intercept ? 1 : 0); }

  /// Returns the value if `with_value`, and writes the gradient unless that is null.
  PROXBASE_NOINLINE double evaluate(const Coefficients& beta, bool with_value,
                                    double* gradient) const {
    return through_rows(beta, gradient, [&](Index first, Index count, double* eta) {
      return evaluate_rows(first, count, eta, with_value, gradient != nullptr);
    });
  }

  /// η, which lasts until the next call.
  [[nodiscard]] PROXBASE_NOINLINE const double* predictor(const Coefficients& beta) const {
    through_rows(beta, nullptr, [&](Index first, Index count, double* eta) {
      add_offset(first, count, eta);
      return 0.0;
    });
    return image();
  }

  PROXBASE_NOINLINE void gradient_entries(const Coefficients& beta, std::span<const Index> wanted,
                                          double* out) const {
    through_rows(beta, nullptr, [&](Index first, Index count, double* eta) {
      return evaluate_rows(first, count, eta, false, true);
    });
    auto* const columns = indices_.take<Index>(std::ssize(wanted));
    auto* const products = values_.take<double>(std::ssize(wanted));
    for (Index c = 0; c < width_; ++c) {
      std::size_t count = 0;
      for (const Index i : wanted) {
        if (i % width_ == c && i < p_ * width_) columns[count++] = i / width_;
      }
      const double* const derivs = image_column(c);
      X_->multiply_columns(Direction::Transposed, {columns, count}, derivs, products);
      const double* next = products;
      for (std::size_t e = 0; e < wanted.size(); ++e) {
        if (wanted[e] % width_ == c) out[e] = wanted[e] < p_ * width_ ? *next++ : total(derivs);
      }
    }
  }

  PROXBASE_NOINLINE void hessian_vec(const Coefficients& beta, const Coefficients& v,
                                     double* out) const {
    if (loss_.as<losses::Squared>()) return gram_product(v, array_or_null(weights_), out);
    auto* const curvatures = curvatures_.take<double>(n_);
    through_rows(beta, nullptr, [&](Index first, Index count, double* eta) {
      add_offset(first, count, eta);
      loss_.evaluate({.size = count,
                      .eta = eta,
                      .y = y_.values().data() + first,
                      .second_derivs = curvatures + first});
      scale(array_or_null(weights_), first, count, curvatures + first);
      return 0.0;
    });
    gram_product(v, curvatures, out);
  }

  [[nodiscard]] PROXBASE_NOINLINE double lipschitz() const {
    if (loss_.curvature() == kInfinity) return kInfinity;
    // Every response has the same Hessian.
    const Regression single = width_ == 1 ? *this : with_one_response();
    const Layout layout{{features()}};
    return loss_.curvature() * largest_eigenvalue(features(), [&](const double* v, double* out) {
             single.gram_product({{v, layout}}, array_or_null(weights_), out);
           });
  }

  PROXBASE_NOINLINE void coordinate_lipschitz(double* out) const {
    double* const weights = curvatures_.take<double>(n_);
    std::fill_n(weights, n_, 1);
    scale(array_or_null(weights_), 0, n_, weights);
    double* const squares = zeros(values_, p_ + 1);
    X_->storage().add_column_squares(weights, squares);
    squares[p_] = total(weights);
    for (Index i = 0; i < features() * width_; ++i)
      out[i] = weigh(squares[i / width_], loss_.curvature());
  }

  /// The regression on the coefficients at some flat indices, as a vector.
  [[nodiscard]] PROXBASE_NOINLINE Regression restricted(std::string_view who,
                                                        std::span<const Index> kept) const {
    const RegressionOptions options{options_.weights, options_.offset, false};
    if (y_.shape().rank() == 1) return {who, loss_, y_, X_->copy_columns(kept), options, 1};
    // The responses are laid end to end, and a coefficient meets the rows of its own.
    SparseStorage<double, Index>::Builder stacked;
    std::vector<double> column(n_);
    for (const Index flat : kept) {
      const Index j = flat / width_;
      const double one = 1;
      std::ranges::fill(column, 1);
      if (j < p_) X_->multiply_columns(Direction::Forward, {&j, 1}, &one, column.data());
      for (Index i = 0; i < n_; ++i) {
        if (column[i] != 0) stacked.add(i * width_ + flat % width_, column[i]);
      }
      stacked.end_line();
    }
    const LinearOperator X(std::move(stacked).finish({{n_ * width_, std::ssize(kept)}, Order::F}));
    return {who, loss_, Parameter(y_.values()), X, options, 1};
  }

 private:
  /// Called on a block of Xβ + intercept from a flat index on. What it leaves there meets Xᵀ.
  using Visitor = LinearOperator::RowVisitor;

  [[nodiscard]] Parameter per_row(std::string_view who, std::string_view name,
                                  const Parameter& given, const Requirement& requirement) const {
    if (!given.is_given()) return given;
    return {{n_}, one_for_each(who, name, given, n_, "row of X", requirement)};
  }

  static const double* array_or_null(const Parameter& per_row) {
    return per_row.is_given() ? per_row.values().data() : nullptr;
  }

  [[nodiscard]] Regression with_one_response() const {
    Regression single = *this;
    single.width_ = 1;
    return single;
  }

  [[nodiscard]] double* image() const { return image_.take<double>(n_ * width_); }

  [[nodiscard]] const double* image_column(Index c) const {
    if (width_ == 1) return image();
    const Layout layout{{n_}};
    return copied(Strided<const double>{image() + c, {n_}, {width_}},
                  View<double>(curvatures_.take<double>(n_), layout))
        .data;
  }

  /// The sum of a number for each row.
  [[nodiscard]] double total(const double* values) const {
    const Layout layout{{n_}};
    return sum_of(View<const double>(values, layout), std::identity());
  }

  static void scale(const double* factors, Index first, Index count, double* values) {
    if (!factors) return;
    for_each_pack<double>(count, [&](auto lanes) {
      lanes.store(values, weighted_loss(lanes.load(factors + first), lanes.load(values)));
    });
  }

  void add_offset(Index first, Index count, double* eta) const {
    const double* const offset = array_or_null(offset_);
    for (Index i = 0; offset && i < count; ++i) eta[i] += offset[first + i];
  }

  /// Returns the weighted sum of the losses, and replaces η by their weighted derivatives.
  double evaluate_rows(Index first, Index count, double* eta, bool with_value,
                       bool with_derivs) const {
    BlockBuffer<double> values;
    add_offset(first, count, eta);
    loss_.evaluate({count, eta, y_.values().data() + first, with_value ? values.data() : nullptr,
                    with_derivs ? eta : nullptr});
    if (with_derivs) scale(array_or_null(weights_), first, count, eta);
    if (!with_value) return 0;
    scale(array_or_null(weights_), first, count, values.data());
    PackSum<double> sum;
    for_each_pack<double>(count, [&](auto lanes) { sum.add(lanes.load(values.data())); });
    return sum.total();
  }

  /// out = Xᵀ diag(factors) X v, with the intercept's column.
  void gram_product(const Coefficients& v, const double* factors, double* out) const {
    through_rows(v, out, [&](Index first, Index count, double* image) {
      scale(factors, first, count, image);
      return 0.0;
    });
  }

  /// Writes X times the stored coefficients to the image, and returns the intercepts.
  const double* multiply_stored(const Coefficients& beta) const {
    auto* const indices = indices_.take<Index>(beta.size);
    auto* const values = values_.take<double>(beta.size + width_);
    double* const intercepts = values + beta.size;
    std::fill_n(intercepts, width_, 0);
    std::size_t count = 0;
    for (Index e = 0; e < beta.size; ++e) {
      if (beta.indices[e] >= p_ * width_) {
        intercepts[beta.indices[e] - p_ * width_] = beta[e];
      } else if (beta[e] != 0) {
        indices[count] = beta.indices[e];
        values[count++] = beta[e];
      }
    }
    X_->multiply_stored({indices, count}, values, image(), width_);
    return intercepts;
  }

  /// Visits Xβ + intercept and, unless `out` is null, multiplies what is left by Xᵀ.
  PROXBASE_NOINLINE double through_rows(const Coefficients& beta, double* out,
                                        Visitor visit) const {
    const double* const intercepts = beta.indices ? multiply_stored(beta) : beta.data + p_ * width_;
    const auto visit_shifted = [&](Index first, Index count, double* eta) {
      if (options_.intercept) {
        for (Index start = 0; start < std::min(width_, count); ++start) {
          const double shift = intercepts[(first + start) % width_];
          for (Index i = start; i < count; i += width_) eta[i] += shift;
        }
      }
      return visit(first, count, eta);
    };
    double* const eta = image();
    double result = 0;
    if (out && !beta.indices && width_ == 1 && !loss_.calls_back()) {
      result =
          X_->round_trip({beta.data, beta.single}, eta, visit_shifted, out, options_.intercept);
    } else {
      if (!beta.indices) X_->multiply(Direction::Forward, {beta.data, beta.single}, eta, width_);
      const double cost = loss_.calls_back() ? 0 : LinearOperator::kVisitCost;  // 0 wakes no thread
      result = sum_blocks(n_ * width_, cost, [&](Index first, Index count) {
        return visit_shifted(first, count, eta + first);
      });
      if (out) X_->multiply(Direction::Transposed, {eta, beta.single}, out, width_);
    }
    for (Index c = 0; out && options_.intercept && c < width_; ++c)
      out[p_ * width_ + c] = total(image_column(c));
    return result;
  }

  AnyLoss loss_;
  Parameter y_;
  DesignMatrix X_;
  RegressionOptions options_;
  Parameter weights_;
  Parameter offset_;
  Index n_;
  Index p_;
  Index width_ = 1;
  Workspace image_;
  Workspace curvatures_;
  Workspace indices_;
  Workspace values_;
};

}  // namespace proxbase
