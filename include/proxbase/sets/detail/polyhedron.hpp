#pragma once

#include "proxbase/algorithms/reductions.hpp"
#include "proxbase/linalg/operators/linear_operator.hpp"

namespace proxbase::detail {

/// The inequalities lower ≤ A x ≤ upper, each divided by the length of its row, so that by how much
/// a point breaks one is a distance.
class Polyhedron {
 public:
  /// One side of a row, as ⟨normal, x⟩ ≤ bound. The normal is `sign` times the row of length 1.
  struct Face {
    Index row;
    double sign;
    double bound;
  };

  Polyhedron(std::string_view who, LinearOperator A, std::vector<double> lower,
             std::vector<double> upper)
      : A_(std::move(A)) {
    Rows rows{inverse_lengths(A_), std::move(lower), std::move(upper)};
    for (Index i = 0; i < A_.rows(); ++i) {
      const bool is_zero = rows.scales[i] == 0;
      if (rows.lower[i] > rows.upper[i] || (is_zero && (rows.lower[i] > 0 || rows.upper[i] < 0))) {
        fail(who, "the set is empty: row ", i, " of A x cannot lie between ", rows.lower[i],
             " and ", rows.upper[i]);
      }
      holds_origin_ &= rows.lower[i] <= 0 && rows.upper[i] >= 0;
      rows.lower[i] = is_zero ? -kInfinity : rows.lower[i] * rows.scales[i];
      rows.upper[i] = is_zero ? kInfinity : rows.upper[i] * rows.scales[i];
    }
    rows_ = std::make_shared<const Rows>(std::move(rows));
  }

  [[nodiscard]] const LinearOperator& A() const { return A_; }
  [[nodiscard]] Index rows() const { return A_.rows(); }
  [[nodiscard]] Index dimension() const { return A_.cols(); }
  [[nodiscard]] bool holds_origin() const { return holds_origin_; }
  [[nodiscard]] bool is_equality(Index i) const { return rows_->lower[i] == rows_->upper[i]; }

  [[nodiscard]] Face face(Index i, bool is_upper) const {
    return is_upper ? Face{i, 1, rows_->upper[i]} : Face{i, -1, -rows_->lower[i]};
  }

  void write_normal(const Face& face, double* out) const {
    const double factor = face.sign * rows_->scales[face.row];
    if (!A_.is_sparse()) {
      return A_.storage().for_each_entry(
          {face.row, 1}, [&](Index /*i*/, Index j, double value) { out[j] = factor * value; });
    }
    double* const unit = zeros(image_, rows());
    unit[face.row] = factor;
    A_.multiply(Direction::Transposed, unit, out);
  }

  /// The face that x lies farthest beyond, and how far; of equal ones the first. `handicaps`, if
  /// not null, are added to the distances. Nothing if x lies strictly inside all.
  [[nodiscard]] std::optional<std::pair<Face, double>> most_violated(
      const double* x, const double* handicaps = nullptr) const {
    auto* const image = image_.take<double>(2 * rows());
    double* const excesses = image + rows();
    A_.multiply(Direction::Forward, x, image);
    for_each_pack<double>(rows(), [&](auto lanes) {
      const auto at = lanes.load(image) * lanes.load(rows_->scales.data());
      const auto excess =
          max(at - lanes.load(rows_->upper.data()), lanes.load(rows_->lower.data()) - at);
      lanes.store(excesses, handicaps ? excess + lanes.load(handicaps) : excess);
    });
    const double worst = largest(excesses, rows(), Signed());
    if (!(worst > 0)) return std::nullopt;
    const Index i = std::find(excesses, excesses + rows(), worst) - excesses;
    const double at = image[i] * rows_->scales[i];
    return std::pair(face(i, at - rows_->upper[i] > rows_->lower[i] - at), worst);
  }

  /// How far x lies beyond a face at most, or 0.
  [[nodiscard]] double excess(const double* x) const {
    const auto worst = most_violated(x);
    return worst ? worst->second : 0;
  }

 private:
  struct Rows {
    std::vector<double> scales;
    std::vector<double> lower;
    std::vector<double> upper;
  };

  /// Each row is first divided by its largest entry, so that no square overflows or underflows.
  static std::vector<double> inverse_lengths(const LinearOperator& A) {
    std::vector<double> tops(A.rows());
    std::vector<double> sums(A.rows());
    A.for_each_entry([&](Index i, Index /*j*/, double a) { tops[i] = max(tops[i], abs(a)); });
    A.for_each_entry([&](Index i, Index /*j*/, double a) {
      if (a != 0) sums[i] += (a / tops[i]) * (a / tops[i]);
    });
    for (Index i = 0; i < A.rows(); ++i)
      sums[i] = std::isnormal(tops[i]) ? 1 / tops[i] / std::sqrt(sums[i]) : 0;
    return sums;
  }

  LinearOperator A_;
  std::shared_ptr<const Rows> rows_;
  bool holds_origin_ = true;
  Workspace image_;
};

}  // namespace proxbase::detail
