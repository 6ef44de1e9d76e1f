#pragma once

#include "proxbase/linalg/operators/line_products.hpp"

namespace proxbase {

/// A matrix in compressed rows (C order) or columns (F order): line l has the `values` at `indices`
/// from starts[l] to starts[l + 1]. Indices may come in any order, and repeated ones add up.
template <Precision S, std::integral I>
struct Compressed {
  Layout layout;
  std::span<const I> starts;
  std::span<const I> indices;
  std::span<const S> values;

  [[nodiscard]] bool by_rows() const { return layout.order == Order::C; }
  [[nodiscard]] Index lines() const { return layout.shape[by_rows() ? 0 : 1]; }
  [[nodiscard]] Index line_length() const { return layout.shape[by_rows() ? 1 : 0]; }
};

/// A sparse matrix, as SciPy or Eigen holds it.
template <Precision S, std::integral I>
class SparseStorage final : public MatrixStorage {
 public:
  SparseStorage(const Compressed<S, I>& matrix, Owner owner)
      : MatrixStorage(profile_of(matrix)), matrix_(matrix), owner_(std::move(owner)) {}

  /// Makes a matrix that owns its entries, a line at a time.
  struct Builder {
    std::vector<I> starts{0};
    std::vector<I> indices;
    std::vector<S> values;

    void add(Index index, S value) {
      indices.push_back(static_cast<I>(index));
      values.push_back(value);
    }
    void end_line() { starts.push_back(static_cast<I>(indices.size())); }

    std::shared_ptr<const MatrixStorage> finish(const Layout& layout) && {
      const auto owner = std::make_shared<const Builder>(std::move(*this));
      return std::make_shared<SparseStorage>(
          Compressed<S, I>{layout, owner->starts, owner->indices, owner->values}, owner);
    }
  };

  [[nodiscard]] const Compressed<S, I>& matrix() const { return matrix_; }

  void validate(std::string_view who, std::string_view name, const Submatrix& part) const override {
    const auto require = [&](bool holds, std::string_view what) {
      if (!holds) fail(who, name, " is a damaged sparse matrix: its ", what, " are out of range");
    };
    const auto stored = std::min(std::ssize(matrix_.indices), std::ssize(matrix_.values));
    const Index length = matrix_.line_length();
    const Lines lines = matrix_.by_rows() ? part.rows : part.columns;
    require(std::ssize(matrix_.starts) == matrix_.lines() + 1, "index pointers");
    for (Index l = 0; l < lines.count; ++l) {
      const Index first = matrix_.starts[lines[l]];
      const Index end = matrix_.starts[lines[l] + 1];
      require(0 <= first && first <= end && end <= stored, "index pointers");
      require(std::ranges::all_of(matrix_.indices.subspan(first, end - first),
                                  [&](I i) { return 0 <= i && i < length; }),
              "indices");
    }
  }

  void add_product(Direction direction, const Submatrix& part, Factor x,
                   double* out) const override {
    const Lines lines = matrix_.by_rows() ? part.rows : part.columns;
    gathers(direction) ? add_dots(lines, x.values, out) : add_combination(lines, x.values, out);
  }

  void add_products(Direction direction, Factor x, double* out, Index width,
                    const Workspace& /*workspace*/) const override {
    const bool gather = gathers(direction);
    for (Index l = 0; l < matrix_.lines(); ++l) {
      for (Index e = matrix_.starts[l]; e < matrix_.starts[l + 1]; ++e) {
        const double* const from = x.values + (gather ? matrix_.indices[e] : l) * width;
        double* const to = out + (gather ? l : matrix_.indices[e]) * width;
        for_each_pack<double>(width, [&](auto lanes) {
          lanes.store(to, multiply_add(lanes.load(from), matrix_.values[e], lanes.load(to)));
        });
      }
    }
  }

