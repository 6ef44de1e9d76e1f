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
                                                walk.along.count};
      return lines.add_scattered(walk.along, walk.step, dots, x.values, out);
    }
    dots ? add<Product::Dots>(walk, {.x = x.values, .dots = out}, x.single)
         : add<Product::Combination>(walk, {.factors = x.values, .sums = out}, x.single);
  }

  void add_both_products(const Term& forward, const Term& transposed) const override {
    const Term& dotted = by_rows_ ? forward : transposed;
    const Term& combined = by_rows_ ? transposed : forward;
    Walk walk = walk_of(dotted.part);
    Walk other = walk_of(combined.part);
    // Many pieces of columns in two blocks are too short to stream side by side.
    const bool streams = walk.along.first == other.along.first || walk.lines.count < 16;
    if (walk.step != 1 || walk.along.count != other.along.count || !streams)
      return MatrixStorage::add_both_products(forward, transposed);
    const bool single = forward.x.single;
    const auto [dotted_lines, combined_lines] = std::pair(walk.lines, other.lines);
    const Index common = walk.lines.count = std::min(dotted_lines.count, combined_lines.count);
    const Index apart = (combined_lines.first - dotted_lines.first) * walk.spacing +
                        other.along.first - walk.along.first;
    add<Product::Both>(walk, {dotted.x.values, dotted.out, combined.x.values, combined.out, apart},
                       single);
    walk.lines = dotted_lines.part(common, dotted_lines.count - common);
    other.lines = combined_lines.part(common, combined_lines.count - common);
    add<Product::Dots>(walk, {.x = dotted.x.values, .dots = dotted.out + common}, single);
    add<Product::Combination>(other, {.factors = combined.x.values + common, .sums = combined.out},
                              single);
  }

  void add_products(Direction direction, Factor x, double* out, Index width,
                    const Workspace& workspace) const override {
    // In column-major terms, x and out hold one row for each of their columns, and a tile of the
    // matrix one column for each of its lines.
    const Walk walk = walk_of(whole());
    const bool dots = takes_dots(direction);
    const auto add_tile = [&]<class T>(linalg::MatrixInput<T> tile, const T* factors, T* sums) {
      const linalg::Operand<T> operand(tile, !dots);
      linalg::multiply<T>({sums, width, operand.cols()},
                          linalg::MatrixView<const T>{factors, width, operand.rows()}, operand, 1,
                          1);
    };
    const bool in_place = walk.step == 1 && walk.spacing >= walk.along.count;
    if constexpr (std::same_as<S, double>) {
      if (in_place)
        return add_tile({walk.data, walk.along.count, walk.lines.count, walk.spacing}, x.values,
                        out);
    }
    constexpr Index kSide = 256;
    for (Index line = 0; line < walk.lines.count; line += kSide) {
      for (Index along = 0; along < walk.along.count; along += kSide) {
        const Index lines = std::min(kSide, walk.lines.count - line);
        const Index length = std::min(kSide, walk.along.count - along);
        const S* const corner = walk.data + line * walk.spacing + along * walk.step;
        const double* const factors = x.values + (dots ? along : line) * width;
        double* const sums = out + (dots ? line : along) * width;
        if constexpr (std::same_as<S, float>) {
          if (in_place && x.single) {
            auto* const narrow = workspace.take<float>(2 * kSide * width);
            float* const terms = narrow + kSide * width;
            narrow_down((dots ? length : lines) * width, factors, narrow);
            std::fill_n(terms, (dots ? lines : length) * width, 0);
            add_tile({corner, length, lines, walk.spacing}, narrow, terms);
            add_widened((dots ? lines : length) * width, terms, sums);
            continue;
          }
        }
        auto* const copy = workspace.take<double>(kSide * kSide);
        const Layout tile{{lines, length}};
        gather(Strided<const S>{corner, tile.shape, {walk.spacing, walk.step}},
               View<double>(copy, tile));
        add_tile({copy, length, lines}, factors, sums);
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
  using Product = detail::LineProduct;

  static constexpr Index kItem = sizeof(S);
  /// Two blocks of rows fit the L2 cache.
  static constexpr Index kBlockBytes = 131'072;
  /// A piece of a column is long enough to stream, even if a block then fits only the L3 cache.
  static constexpr Index kPieceBytes = 8192;
  /// The pieces of lines in a product in single precision: long enough to stream.
  static constexpr Index kTile = 4 * kBlock;
  /// Shorter lines are read in their order, since a bundle of them is one stream already.
  static constexpr Index kInterleavedBytes = 128;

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

  static Profile profile_of(const Strided<const S>& array) {
    const Index rows = array.shape[0];
    const Index columns = array.shape[1];
    const Index fitting = kBlockBytes / (std::max<Index>(columns, 1) * kItem);
    // A few long rows of floats would not repay the conversion of the vectors for each block.
    const bool outgrows = std::same_as<S, float> && fitting < 64;
    const Index whole_rows = outgrows ? 128 : std::clamp<Index>(fitting, 8, kBlock / 2);
    const Index piece = fitting >= kBlock ? kBlock : kPieceBytes / kItem;
    const bool by_rows = lies_by_rows(array);
    return {rows,        columns, rows * columns, true, true, by_rows ? whole_rows : piece,
            kEpsilon<S>, by_rows};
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
    return {walk.data + walk.along.first, walk.lines, walk.spacing, walk.along.count,
            walk.along.count * kItem >= kInterleavedBytes};
  }

  /// For contiguous lines. `single` is as in Factor.
  template <Product P>
  void add(const Walk& walk, const detail::LineVectors<double>& vectors, bool single) const {
    if (walk.lines.count == 0) return;
    if constexpr (std::same_as<S, float>) {
      // A few lines are widened in less time than the vectors are narrowed.
      if (single && walk.lines.count > 8) return add_in_single<P>(walk, vectors);
    }
    lines_of<double>(walk).template add<P>(vectors);
  }

  /// Single precision does twice the work in an instruction. Its sums stay accurate because they
  /// are short: the results of tiles are added in double precision.
  template <Product P>
  PROXBASE_NOINLINE void add_in_single(Walk walk, const detail::LineVectors<double>& wide) const {
    constexpr bool dots = P != Product::Combination;
    constexpr bool combines = P != Product::Dots;
    constexpr Index kLines = 32 * detail::bundle_size(P);
    alignas(kCacheLine) std::array<float, kTile> x;
    alignas(kCacheLine) std::array<float, kTile> sums;
    std::array<float, kLines> factors;
    const auto [lines, along] = std::pair(walk.lines, walk.along);
    for (Index done = 0; done < along.count; done += kTile) {
      walk.along = along.part(done, std::min(kTile, along.count - done));
      if constexpr (dots) narrow_down(walk.along.count, wide.x + done, x.data());
      for (Index line = 0; line < lines.count; line += walk.lines.count) {
        walk.lines =
            lines.part(line, combines ? std::min(kLines, lines.count - line) : lines.count);
        if constexpr (combines) {
          narrow_down(walk.lines.count, wide.factors + line, factors.data());
          std::fill_n(sums.data(), walk.along.count, 0);
        }
        lines_of<float>(walk).template add<P>(
            {x.data(), dots ? wide.dots + line : nullptr, factors.data(), sums.data(), wide.apart});
        if constexpr (combines) add_widened(walk.along.count, sums.data(), wide.sums + done);
      }
    }
  }

  static void add_widened(Index count, const float* __restrict terms, double* __restrict sums) {
    for (Index i = 0; i < count; ++i) sums[i] += terms[i];
  }

  Strided<const S> array_;
  bool by_rows_;
  Owner owner_;
};

}  // namespace proxbase
