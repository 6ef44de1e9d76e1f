#pragma once

#include "proxbase/linalg/dense/cholesky.hpp"
#include "proxbase/solvers/detail/accelerated_gradient.hpp"

namespace proxbase::solvers {

/// The metric of the primal step of a splitting method: a weighted sum of parts. There is one for
/// each dual term h(A x), which is at least AᵀA, and a last for the curvature of the smooth terms.
///
/// For a short x the parts are those matrices themselves. The method then does not feel the scales
/// of the columns or their correlation. Otherwise they are diagonal.
class PrimalMetric {
 public:
  static constexpr Index kLargestDense = 400;

  template <class Any = AnyFunction>
  PrimalMetric(Index size, bool is_dense, std::span<const Term> duals, std::span<const Term> smooth,
               const Term* primal)
      : size_(size), is_dense_(is_dense), primal_(primal) {
    for (const Term& term : duals) parts_.push_back(part_of(term));
    Matrix& curvature = parts_.emplace_back(Matrix::Zero(size, is_dense ? size : 1));
    std::vector<Term> others;
    for (const Term& term : smooth) {
      const auto model = is_dense ? LinearModel::of<Any>(term.f) : std::nullopt;
      model ? add_model(curvature, *model) : others.push_back(term);
    }
    if (others.empty()) return;
    Vector scales = curvature_scales<Any>(others, size);
    if (scales.size() == 0) {
      const double bound =
          others.size() == 1 && others[0].f.is_separable() ? others[0].f.lipschitz() : 1;
      scales.setConstant(size, bound > 0 && bound < kInfinity ? bound : 1);
    }
    is_dense ? void(curvature.diagonal() += scales) : void(curvature = scales);
  }

  /// The square of the norm of v in part k, and the diagonal of that part.
  [[nodiscard]] double squared_norm(std::size_t k, const Vector& v) const {
    return is_dense_ ? v.dot(parts_[k] * v) : v.cwiseAbs2().dot(parts_[k].col(0));
  }
  [[nodiscard]] Vector diagonal(std::size_t k) const {
    return is_dense_ ? Vector(parts_[k].diagonal()) : Vector(parts_[k]);
  }

  void set_weights(std::span<const double> weights) {
    sum_ = weights[0] * parts_[0];
    for (std::size_t k = 1; k < parts_.size(); ++k) sum_ += weights[k] * parts_[k];
    steps_ = is_dense_ ? Vector(sum_.diagonal()) : Vector(sum_);
    LinearModel::fill_gaps(steps_);
    if (is_dense_) {
      sum_.diagonal() = steps_;
      // The least damping that makes up for dependent columns.
      for (int exponent = -13; exponent < 0; exponent += 2) {
        sum_.diagonal() += std::pow(10.0, exponent) * steps_;
        if (factor_.compute(linalg::MatrixView<double>{sum_.data(), size_, size_})) break;
      }
    } else {
      if (primal_) primal_->level_within_groups(steps_);
      sum_ = steps_;
    }
    steps_ = steps_.cwiseInverse();
  }

  /// The inverse of the diagonal.
  [[nodiscard]] const Vector& steps() const { return steps_; }

  /// out = x − M⁻¹ slope
  void descend(const Vector& x, const Vector& slope, Vector& out) const {
    if (!is_dense_) return void(out = x - steps_.cwiseProduct(slope));
    out = -slope;
    factor_.solve(out.data());
    out += x;
  }

  [[nodiscard]] Vector times(const Vector& v) const {
    return is_dense_ ? Vector(sum_ * v) : Vector(sum_.col(0).cwiseProduct(v));
  }

  [[nodiscard]] double squared_norm(const Vector& v) const {
    return is_dense_ ? v.dot(sum_ * v) : v.cwiseAbs2().dot(sum_.col(0));
  }

  [[nodiscard]] double dual_norm(const Vector& slope) const {
    Vector move;
    descend(Vector::Zero(size_), slope, move);
    return std::sqrt(abs(move.dot(slope)));
  }

