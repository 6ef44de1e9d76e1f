#pragma once

#include <functional>

#include "proxbase/linalg/operators/dense_storage.hpp"

namespace proxbase {

/// A matrix that is known only by its products, which stay on the calling thread.
class ImplicitStorage final : public MatrixStorage {
 public:
  /// Adds to `out` the product of the matrix, or its transpose, with the `width` columns of x. Both
  /// are in C order.
  using Product = std::function<void(Direction, const double* x, double* out, Index width)>;

  ImplicitStorage(Index rows, Index columns, Product product)
      : MatrixStorage({rows, columns, rows * columns, false, false, rows}),
        product_(std::move(product)) {}

  void add_product(Direction direction, const Submatrix& /*whole*/, Factor x,
                   double* out) const override {
    product_(direction, x.values, out, 1);
  }

  void add_products(Direction direction, Factor x, double* out, Index width,
                    const Workspace& /*workspace*/) const override {
    product_(direction, x.values, out, width);
  }

  void for_each_entry(Lines rows, EntryVisitor visit) const override {
    for (Index j = 0; j < profile().columns; ++j) {
      const std::vector<double> values = column(j);
      for (Index i = 0; i < rows.count; ++i) visit(rows[i], j, values[rows[i]]);
    }
  }

  [[nodiscard]] std::shared_ptr<const MatrixStorage> copy_columns(
      std::span<const Index> kept) const override {
    const Index rows = profile().rows;
    std::vector<double> values(rows * kept.size(), 1);
    for (Index j = 0; j < std::ssize(kept); ++j) {
      if (kept[j] < profile().columns) std::ranges::copy(column(kept[j]), values.data() + j * rows);
    }
    return DenseStorage<double>::holding(std::move(values), {{rows, std::ssize(kept)}, Order::F});
  }

 private:
  [[nodiscard]] std::vector<double> column(Index j) const {
    std::vector<double> unit(profile().columns);
    std::vector<double> values(profile().rows);
    unit[j] = 1;
    product_(Direction::Forward, unit.data(), values.data(), 1);
    return values;
  }

  Product product_;
};

}  // namespace proxbase
