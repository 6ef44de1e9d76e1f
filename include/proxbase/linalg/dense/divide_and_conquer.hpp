#pragma once

#include <numeric>

#include "proxbase/linalg/dense/implicit_qr.hpp"
#include "proxbase/linalg/dense/thin_product.hpp"
#include "proxbase/simd/math.hpp"

namespace proxbase::linalg {

/// The singular value decomposition of an upper bidiagonal matrix by divide and conquer (Gu and
/// Eisenstat), for builds without LAPACK. Eigen has it only inside BDCSVD, which starts from a
/// dense matrix and takes half a minute to compile. See the benchmark rows "Singular vectors".
class DivideAndConquer {
  using Vectors = MatrixView<double>;

 public:
  void reserve(Index n) {
    arena_.lay_out([&] {
      for (double** array : {&z_, &poles_, &weights_, &exact_})
        *array = arena_.array<double>(n + 1);
      for (Index** array : {&kept_, &used_}) *array = arena_.array<Index>(n);
      for (auto* each : {&left_, &right_, &factors_})
        *each = arena_.matrix<double>(n + Pack<double>::width, n);
      for (auto* each : {&panel_, &product_}) *each = arena_.matrix<double>(n / 2 + 1, n);
    });
  }

  /// As `implicit_qr::diagonalize_bidiagonal`, for u and v that start as the identity.
  void diagonalize(Index n, double* d, const double* e, Vectors u, Vectors v) {
    solve(d, e, u.block(0, 0, n, n), v.block(0, 0, n, n));
    implicit_qr::detail::sort_descending(n, d, u, v);
  }

 private:
  using Rotation = implicit_qr::detail::Rotation;

  /// Leaves the values unsorted. The matrix may have one more column than rows, and then the last
  /// column of v spans its null space.
  void solve(double* d, const double* e, Vectors u, Vectors v) {
    const Index n = u.rows;
    if (n == 0) return;
    const Index k = n / 2;
    const Index next = k + 1;
    solve(d, e, u.block(0, 0, k, k), v.block(0, 0, next, next));
    solve(d + next, e + next, u.block(next, next, n - next, n - next),
          v.block(next, next, v.rows - next, v.rows - next));

    // In the vectors of the two halves the matrix is diagonal, except for its row k, which is z.
    const double alpha = std::exchange(d[k], 0);
    const double beta = next < v.rows ? e[k] : 0;
    const double norm = std::max({abs(alpha), abs(beta), *std::max_element(d, d + n)});
    if (norm == 0) return;
    for (Index j = 0; j < v.cols; ++j)
      z_[j] = j <= k ? alpha / norm * v(k, j) : beta / norm * v(next, j);
    if (v.cols > n) eliminate(n, k, {v});
    const Index count = deflate(d, norm, u, v);
    for (Index j = 0; j < count; ++j) d[kept_[j]] = norm * std::sqrt(find_root(j, count));
    write_vectors(count);
    for (const auto& [vectors, by] : {std::pair(u, left_), std::pair(v, right_)}) {
      combine(vectors.block(0, 0, next, n), by, count);
      combine(vectors.block(next, 0, vectors.rows - next, n), by, count);
    }
  }

  /// Rotates entry j of z into entry `into`.
  void eliminate(Index j, Index into, std::initializer_list<Vectors> sides) {
    const Rotation rotation(z_[into], z_[j]);
    z_[into] = rotation.length;
    for (const Vectors& side : sides) {
      for (Index i = 0; i < side.rows; ++i) rotation.apply(side(i, into), side(i, j));
    }
  }

  /// A value is final if its entry of z is negligible, which a rotation achieves for one of any two
  /// that are close. Lists the other values as ascending poles, from 0, and returns their number.
  Index deflate(const double* d, double norm, Vectors u, Vectors v) {
    constexpr double kNegligible = 2 * kEpsilon<double>;
    const Index k = u.rows / 2;
    Index candidates = 0;
    for (Index j = 0; j < u.rows; ++j) {
      if (j != k && abs(z_[j]) > kNegligible) used_[candidates++] = j;
    }
    std::sort(used_, used_ + candidates, [d](Index i, Index j) { return d[i] < d[j]; });
    kept_[0] = k;
    poles_[0] = 0;
    Index last = 0;
    for (const Index j : std::span(used_, candidates)) {
      const double pole = max(d[j] / norm, kNegligible);
      if (last > 0 && pole - poles_[last] <= kNegligible) eliminate(kept_[last--], j, {u, v});
      kept_[++last] = j;
      poles_[last] = pole;
    }
    if (abs(z_[k]) < kNegligible) z_[k] = kNegligible;
    for (Index j = 0; j <= last; ++j) weights_[j] = z_[kept_[j]] * z_[kept_[j]];
    return last + 1;
  }

  /// The sum of weights / gaps over some poles and its derivative, at σ² = origin² + x. The gaps,
  /// poles² − σ², are written too.
  PROXBASE_KERNEL std::pair<double, double> secular_sum(Index first, Index end, double origin,
                                                        double x, double* gaps) const {
    Pack<double> sum = 0;
    Pack<double> slope = 0;
    for_each_pack<double>(first, end, [&, poles = poles_, weights = weights_](auto lanes) {
      const auto gap = (lanes.load(poles) - origin) * (lanes.load(poles) + origin) - x;
      const auto inverse = 1 / gap;
      gap.store(gaps + lanes.at);
      sum = multiply_add(lanes.load(weights), inverse, sum);
      slope = multiply_add(lanes.load(weights) * inverse, inverse, slope);
    });
    return {sum.sum(), slope.sum()};
  }