 private:
  [[nodiscard]] Matrix part_of(const Term& term) const {
    Matrix part = Matrix::Zero(size_, is_dense_ ? size_ : 1);
    if (!term.A) {
      is_dense_ ? void(part.diagonal().head(term.size()).setOnes())
                : void(part.topRows(term.size()).setOnes());
    } else if (is_dense_) {
      add_gram(part, *term.A, Vector::Ones(term.A->rows()), false,
               term.size() / std::max<Index>(term.A->cols(), 1));
    } else if (term.size() > 0) {
      part.topRows(term.size()) =
          diagonal_bound(*term.A).transpose().replicate(term.size() / term.A->cols(), 1).reshaped();
    }
    return part;
  }

  /// A diagonal matrix that is at least AᵀA: the squares of the columns, times a factor.
  [[nodiscard]] Vector diagonal_bound(const LinearOperator& A) const {
    if (const auto map = A.storage().array_map(); map && map->squared_norm > 0)
      return Vector::Constant(A.cols(), map->squared_norm);
    Vector squares = Vector::Ones(A.cols());
    Vector image = Vector::Ones(A.rows());
    if (!A.is_implicit() && (!primal_ || primal_->takes_many_steps())) {
      A.storage().add_column_squares(image.data(), squares.setZero().data());
      LinearModel::fill_gaps(squares);
    }
    // The power method comes from below, slowly where the top eigenvalues cluster, but a few rounds
    // bring it within the margin.
    const Vector roots = squares.cwiseSqrt();
    Vector v = scrambled(A.cols());
    for (int round = 0; round < kPowerRounds; ++round) {
      v = v.cwiseQuotient(roots) / max(v.norm(), 1e-300);
      A.multiply(Direction::Forward, v.data(), image.data());
      A.multiply(Direction::Transposed, image.data(), v.data());
      v.array() /= roots.array();
    }
    return 1.1 * v.norm() * squares;
  }

  static void add_model(Matrix& sum, const LinearModel& model) {
    if (model.is_regression()) {
      const double bound = model.curvature() < kInfinity ? model.curvature() : 1;
      return add_gram(sum, model.X(), bound * model.weights(), model.has_intercept(), model.width(),
                      model.ignores_means());
    }
    const Index p = model.rows();
    const Matrix scaled = Matrix(model.weights().asDiagonal());
    Matrix product(p, p);
    model.X().multiply(Direction::Forward, scaled.data(), product.data(), p);
    sum.topLeftCorner(p, p) += product;
  }

  /// Adds Aᵀ diag(weights) A for each of `width` columns of x. With `centers`, the columns of A
  /// lose their means.
  static void add_gram(Matrix& sum, const LinearOperator& A, const Vector& weights, bool intercept,
                       Index width, bool centers = false) {
    constexpr Index kBatch = 32;
    const Index p = A.cols();
    const Index all = p + Index{intercept};
    for (Index first = 0; first < all; first += kBatch) {
      // The operator takes matrices in C order, which these are the transposes of.
      const Index count = std::min(kBatch, all - first);
      Matrix block = Matrix::Identity(all, all).middleRows(first, count);
      Matrix image(count, A.rows());
      A.multiply(Direction::Forward, block.data(), image.data(), count);
      if (intercept) image.colwise() += block.col(p);
      if (centers && weights.sum() > 0) image.colwise() -= Vector(image * weights / weights.sum());
      image *= weights.asDiagonal();
      A.multiply(Direction::Transposed, image.data(), block.data(), count);
      if (intercept) block.col(p) = image.rowwise().sum();
      for (Index c = 0; c < width; ++c)
        sum(Eigen::seqN(first * width + c, count, width), Eigen::seqN(c, all, width)) += block;
    }
  }

  static constexpr int kPowerRounds = 12;

  Index size_;
  bool is_dense_;
  const Term* primal_;
  /// Matrices, or diagonals in one column.
  std::vector<Matrix> parts_;
  Matrix sum_;
  Vector steps_;
  linalg::Cholesky<double> factor_;
};

}  // namespace proxbase::solvers
