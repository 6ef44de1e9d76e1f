#pragma once

#include "proxbase/linalg/matrix_storage.hpp"
#include "proxbase/linalg/products.hpp"
#include "proxbase/simd/widen.hpp"

namespace proxbase {

namespace detail {

/// N lines of a matrix whose entries lie side by side, from where a product starts to read them.
template <class S, std::size_t N>
struct LineBundle {
  std::array<const S*, N> starts;
  Index length;
  /// How far it is to the entries that are read next, which memory may deliver meanwhile.
  Index ahead;

  /// out[l] += ⟨line l, x⟩
  void add_dots(const double* x, double* out) const {
    [&]<std::size_t... L>(std::index_sequence<L...>) {
      std::array<Pack<double>, N> sums{(void(L), Pack<double>(0))...};
      for_each_pack<double>(length, [&](auto lanes) {
        const Pack<double> factor = lanes.load(x);
        ((sums[L] = multiply_add(load_widened(lanes, starts[L]), factor, sums[L])), ...);
      });
      ((out[L] += sums[L].sum()), ...);
    }(std::make_index_sequence<N>());
  }

  /// out += Σ x[l] · line l
  void add_combination(const double* x, double* out) const {
    [&]<std::size_t... L>(std::index_sequence<L...>) {
      const std::array<Pack<double>, N> factors{Pack<double>(x[L])...};
      for_each_pack<double>(length, [&](auto lanes) {
        (prefetch(starts[L] + lanes.at + ahead), ...);
        Pack<double> sum = 0;
        ((sum = multiply_add(load_widened(lanes, starts[L]), factors[L], sum)), ...);
        lanes.store(out, lanes.load(out) + sum);
      });
    }(std::make_index_sequence<N>());
  }
};

}  // namespace detail

/// A dense matrix of float or double with any strides.
template <Precision S>
class DenseStorage final : public MatrixStorage {
 public:
  DenseStorage(const Strided<const S>& array, Owner owner)
      : MatrixStorage(profile_of(array)),
        array_(array),
        by_rows_(lies_by_rows(array)),
        owner_(std::move(owner)) {}

  /// A matrix that owns its values.
  static std::shared_ptr<const DenseStorage> holding(std::vector<S> values, const Layout& layout) {
    const auto owner = std::make_shared<const std::vector<S>>(std::move(values));
    return std::make_shared<DenseStorage>(Strided<const S>::contiguous(owner->data(), layout),
                                          owner);
  }

  [[nodiscard]] const Strided<const S>& array() const { return array_; }

  void add_product(Direction direction, const Submatrix& part, const double* x,
                   double* out) const override {
    const Walk walk = walk_of(part);
    const bool dots = takes_dots(direction);
    if (walk.along.listed || walk.step != 1) {
      add_scattered(walk, dots, x, out);
    } else {
      add_bundled<8>(walk, 0, dots, x, out);
    }
  }

  void add_products(Direction direction, const double* x, double* out, Index width,
                    const Workspace& workspace) const override {
    // In column-major terms, x and out hold one row for each of their columns, and a tile of the
    // matrix one column for each of its lines.
    const Walk walk = walk_of(whole());
    const bool dots = takes_dots(direction);
    const auto add_tile = [&](Index line, Index along, linalg::MatrixView<const double> tile) {
      linalg::multiply<double>(
          {out + (dots ? line : along) * width, width, dots ? tile.cols : tile.rows},
          linalg::MatrixView<const double>{x + (dots ? along : line) * width, width,
                                           dots ? tile.rows : tile.cols},
          {tile, !dots}, 1, 1);
    };
    if constexpr (std::same_as<S, double>) {
      if (walk.step == 1 && walk.spacing >= walk.along.count) {
        return add_tile(0, 0, {walk.data, walk.along.count, walk.lines.count, walk.spacing});
      }
    }
    constexpr Index kSide = 256;
    auto* const copy = workspace.take<double>(kSide * kSide);
    for (Index line = 0; line < walk.lines.count; line += kSide) {
      for (Index along = 0; along < walk.along.count; along += kSide) {
        const Layout tile{
            {std::min(kSide, walk.lines.count - line), std::min(kSide, walk.along.count - along)}};
        const S* const corner = walk.data + line * walk.spacing + along * walk.step;
        gather(Strided<const S>{corner, tile.shape, {walk.spacing, walk.step}},
               View<double>(copy, tile));
        add_tile(line, along, {copy, tile.shape[1], tile.shape[0]});
      }
    }
  }

