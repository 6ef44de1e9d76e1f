#pragma once

#include "proxbase/core/array/made_once.hpp"
#include "proxbase/linalg/operators/linear_operator.hpp"

namespace proxbase {

/// The operator V whose rows are a copy of some vectors. Each row starts on a cache line, and their
/// number is padded with rows of zeros to a whole SIMD pack.
class Basis : public LinearOperator {
 public:
  explicit Basis(linalg::MatrixView<const double> vectors)
      : Basis(vectors, std::make_shared<Workspace>()) {}

  /// Whether V stays in the cache, and is too small to divide among threads.
  [[nodiscard]] bool is_small() const { return static_cast<double>(stored()) < kParallelWork; }

  /// Whether V is large enough to be read faster in single precision.
  [[nodiscard]] bool gains_by_rounding() const { return stored() > 32 * kBlock; }

  /// V in single precision. Since its rows are orthonormal, that changes a product by as little as
  /// rounding the other factor does.
  [[nodiscard]] const LinearOperator& rounded() const {
    return rounded_.get([&] {
      return LinearOperator(
          aligned_copy<float>({vectors_, cols(), rows(), spacing_}, std::make_shared<Workspace>()));
    });
  }

  /// out += Vᵀ move(lanes, V x), where `move` takes a pack of the coordinates. One loop reads a
  /// pack of rows for the first product and the pack before it, still in the L1 cache, for the
  /// second. See the benchmark row "Round trip through a basis".
  template <class Move>
  PROXBASE_KERNEL void add_round_trip(const double* x, double* out, Move move) const {
    using V = Pack<double>;
    const auto [rank, length, spacing] = std::tuple(rows(), cols(), spacing_);
    std::array<double, V::width> moves{};
    const double* behind = vectors_;
    for (Index first = 0; first < rank + V::width && rank > 0; first += V::width) {
      const double* const ahead = first < rank ? vectors_ + first * spacing : behind;
      std::array<V, V::width> sums;
      std::array<V, V::width> factors;
      PROXBASE_UNROLL
      for (Index l = 0; l < V::width; ++l) {
        sums[l] = 0;
        factors[l] = moves[l];
      }
      for_each_pack<double>(length, [&](auto lanes) {
        const V point = lanes.load(x);
        V change = 0;
        PROXBASE_UNROLL
        for (Index l = 0; l < V::width; ++l) {
          sums[l] = multiply_add(lanes.load(ahead + l * spacing), point, sums[l]);
          change = multiply_add(lanes.load(behind + l * spacing), factors[l], change);
        }
        lanes.store(out, lanes.load(out) + change);
      });
      if (first >= rank) return;
      const PartialLanes<double> lanes{first, std::min(V::width, rank - first)};
      const V coordinates = lane_sums<double>([&](Index l) { return sums[l]; }, 0);
      lanes
          .keep(lanes.size == V::width ? move(FullLanes<double>{first}, coordinates)
                                       : move(lanes, coordinates))
          .store(moves.data());
      behind = ahead;
    }
  }

 private:
  template <class S>
  static Index whole_lines(Index count) {
    constexpr Index per_line = kCacheLine / sizeof(S);
    return (count + per_line - 1) / per_line * per_line;
  }

  Basis(linalg::MatrixView<const double> vectors, const std::shared_ptr<Workspace>& memory)
      : LinearOperator(aligned_copy<double>(vectors, memory)),
        vectors_(memory->take<double>(0)),
        spacing_(whole_lines<double>(vectors.rows)) {}

  template <class S>
  static std::shared_ptr<const MatrixStorage> aligned_copy(
      linalg::MatrixView<const double> vectors, const std::shared_ptr<Workspace>& memory) {
    const Index spacing = whole_lines<S>(vectors.rows);
    const Index size = spacing * whole_lines<double>(vectors.cols);
    S* const copy = memory->take<S>(size);
    std::fill_n(copy, size, 0);
    for (Index j = 0; j < vectors.cols; ++j)
      std::copy_n(vectors.column(j), vectors.rows, copy + j * spacing);
    return std::make_shared<DenseStorage<S>>(
        Strided<const S>{copy, {vectors.cols, vectors.rows}, {spacing, 1}}, memory);
  }

  const double* vectors_;
  Index spacing_;
  MadeOnce<LinearOperator> rounded_;
};

}  // namespace proxbase
