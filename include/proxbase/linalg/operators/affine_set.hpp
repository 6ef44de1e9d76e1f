#pragma once

#include "proxbase/algorithms/reductions.hpp"
#include "proxbase/core/array/made_once.hpp"
#include "proxbase/linalg/operators/diagonalized.hpp"
#include "proxbase/linalg/partial/largest_eigenvalue.hpp"
#include "proxbase/linalg/sparse/sparse_system.hpp"

namespace proxbase {

inline double length_of(std::span<const double> values) {
  const Layout layout{{std::ssize(values)}};
  return norm_l2<double>({values.data(), layout});
}

/// Throws unless A Aᵀ is mu times the identity, as far as one random vector shows.
/// Returns the relative error, which may be that of single precision.
PROXBASE_NOINLINE inline double check_tight_frame(std::string_view who, const LinearOperator& A,
                                                  double mu) {
  constexpr double kTolerance = 1e-6;
  kPositive.check(who, "mu", mu);
  const Eigen::VectorXd probe = probe_vector(A.rows());
  Eigen::VectorXd lifted(A.cols());
  Eigen::VectorXd image(A.rows());
  A.multiply(Direction::Transposed, probe.data(), lifted.data());
  A.multiply(Direction::Forward, lifted.data(), image.data());
  const double error = (image / mu - probe).norm();
  if (!(error <= kTolerance))
    fail(who, "with mu, A Aᵀ must be ", mu, " times the identity, but is off by a relative ",
         error);
  return error;
}

/// The solutions of A x = b, with each equation scaled to unit length.
///
/// A projection uses an orthonormal basis of the rows, which is accurate to ε·cond(A) and takes any
/// rank. But that basis is dense, so a tight frame uses A itself, and so does a sparse matrix that
/// is conditioned well enough for the normal equations and their refinement.
class AffineSet {
 public:
  PROXBASE_NOINLINE AffineSet(std::string_view who, LinearOperator A, std::vector<double> b,
                              std::optional<double> mu)
      : A_(std::move(A)) {
    auto system = std::make_shared<System>(System{.who = std::string(who), .b = std::move(b)});
    system_ = system;
    if (mu) {
      system->refinements =
          check_tight_frame(who, A_, *mu) > kRefineAbove * kEpsilon<double> ? 1 : 0;
      system->row_scales.assign(A_.rows(), 1 / std::sqrt(*mu));
    } else {
      system->row_scales = inverse_row_lengths();
      system->by_basis = !A_.is_sparse() || !factor_gram_matrix(*system);
    }
    if (system->by_basis) static_cast<void>(row_space());  // throws now if the set is empty
  }

  [[nodiscard]] const LinearOperator& A() const { return A_; }

  /// The set as values ∘ (basis x) = targets, with orthonormal rows in the basis.
  [[nodiscard]] const Diagonalized& row_space() const {
    return row_space_.get([&] { return decompose(); });
  }

  /// The length of A x − b, relative to that of the longest image of a unit vector.
  [[nodiscard]] PROXBASE_NOINLINE double residual_length(Factor x) const {
    if (system_->by_basis)
      return row_space().rank() == 0
                 ? 0
                 : length_of(stepper_.residual(row_space(), x)) / row_space().values[0];
    return length_of(scaled_residual(x.values)) / system_->norm;
  }

  /// Writes the point of the set that is nearest to x. `out` must not overlap x. A `pull` of 0
  /// leaves b out, which gives the derivative of the projection along x.
  PROXBASE_NOINLINE void project(Factor x, double* out, double pull = 1) const {
    const auto n = static_cast<std::size_t>(A_.cols());
    auto* const start = start_.take<double>(A_.cols());
    double from = length_of({x.values, n});
    if (!std::isfinite(from)) return void(std::fill_n(out, n, kNaN));
    // A set of one point is reached from zero, so that the rounding of x does not enter.
    const bool is_point = (system_->by_basis ? row_space().rank() : A_.rows()) == A_.cols();
    if (is_point) from = 0;
    move_onto(is_point ? Factor(zeros(start_, A_.cols())) : x, out, pull);
    // The error of a pass is relative to its starting point, so a far start needs another pass.
    constexpr double kFarRatio = 64;
    for (int pass = 0;; ++pass) {
      const double reached = length_of({out, n});
      const bool started_far = kFarRatio * reached < from && reached > 0;
      if (pass >= system_->refinements && !started_far) break;
      from = reached;
      std::copy_n(out, n, start);
      move_onto(x.with(start), out, pull);
    }
  }

 private:
  /// The error, in units of ε, above which a pass over the normal equations is repeated.
  static constexpr double kRefineAbove = 64;
  /// The condition number of A Aᵀ up to which one repetition suffices. Beyond it, a small matrix
  /// uses the basis.
  static constexpr double kRefinedOnce = 1e8;

