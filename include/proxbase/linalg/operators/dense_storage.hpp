#pragma once

#include "proxbase/linalg/dense/products.hpp"
#include "proxbase/linalg/operators/line_products.hpp"

namespace proxbase {

/// A dense matrix of float or double with any strides.
template <Precision S>
class DenseStorage final : public MatrixStorage {
 public:
  DenseStorage(const Strided<const S>& array, Owner owner)
      : MatrixStorage(profile_of(array)),
        array_(array),
        by_rows_(lies_by_rows(array)),
        lines_ahead_(lines_in_cache(array.shape[by_rows_ ? 1 : 0])),
        owner_(std::move(owner)) {}

  /// A matrix that owns its values.
  static std::shared_ptr<const DenseStorage> holding(std::vector<S> values, const Layout& layout) {
    const auto owner = std::make_shared<const std::vector<S>>(std::move(values));
    return std::make_shared<DenseStorage>(Strided<const S>::contiguous(owner->data(), layout),
                                          owner);
  }

  [[nodiscard]] const Strided<const S>& array() const { return array_; }

  void add_product(Direction direction, const Submatrix& part, Factor x,
                   double* out) const override {
    const Walk walk = walk_of(part);
    const bool dots = takes_dots(direction);
    if (walk.along.listed || walk.step != 1) {
      const detail::DenseLines<S, double> lines{walk.data, walk.lines, walk.spacing,
                                                walk.along.count, 0};
      return lines.add_scattered(walk.along, walk.step, dots, x.values, out);
    }
    if constexpr (std::same_as<S, float>) {
      if (x.single)
        return dots ? add_single_dots(walk, x.values, out)
                    : add_single_combination(walk, x.values, out);
    }
    const auto lines = lines_of<double>(walk);
    dots ? lines.add_dots(x.values, out) : lines.add_combination(x.values, out);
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
    const Walk walk = walk_of(whole());
    if (walk.step != 1) return MatrixStorage::add_column_squares(weights, out);
    const auto lines = lines_of<double, true>(walk);
    by_rows_ ? lines.add_combination(weights, out) : lines.add_dots(weights, out);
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
  static constexpr Index kItem = sizeof(S);
  static constexpr Index kPageBytes = 4096;
  static constexpr Index kBlockBytes = 65'536;
  /// The pieces of lines in a product in single precision: long enough to stream.
  static constexpr Index kTile = 4 * kBlock;
  /// A matrix up to this size is likely to stay in the cache, where prefetching only costs time.
  static constexpr Index kLastCacheBytes = 12'000'000;

  /// A submatrix in memory order: `lines` are its rows or columns, `spacing` apart, and `along` are
  /// the entries of each, `step` apart.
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

  /// How many lines make a block that stays in the L1 or L2 cache.
  static Index lines_in_cache(Index length) {
    const Index bytes = std::max<Index>(length, 1) * kItem;
    return std::clamp<Index>(kBlockBytes / bytes / 8 * 8, std::same_as<S, float> ? 32 : 8, kBlock);
  }

  static Profile profile_of(const Strided<const S>& array) {
    const Index rows = array.shape[0];
    const Index columns = array.shape[1];
    // Pieces of columns must be long enough to stream, even if they then fit only the L3 cache.
    const Index piece = std::clamp<Index>(8 * kBlockBytes / (columns + 1) / kItem / 64 * 64,
                                          kPageBytes / kItem, kBlock);
    const Index cached = lies_by_rows(array) ? lines_in_cache(columns) : piece;
    return {rows, columns, rows * columns, true, true, cached, kEpsilon<S>, lies_by_rows(array)};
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

  template <class T, bool Squared = false>
  [[nodiscard]] detail::DenseLines<S, T, Squared> lines_of(const Walk& walk) const {
    // The processor follows lines that have pages of their own better without our help.
    const bool prefetches = profile().stored * kItem > kLastCacheBytes && !walk.lines.listed &&
                            2 * walk.spacing * kItem <= kPageBytes;
    return {walk.data + walk.along.first, walk.lines, walk.spacing, walk.along.count,
            prefetches ? lines_ahead_ * walk.spacing : 0};
  }

  // Single precision does twice the work in an instruction. Its sums stay accurate because they are
  // short: the results of tiles are added in double precision.
  void add_single_dots(Walk walk, const double* x, double* out) const {
    alignas(64) std::array<float, kTile> narrow;
    const Lines along = walk.along;
    for (Index done = 0; done < along.count; done += kTile) {
      walk.along = along.part(done, std::min(kTile, along.count - done));
      narrow_down(walk.along.count, x + done, narrow.data());
      lines_of<float>(walk).add_dots(narrow.data(), out);
    }
  }

  void add_single_combination(Walk walk, const double* x, double* out) const {
    constexpr Index kLines = 256;
    alignas(64) std::array<float, kTile> sums;
    const Lines lines = walk.lines;
    const Lines along = walk.along;
    for (Index line = 0; line < lines.count; line += kLines) {
      walk.lines = lines.part(line, std::min(kLines, lines.count - line));
      for (Index done = 0; done < along.count; done += kTile) {
        walk.along = along.part(done, std::min(kTile, along.count - done));
        std::fill_n(sums.data(), walk.along.count, 0);
        lines_of<float>(walk).add_combination(x + line, sums.data());
        for_each_pack<double>(walk.along.count, [&](auto lanes) {
          lanes.store(out + done, lanes.load(out + done) + load_widened(lanes, sums.data()));
        });
      }
    }
  }

  Strided<const S> array_;
  bool by_rows_;
  Index lines_ahead_;
  Owner owner_;
};

}  // namespace proxbase
