#pragma once

#include <numbers>

#include "proxbase/linalg/dense/vectors.hpp"
#include "proxbase/linalg/operators/linear_operator.hpp"

namespace proxbase {

/// The forward differences along each axis of an array, which are 0 at the far border.
class DifferenceStorage final : public MatrixStorage {
 public:
  explicit DifferenceStorage(const Shape& shape)
      : MatrixStorage({shape.rank() * shape.size(), shape.size(), 2 * shape.size() * shape.rank(),
                       false, false, shape.rank() * shape.size()}),
        shape_(shape) {}

  [[nodiscard]] std::optional<ArrayMap> array_map() const override {
    ArrayMap map{shape_, {shape_.rank()}};
    for (const Index extent : shape_) {
      map.image.push_back(extent);
      // The largest eigenvalue of the Laplacian of a path.
      if (extent > 1) map.squared_norm += 2 + 2 * std::cos(std::numbers::pi / extent);
    }
    map.squared_norm *= 1 + 16 * kEpsilon<double>;
    return map;
  }

  void add_product(Direction direction, const Submatrix& /*whole*/, Factor x,
                   double* out) const override {
    add_products(direction, x, out, 1, {});
  }

  void add_products(Direction direction, Factor x, double* out, Index width,
                    const Workspace& /*workspace*/) const override {
    for_each_run([&](Index row, Index column, Index count, Index distance) {
      const Index n = count * width;
      const Index here = column * width;
      const Index next = (column + distance) * width;
      if (direction == Direction::Forward) {
        double* const to = out + row * width;
        for_each_pack<double>(n, [&](auto lanes) {
          lanes.store(to,
                      lanes.load(to) + (lanes.load(x.values + next) - lanes.load(x.values + here)));
        });
      } else {
        linalg::axpy<double>(n, -1, x.values + row * width, out + here);
        linalg::axpy<double>(n, 1, x.values + row * width, out + next);
      }
    });
  }

  void for_each_entry(Lines rows, EntryVisitor visit) const override {
    for_each_run([&](Index row, Index column, Index count, Index distance) {
      for (Index k = 0; k < count; ++k) {
        if (!rows.run_holds(row + k)) continue;
        visit(row + k, column + k, -1);
        visit(row + k, column + k + distance, 1);
      }
    });
  }

  [[nodiscard]] std::shared_ptr<const MatrixStorage> copy_columns(
      std::span<const Index> kept) const override {
    const Index size = shape_.size();
    SparseStorage<double, Index>::Builder copy;
    for (const Index j : kept) {
      for (Index i = 0; j == size && i < profile().rows; ++i) copy.add(i, 1);
      Index distance = size;
      for (int axis = 0; j < size && axis < shape_.rank(); ++axis) {
        distance /= shape_[axis];
        const Index index = j / distance % shape_[axis];
        if (index > 0) copy.add(axis * size + j - distance, 1);
        if (index + 1 < shape_[axis]) copy.add(axis * size + j, -1);
      }
      copy.end_line();
    }
    return std::move(copy).finish({{profile().rows, std::ssize(kept)}, Order::F});
  }

 private:
  /// Calls `visit(row, column, count, distance)` on each run of rows that are not zero. Row + k is
  /// entry column + k + distance less entry column + k.
  void for_each_run(FunctionRef<void(Index, Index, Index, Index)> visit) const {
    const Index size = shape_.size();
    Index block = size;
    for (int axis = 0; size > 0 && axis < shape_.rank(); ++axis) {
      const Index distance = block / shape_[axis];
      for (Index first = 0; first < size && distance < block; first += block)
        visit(axis * size + first, first, block - distance, distance);
      block = distance;
    }
  }

  Shape shape_;
};

/// The operator that maps an array of `shape` to its forward differences along each axis.
///
/// They have the shape (len(shape), *shape), and are 0 at the far border. No matrix is stored. In
/// Precompose, x keeps `shape`.
class Differences : public LinearOperator {
 public:
  explicit Differences(const Shape& shape)
      : LinearOperator(std::make_shared<DifferenceStorage>(checked(shape))) {}

 private:
  static Shape checked(const Shape& shape) {
    if (shape.rank() == 0 || shape.rank() == kMaxRank)
      fail("Differences", "shape must have from 1 to ", kMaxRank - 1, " axes, got ", shape);
    if (std::ranges::min(shape) < 0) fail("Differences", "shape must not be negative, got ", shape);
    if (shape.size() > std::numeric_limits<Index>::max() / (16 * Index{kMaxRank}))
      fail("Differences", "shape is too large for an array, got ", shape);
    return shape;
  }
};

}  // namespace proxbase