  /// The data that never changes, which copies of the set share.
  struct System {
    std::string who;
    std::vector<double> b;
    std::vector<double> row_scales = {};
    std::optional<linalg::Elimination> gram = {};
    linalg::SparseCholesky factor = {};
    double norm = 1;
    bool by_basis = false;
    int refinements = 0;
  };

  [[nodiscard]] std::vector<double> inverse_row_lengths() const {
    std::vector<double> largest(A_.rows());
    std::vector<double> scales(A_.rows());
    A_.for_each_entry(
        [&](Index i, Index, double value) { largest[i] = max(largest[i], abs(value)); });
    A_.for_each_entry([&](Index i, Index, double value) {
      if (value != 0) scales[i] += (value / largest[i]) * (value / largest[i]);
    });
    for (Index i = 0; i < A_.rows(); ++i)
      scales[i] = largest[i] > 0 ? 1 / largest[i] / std::sqrt(scales[i]) : 0;
    return scales;
  }

  /// Factors A Aᵀ. Returns whether it is conditioned well enough for the normal equations.
  bool factor_gram_matrix(System& system) const {
    const Index m = A_.rows();
    if (m == 0 || m > A_.cols()) return false;
    linalg::Elimination gram(gram_matrix(sparse_matrix(A_.cols(), m, [&](EntryVisitor visit) {
      A_.for_each_entry(
          [&](Index i, Index j, double value) { visit(j, i, value * system.row_scales[i]); });
    })));
    linalg::SparseCholesky factor;
    if (!factor.compute(gram, 1, [](double /*diagonal*/) { return 0.0; })) return false;
    const double top = largest_eigenvalue(m, [&](const double* v, double* out) {
      Eigen::VectorXd::Map(out, m).noalias() = gram.matrix() * Eigen::VectorXd::Map(v, m);
    });
    const double condition = top * largest_eigenvalue(m, [&](const double* v, double* out) {
                               std::copy_n(v, m, out);
                               factor.solve(gram, out, 1, ordered_);
                             });
    if (!(condition <= (is_small(A_) ? kRefinedOnce : kWorstNormalEquations))) return false;
    system.gram = std::move(gram);
    system.factor = std::move(factor);
    system.norm = std::sqrt(top);
    system.refinements = condition > kRefineAbove ? refinements_for(condition) : 0;
    return true;
  }

  [[nodiscard]] Diagonalized decompose() const {
    const System& system = *system_;
    OwnedMatrix dense(A_.rows(), A_.cols());
    A_.for_each_entry(
        [&](Index i, Index j, double value) { dense(i, j) = value * system.row_scales[i]; });
    OwnedMatrix b(A_.rows(), 1);
    for (Index i = 0; i < A_.rows(); ++i) {
      if (system.row_scales[i] == 0 && system.b[i] != 0) refuse_as_empty();
      b(i, 0) = system.b[i] * system.row_scales[i];
    }
    const double length = length_of(b.entries);
    const double rounding =
        2 * A_.epsilon() +
        static_cast<double>(8 + std::max(A_.rows(), A_.cols())) * kEpsilon<double>;
    Diagonalized form = in_singular_vectors(dense.view(), b.view(), rounding);
    if (length_of(b.entries) > std::sqrt(A_.epsilon()) * length) refuse_as_empty();
    return form;
  }

  [[noreturn]] void refuse_as_empty() const {
    fail(system_->who, "b must be in the range of A, or the set is empty");
  }

  [[nodiscard]] std::span<double> scaled_residual(const double* x, double pull = 1) const {
    const std::span residual(residual_.take<double>(A_.rows()), system_->b.size());
    A_.multiply(Direction::Forward, x, residual.data());
    for (Index i = 0; i < A_.rows(); ++i)
      residual[i] = (pull * system_->b[i] - residual[i]) * system_->row_scales[i];
    return residual;
  }

  void move_onto(Factor x, double* out, double pull) const {
    if (system_->by_basis) return stepper_.prox(row_space(), x, kInfinity, out, pull);
    const std::span<double> multipliers = scaled_residual(x.values, pull);
    if (system_->gram) system_->factor.solve(*system_->gram, multipliers.data(), 1, ordered_);
    for (Index i = 0; i < A_.rows(); ++i) multipliers[i] *= system_->row_scales[i];
    A_.multiply(Direction::Transposed, multipliers.data(), out);
    linalg::axpy<double>(A_.cols(), 1, x.values, out);
  }

  LinearOperator A_;
  std::shared_ptr<const System> system_;
  MadeOnce<Diagonalized> row_space_;
  EigenStepper stepper_;
  Workspace residual_;
  Workspace start_;
  Workspace ordered_;
};

}  // namespace proxbase