  /// The root σ² of 1 + Σ weights / (poles² − σ²) that follows pole j. Its gaps go to column j of
  /// `right_`. They are accurate because the root is measured from the nearer pole.
  double find_root(Index j, Index count) {
    const bool is_last = j + 1 == count;
    double origin = poles_[j];
    // Where the other pole is, or a bound on the last root.
    double other = is_last ? 2 * std::accumulate(weights_, weights_ + count, 0.0)
                           : (poles_[j + 1] - origin) * (poles_[j + 1] + origin);
    auto [low, x, high] = std::array{0.0, other / 2, other};
    double* const gaps = right_.column(j);
    for (bool is_first = true;; is_first = false) {
      const auto [below, below_slope] = secular_sum(0, j + 1, origin, x, gaps);
      const auto [above, above_slope] = secular_sum(j + 1, count, origin, x, gaps);
      const double excess = 1 + below + above;
      if (!(abs(excess) > kEpsilon<double> * (1 - below + above))) break;
      if (is_first && !is_last && excess < 0)
        std::tie(origin, other, x, high) = std::tuple(poles_[j + 1], -other, -x, 0.0);
      (excess < 0 ? low : high) = x;
      // Each sum is modelled by a constant and its nearest pole, which gives a quadratic for x.
      const auto [near_slope, far_slope] =
          other > 0 ? std::pair(below_slope, above_slope) : std::pair(above_slope, below_slope);
      const double c = excess + x * near_slope - (other - x) * far_slope;
      const double near_weight = x * x * near_slope;
      const double b = c * other + near_weight + (other - x) * (other - x) * far_slope;
      const double root = std::sqrt(abs(b * b - 4 * c * near_weight * other));
      double next = b > 0 ? 2 * near_weight * other / (b + root) : (b - root) / (2 * c);
      if (!is_first && abs(next - x) <= kEpsilon<double> * abs(x)) break;
      if (!(low < next && next < high)) next = (low + high) / 2;
      if (!(low < next && next < high)) break;
      x = next;
    }
    return origin * origin + x;
  }

  /// Turns the gaps into singular vectors. They are those of the z for which the computed roots are
  /// exact (Löwner), so they are orthogonal however close the roots are.
  PROXBASE_KERNEL void write_vectors(Index count) {
    for_each_pack<double>(count, [&](auto lanes) {
      const auto pole = lanes.load(poles_);
      const auto place = Pack<double>::counting_from(static_cast<double>(lanes.at));
      auto square = lanes.load(right_.column(count - 1));
      for (Index j = 0; j + 1 < count; ++j) {
        const auto other = select(place > static_cast<double>(j), poles_[j], poles_[j + 1]);
        square = square * (lanes.load(right_.column(j)) / ((pole - other) * (pole + other)));
      }
      lanes.store(exact_, sqrt(abs(square)));
    });
    for (Index i = 0; i < count; ++i) exact_[i] = std::copysign(exact_[i], z_[kept_[i]]);
    for (Index j = 0; j < count; ++j) {
      auto u = Eigen::VectorXd::Map(left_.column(j), count);
      auto v = Eigen::VectorXd::Map(right_.column(j), count);
      v = Eigen::VectorXd::Map(exact_, count).cwiseQuotient(v);
      u = Eigen::VectorXd::Map(poles_, count).cwiseProduct(v);
      u[0] = -1;
      u *= 1 / u.norm();
      v *= 1 / v.norm();
    }
  }

  /// Multiplies the kept columns of a half by `by`. About half of them are zero, and are skipped.
  void combine(Vectors half, Vectors by, Index count) {
    Index used = 0;
    for (Index j = 0; j < count; ++j) {
      const double* const column = half.column(kept_[j]);
      if (std::all_of(column, column + half.rows, [](double v) { return v == 0; })) continue;
      std::copy_n(column, half.rows, panel_.column(used));
      used_[used++] = j;
    }
    if (used == 0) return;
    for (Index j = 0; j < count; ++j) {
      for (Index i = 0; i < used; ++i) factors_(i, j) = by(used_[i], j);
    }
    // Eigen's product would allocate.
    thin::multiply<double>(product_.block(0, 0, half.rows, count),
                           panel_.block(0, 0, half.rows, used), factors_.block(0, 0, used, count),
                           1, 0);
    for (Index j = 0; j < count; ++j)
      std::copy_n(product_.column(j), half.rows, half.column(kept_[j]));
  }

  Arena arena_;
  double *z_ = nullptr, *poles_ = nullptr, *weights_ = nullptr, *exact_ = nullptr;
  /// The column of each pole, and scratch.
  Index *kept_ = nullptr, *used_ = nullptr;
  /// The singular vectors of one merge, and the operands of `combine`.
  Vectors left_, right_, factors_, panel_, product_;
};

}  // namespace proxbase::linalg