  void for_each_entry(Lines rows, EntryVisitor visit) const override {
    const Lines lines = matrix_.by_rows() ? rows : whole().columns;
    std::vector<double> sums(matrix_.line_length());  // adds up repeated indices
    for (Index l = lines.first; l < lines.first + lines.count; ++l) {
      const double one = 1;
      add_combination({l, 1}, &one, sums.data());
      for (Index e = matrix_.starts[l]; e < matrix_.starts[l + 1]; ++e) {
        const Index index = matrix_.indices[e];
        const double value = std::exchange(sums[index], 0);
        const auto [i, j] = matrix_.by_rows() ? std::pair(l, index) : std::pair(index, l);
        if (value != 0 && rows.run_holds(i)) visit(i, j, value);
      }
    }
  }

  [[nodiscard]] std::shared_ptr<const MatrixStorage> copy_columns(
      std::span<const Index> kept) const override {
    Builder copy = matrix_.by_rows() ? filtered_rows(kept) : chosen_columns(kept);
    return std::move(copy).finish({{profile().rows, std::ssize(kept)}, matrix_.layout.order});
  }

 private:
  static Profile profile_of(const Compressed<S, I>& matrix) {
    const Index rows = matrix.layout.shape[0];
    // A block of a larger matrix has only some of the values.
    const Index before = matrix.starts.empty() ? 0 : matrix.starts.front();
    const Index stored =
        std::ssize(matrix.values) - std::clamp<Index>(before, 0, std::ssize(matrix.values));
    const Index cached = std::clamp<Index>(16'384 * rows / (stored + 1) / 8 * 8, 32, kBlock);
    return {rows,       matrix.layout.shape[1], stored, matrix.by_rows(), !matrix.by_rows(), cached,
            kEpsilon<S>};
  }

  [[nodiscard]] bool gathers(Direction direction) const {
    return matrix_.by_rows() == (direction == Direction::Forward);
  }

  void add_dots(Lines lines, const double* x, double* out) const {
    for_each_run(lines, [&](Lines run, Index offset) { lines_at(run).add_dots(x, out + offset); });
  }

  void add_combination(Lines lines, const double* x, double* out) const {
    for_each_run(lines,
                 [&](Lines run, Index offset) { lines_at(run).add_combination(x + offset, out); });
  }

  /// Calls `use(run, offset)` on runs of lines whose entries are contiguous.
  template <class Use>
  static void for_each_run(Lines lines, const Use& use) {
    if (!lines.listed) return use(lines, 0);
    for (Index l = 0; l < lines.count; ++l) use({lines[l], 1}, l);
  }

  [[nodiscard]] detail::SparseLines<S, I> lines_at(Lines run) const {
    return {matrix_.starts.data() + run.first, run.count, matrix_.indices.data(),
            matrix_.values.data()};
  }

  [[nodiscard]] Builder chosen_columns(std::span<const Index> kept) const {
    Builder copy;
    for (const Index j : kept) {
      if (j == profile().columns) {
        for (Index i = 0; i < profile().rows; ++i) copy.add(i, 1);
      } else {
        for (Index e = matrix_.starts[j]; e < matrix_.starts[j + 1]; ++e)
          copy.add(matrix_.indices[e], matrix_.values[e]);
      }
      copy.end_line();
    }
    return copy;
  }

  [[nodiscard]] Builder filtered_rows(std::span<const Index> kept) const {
    std::vector<Index> place(profile().columns + 1, -1);
    for (Index j = 0; j < std::ssize(kept); ++j) place[kept[j]] = j;
    Builder copy;
    for (Index i = 0; i < profile().rows; ++i) {
      for (Index e = matrix_.starts[i]; e < matrix_.starts[i + 1]; ++e) {
        if (const Index j = place[matrix_.indices[e]]; j >= 0) copy.add(j, matrix_.values[e]);
      }
      if (place.back() >= 0) copy.add(place.back(), 1);
      copy.end_line();
    }
    return copy;
  }

  Compressed<S, I> matrix_;
  Owner owner_;
};

}  // namespace proxbase
