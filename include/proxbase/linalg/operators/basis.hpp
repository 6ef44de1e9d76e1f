#pragma once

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
  static Index whole_lines(Index count) { return (count + 7) / 8 * 8; }

  Basis(linalg::MatrixView<const double> vectors, const std::shared_ptr<Workspace>& memory)
      : LinearOperator(aligned_copy(vectors, memory)),
        vectors_(memory->take<double>(0)),
        spacing_(whole_lines(vectors.rows)) {}

  static std::shared_ptr<const MatrixStorage> aligned_copy(
      linalg::MatrixView<const double> vectors, const std::shared_ptr<Workspace>& memory) {
    const Index spacing = whole_lines(vectors.rows);
    double* const copy = zeros(*memory, spacing * whole_lines(vectors.cols));
    linalg::copy<double>({copy, vectors.rows, vectors.cols, spacing}, vectors);
    return std::make_shared<DenseStorage<double>>(
        Strided<const double>{copy, {vectors.cols, vectors.rows}, {spacing, 1}}, memory);
  }

  const double* vectors_;
  Index spacing_;
};

}  // namespace proxbase