  void for_each_entry(Lines rows, EntryVisitor visit) const override {
    in_memory_order({rows.count, profile().columns},
                    [&](Index i, Index j) { visit(rows[i], j, at(rows[i], j)); });
  }

  void add_column_squares(const double* weights, double* out) const override {
    in_memory_order(array_.shape,
                    [&](Index i, Index j) { out[j] += weights[i] * at(i, j) * at(i, j); });
  }

  [[nodiscard]] std::shared_ptr<const MatrixStorage> copy_columns(
      std::span<const Index> kept) const override {
    const Layout layout{{profile().rows, std::ssize(kept)}, by_rows_ ? Order::C : Order::F};
    std::vector<S> values(layout.shape.size());
    S* next = values.data();
    in_memory_order(layout.shape, [&](Index i, Index j) {
      *next++ = kept[j] == profile().columns ? 1 : at(i, kept[j]);
    });
    return holding(std::move(values), layout);
  }

 private:
  /// A submatrix as memory has it: `lines` that are `spacing` apart, and their entries `along`.
  struct Walk {
    const S* data;
    Lines lines;
    Index spacing;
    Lines along;
    Index step;
  };

  static bool lies_by_rows(const Strided<const S>& array) {
    if (array.shape[0] == 1 || array.shape[1] == 1) return array.shape[0] == 1;
    return std::abs(array.strides[1]) <= std::abs(array.strides[0]);
  }

  [[nodiscard]] Walk walk_of(const Submatrix& part) const {
    const auto& strides = array_.strides;
    return by_rows_ ? Walk{array_.data, part.rows, strides[0], part.columns, strides[1]}
                    : Walk{array_.data, part.columns, strides[1], part.rows, strides[0]};
  }

  /// Whether a product is one inner product for each line, rather than a combination of the lines.
  [[nodiscard]] bool takes_dots(Direction direction) const {
    return by_rows_ == (direction == Direction::Forward);
  }

  static Profile profile_of(const Strided<const S>& array) {
    const Index rows = array.shape[0];
    const Index columns = array.shape[1];
    const Index row_bytes = std::max<Index>(columns, 1) * static_cast<Index>(sizeof(S));
    // Whole rows stay in the first-level cache. Pieces of columns must be long enough to stream,
    // so they can only stay in the last.
    const Index cached = lies_by_rows(array)
                             ? std::max<Index>(8, 16'384 / row_bytes / 8 * 8)
                             : std::max<Index>(512, 4'194'304 / row_bytes / 64 * 64);
    return {rows, columns, rows * columns, true, true, std::min(cached, kBlock), kEpsilon<S>};
  }

  [[nodiscard]] S at(Index i, Index j) const {
    return array_.data[i * array_.strides[0] + j * array_.strides[1]];
  }

  template <class Visit>
  void in_memory_order(const Shape& shape, Visit visit) const {
    if (by_rows_) {
      for (Index i = 0; i < shape[0]; ++i) {
        for (Index j = 0; j < shape[1]; ++j) visit(i, j);
      }
    } else {
      for (Index j = 0; j < shape[1]; ++j) {
        for (Index i = 0; i < shape[0]; ++i) visit(i, j);
      }
    }
  }

  /// Takes N lines at a time from line l on, so that they share the loads of the vector.
  template <std::size_t N>
  PROXBASE_KERNEL static void add_bundled(const Walk& walk, Index l, bool dots, const double* x,
                                          double* out) {
    constexpr auto size = static_cast<Index>(N);
    for (; l + size <= walk.lines.count; l += size) {
      detail::LineBundle<S, N> bundle{{}, walk.along.count, size * walk.spacing};
      for (Index i = 0; i < size; ++i) {
        bundle.starts[i] = walk.data + walk.lines[l + i] * walk.spacing + walk.along.first;
      }
      dots ? bundle.add_dots(x, out + l) : bundle.add_combination(x + l, out);
    }
    if constexpr (N > 1) add_bundled<N / 2>(walk, l, dots, x, out);
  }

  static void add_scattered(const Walk& walk, bool dots, const double* x, double* out) {
    const Lines along = walk.along;
    for (Index l = 0; l < walk.lines.count; ++l) {
      const S* const line = walk.data + walk.lines[l] * walk.spacing;
      if (dots) {
        double sum = 0;
        for (Index i = 0; i < along.count; ++i) sum += line[along[i] * walk.step] * x[i];
        out[l] += sum;
      } else {
        for (Index i = 0; i < along.count; ++i) out[i] += line[along[i] * walk.step] * x[l];
      }
    }
  }

  Strided<const S> array_;
  bool by_rows_;
  Owner owner_;
};

}  // namespace proxbase
