#pragma once

#include "proxbase/core/array/sweep.hpp"
#include "proxbase/linalg/partial/largest_eigenvalue.hpp"
#include "proxbase/separable/rule.hpp"
#include "proxbase/smooth/any_loss.hpp"
#include "proxbase/smooth/design_matrix.hpp"

namespace proxbase {

/// The map from coefficients β to the predictor η = Xβ + intercept, and its transpose. β and η have
/// a column for each of `width` responses, and are in C order.
class LinearPredictor {
 public:
  using Coefficients = Widened;

  /// Called on a block of η from a flat index on. What it leaves there meets Xᵀ.
  using Visitor = LinearOperator::RowVisitor;

  LinearPredictor(const LinearOperator& X, bool intercept, Index width)
      : X_(X), n_(X.rows()), p_(X.cols()), width_(width), intercept_(intercept) {}

  [[nodiscard]] const DesignMatrix& X() const { return X_; }
  [[nodiscard]] bool has_intercept() const { return intercept_; }
  [[nodiscard]] Index rows() const { return n_; }
  /// The number of responses.
  [[nodiscard]] Index width() const { return width_; }
  /// The number of coefficients of one response.
  [[nodiscard]] Index features() const { return p_ + (intercept_ ? 1 : 0); }

 protected:
  /// Where η is written.
  [[nodiscard]] double* image() const { return image_.take<double>(n_ * width_); }

  /// Visits η and, unless `out` is null, multiplies what is left by Xᵀ. Returns the sum of what
  /// `visit` returns. With `on_this_thread`, no other thread visits.
  PROXBASE_NOINLINE double through_rows(const Coefficients& beta, double* out, Visitor visit,
                                        bool on_this_thread = false) const {
    const double* const intercepts = beta.indices ? multiply_stored(beta) : beta.data + p_ * width_;
    const auto visit_shifted = [&](Index first, Index count, double* eta) {
      if (intercept_) {
        for (Index start = 0; start < std::min(width_, count); ++start) {
          const double shift = intercepts[(first + start) % width_];
          for (Index i = start; i < count; i += width_) eta[i] += shift;
        }
      }
      return visit(first, count, eta);
    };
    double* const eta = image();
    if (out && !beta.indices && width_ == 1 && !on_this_thread) {
      const double result =
          X_->round_trip({beta.data, beta.single}, eta, visit_shifted, out, intercept_);
      pull_back_intercepts(out);
      return result;
    }
    if (!beta.indices) X_->multiply(Direction::Forward, {beta.data, beta.single}, eta, width_);
    const double result = sum_blocks(
        n_ * width_, on_this_thread ? 0 : LinearOperator::kVisitCost,
        [&](Index first, Index count) { return visit_shifted(first, count, eta + first); });
    if (out) pull_back(beta.single, out);
    return result;
  }

  /// Multiplies the image by Xᵀ, with the intercept's column.
  void pull_back(bool single, double* out) const {
    X_->multiply(Direction::Transposed, {image(), single}, out, width_);
    pull_back_intercepts(out);
  }

  /// The same at some flat indices, from their columns of X alone.
  PROXBASE_NOINLINE void pull_back(std::span<const Index> wanted, double* out) const {
    X_->multiply_at(wanted, image(), out, width_);
    for (std::size_t e = 0; e < wanted.size(); ++e) {
      if (wanted[e] >= p_ * width_) out[e] = total(image_column(wanted[e] % width_), n_);
    }
  }

  /// out = Xᵀ diag(factors) X v, where no factors are ones.
  void gram_product(const Coefficients& v, const double* factors, double* out) const {
    through_rows(v, out, [&](Index first, Index count, double* image) {
      scale(factors, first, count, image);
      return 0.0;
    });
  }

  /// A Lipschitz constant for a loss whose Hessian in each column of η is at most `curvature` times
  /// the diagonal matrix of the rows' `weights`.
  [[nodiscard]] PROXBASE_NOINLINE double lipschitz_for(double curvature,
                                                       const double* weights) const {
    if (curvature == kInfinity) return kInfinity;
    LinearPredictor single = *this;
    single.width_ = 1;
    const Layout layout{{features()}};
    return curvature * largest_eigenvalue(features(), [&](const double* v, double* out) {
             single.gram_product({{v, layout}}, weights, out);
           });
  }

  /// The same along each coefficient.
  PROXBASE_NOINLINE void coordinate_lipschitz_for(double curvature, const double* weights,
                                                  double* out) const {
    double* const factors = column_.take<double>(n_);
    std::fill_n(factors, n_, 1);
    scale(weights, 0, n_, factors);
    double* const squares = zeros(values_, p_ + 1);
    X_->storage().add_column_squares(factors, squares);
    squares[p_] = total(factors, n_);
    for (Index i = 0; i < features() * width_; ++i) out[i] = weigh(squares[i / width_], curvature);
  }

  static double total(const double* values, Index count) {
    const Layout layout{{count}};
    return sum_of(View<const double>(values, layout), std::identity());
  }

  static void scale(const double* factors, Index first, Index count, double* values) {
    if (!factors) return;
    for_each_pack<double>(count, [&](auto lanes) {
      lanes.store(values, weighted_loss(lanes.load(factors + first), lanes.load(values)));
    });
  }

 private:
  [[nodiscard]] const double* image_column(Index c) const {
    if (width_ == 1) return image();
    const Layout layout{{n_}};
    return copied(Strided<const double>{image() + c, {n_}, {width_}},
                  View<double>(column_.take<double>(n_), layout))
        .data;
  }

  void pull_back_intercepts(double* out) const {
    for (Index c = 0; intercept_ && c < width_; ++c)
      out[p_ * width_ + c] = total(image_column(c), n_);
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

  DesignMatrix X_;
  Index n_;
  Index p_;
  Index width_;
  bool intercept_;
  Workspace image_;
  Workspace column_;
  Workspace indices_;
  Workspace values_;
};

}  // namespace proxbase
