#pragma once

#include "proxbase/linalg/dense/svd.hpp"
#include "proxbase/linalg/operators/basis.hpp"

namespace proxbase {

/// A convex quadratic in its eigenvectors: Σ values[i] cᵢ² / 2 − targets[i] cᵢ at c = V x, where
/// the rows of V are orthonormal. With a width above 1, x and the targets have that many columns.
struct Diagonalized {
  Basis basis;
  std::vector<double> values;
  std::vector<double> targets;
  Index width = 1;
  /// The passes of iterative refinement in a prox, for badly scaled columns. See graded.hpp.
  int refinements = 0;

  [[nodiscard]] Index rank() const { return basis.rows(); }
};

/// Computes the prox of a Diagonalized quadratic. It owns the workspaces, so that many steppers can
/// share one quadratic.
class EigenStepper {
 public:
  /// out = x + Vᵀ (targets − values ∘ V x) / (values + 1/γ), which is accurate for any γ. An
  /// infinite γ gives the nearest minimizer. A `target_weight` of 0 leaves the targets out, which
  /// gives the derivative of the prox along x. A `single` x may meet V in single precision.
  PROXBASE_NOINLINE void prox(const Diagonalized& form, Factor x, double gamma, double* out,
                              double target_weight = 1) const {
    if (form.refinements > 0) return refined_prox(form, x.values, gamma, out, target_weight);
    const LinearOperator& basis = basis_of(form, x.single);
    const Index width = form.width;
    const double* const values = form.values.data();
    const double* const targets = form.targets.data();
    const auto move = [damping = 1 / gamma, target_weight](auto c, auto value, auto target) {
      return (target * target_weight - value * c) / (value + damping);
    };
    auto* const image = image_.take<double>(form.rank() * width);
    if (width == 1 && form.basis.is_small() && basis.epsilon() == kEpsilon<double>) {
      std::fill_n(out, basis.cols(), 0);
      form.basis.add_round_trip(x.values, out, [=](auto lanes, auto c) {
        return move(c, lanes.load(values), lanes.load(targets));
      });
    } else if (width == 1) {
      const auto visit = [&](Index first, Index count, double* c) {
        for_each_pack<double>(count, [&](auto lanes) {
          lanes.store(c,
                      move(lanes.load(c), lanes.load(values + first), lanes.load(targets + first)));
        });
        return 0.0;
      };
      basis.round_trip(x, image, visit, out);
    } else {
      basis.multiply(Direction::Forward, x, image, width);
      for (Index i = 0; i < form.rank(); ++i) {
        for (Index e = i * width; e < (i + 1) * width; ++e)
          image[e] = move(image[e], values[i], targets[e]);
      }
      basis.multiply(Direction::Transposed, x.with(image), out, width);
    }
    linalg::axpy<double>(basis.cols() * width, 1, x.values, out);
  }

  /// targets − values ∘ V x for a vector x. The result is valid until the next call.
  [[nodiscard]] std::span<const double> residual(const Diagonalized& form, Factor x) const {
    auto* const image = image_.take<double>(form.rank());
    basis_of(form, x.single).multiply(Direction::Forward, x, image);
    for (Index i = 0; i < form.rank(); ++i) image[i] = form.targets[i] - form.values[i] * image[i];
    return {image, form.values.size()};
  }

 private:
  /// Adding a move to x leaves the rounding of x in each entry, which for a column of large scale
  /// may be more than the entry itself. So the coordinates V z are computed first, without a
  /// difference, and each pass brings z nearer to them.
  void refined_prox(const Diagonalized& form, const double* x, double gamma, double* out,
                    double target_weight) const {
    const LinearOperator& basis = basis_of(form);
    const Index count = form.rank() * form.width;
    const Index size = basis.cols() * form.width;
    auto* const wanted = image_.take<double>(2 * count + size);
    double* const missing = wanted + count;
    double* const move = missing + count;
    basis.multiply(Direction::Forward, x, missing, form.width);
    for (Index e = 0; e < count; ++e) {
      wanted[e] = (form.targets[e] * target_weight + missing[e] / gamma) /
                  (form.values[e / form.width] + 1 / gamma);
    }
    std::copy_n(x, size, out);
    for (int pass = 0; pass <= form.refinements; ++pass) {
      if (pass > 0) basis.multiply(Direction::Forward, out, missing, form.width);
      for (Index e = 0; e < count; ++e) missing[e] = wanted[e] - missing[e];
      basis.multiply(Direction::Transposed, missing, move, form.width);
      linalg::axpy<double>(size, 1, move, out);
    }
  }

  /// Returns this stepper's copy of the basis, which shares the entries but not the workspaces.
  const LinearOperator& basis_of(const Diagonalized& form, bool single = false) const {
    const bool rounds = single && form.basis.gains_by_rounding();
    std::optional<LinearOperator>& own = rounds ? *rounded_ : *basis_;
    if (!own) own = rounds ? form.basis.rounded() : form.basis;
    return *own;
  }

  Cold<std::optional<LinearOperator>> basis_;
  Cold<std::optional<LinearOperator>> rounded_;
  Workspace image_;
};

/// A column-major matrix that owns its entries, which start as zeros.
struct OwnedMatrix {
  OwnedMatrix(Index rows, Index cols) : rows(rows), cols(cols), entries(rows * cols) {}

  [[nodiscard]] linalg::MatrixView<double> view() { return {entries.data(), rows, cols}; }
  [[nodiscard]] Eigen::Map<Eigen::MatrixXd> map() { return {entries.data(), rows, cols}; }
  double& operator()(Index i, Index j) { return entries[i + j * rows]; }

  Index rows;
  Index cols;
  std::vector<double> entries;
};

/// The system A x = b, for each column of b, in the singular vectors of A: diag(values) V x =
/// targets. Singular values up to `negligible` times the largest are left out, and b keeps only the
/// part that no x can meet.
PROXBASE_NOINLINE inline Diagonalized in_singular_vectors(linalg::MatrixView<double> A,
                                                          linalg::MatrixView<double> b,
                                                          double negligible) {
  linalg::SVD<double> svd;
  std::vector<double> values;
  if (A.rows > 0 && A.cols > 0) {
    const std::span<const double> all = svd.compute(A);
    std::ranges::copy_if(all, std::back_inserter(values),
                         [&](double s) { return s > negligible * all[0]; });
  }
  const Index rank = std::ssize(values);
  OwnedMatrix V(A.cols, rank);
  OwnedMatrix targets(b.cols, rank);
  if (rank > 0) {
    const linalg::MatrixView<double> U = A.columns(0, rank);
    svd.write_u(U);
    svd.write_v(V.view());
    linalg::multiply<double>(targets.view(), linalg::transposed(b), U);
    linalg::multiply<double>(b, U, linalg::transposed(targets.view()), -1, 1);
  }
  return {Basis(V.view()), std::move(values), std::move(targets.entries), b.cols};
}

}  // namespace proxbase
