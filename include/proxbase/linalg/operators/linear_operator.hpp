#pragma once

#include <bit>

#include "proxbase/core/parallel/blocks.hpp"
#include "proxbase/linalg/operators/implicit_storage.hpp"
#include "proxbase/linalg/operators/in_double.hpp"
#include "proxbase/linalg/operators/sparse_storage.hpp"

namespace proxbase {

/// A matrix whose entries lie in memory as a MatrixStorage reads them.
template <class X>
concept Borrowable = EigenStorage<X> || requires(const X& x) { x.outerIndexPtr(); };

template <class X>
inline constexpr bool kIsEigenMap = false;
template <class Plain, int Options, class Stride>
inline constexpr bool kIsEigenMap<Eigen::Map<Plain, Options, Stride>> = true;

template <class X>
concept EigenMatrix = requires(const X& x) { x.derived().eval().rows(); };

/// A matrix X, dense, sparse or known by its products. It borrows the entries, and its copies share
/// them. Large products use threads, and the result does not depend on their number.
///
/// Vectors are doubles, and never overlap. A `width` above 1 makes them matrices in C order.
class LinearOperator {
 public:
  /// Called on the rows from `first` on, which hold X x. It may change them, and returns a number.
  using RowVisitor = FunctionRef<double(Index first, Index count, double* values)>;

  /// `origin` keeps the object, such as a Python array, from which a binding made the storage.
  explicit LinearOperator(std::shared_ptr<const MatrixStorage> storage, Owner origin = {})
      : storage_(std::move(storage)), origin_(std::move(origin)) {}

  /// Borrows an Eigen map, or a matrix or block that is an lvalue, which must then outlive the
  /// operator. Expressions and temporaries are copied, because a temporary block may refer to a
  /// temporary matrix.
  template <class X>
    requires EigenMatrix<std::remove_cvref_t<X>>
  // NOLINTNEXTLINE(google-explicit-constructor,bugprone-forwarding-reference-overload)
  LinearOperator(X&& x) {
    using Plain = std::remove_cvref_t<X>;
    if constexpr (!Precision<typename Plain::Scalar>) {
      static_assert(
          Precision<typename Plain::Scalar>,
          "proxbase: this matrix must hold float or double; convert it with .cast<double>()");
    } else if constexpr (Borrowable<Plain> &&
                         (std::is_lvalue_reference_v<X> || kIsEigenMap<Plain>)) {
      storage_ = storage_of(x, {});
    } else {
      const auto kept = std::make_shared<typename Plain::PlainObject>(std::forward<X>(x));
      if constexpr (requires { kept->makeCompressed(); }) kept->makeCompressed();
      storage_ = storage_of(*kept, kept);
    }
  }

  /// A dense matrix that owns its entries.
  static LinearOperator holding(std::vector<double> values, const Layout& layout) {
    return LinearOperator(DenseStorage<double>::holding(std::move(values), layout));
  }

  [[nodiscard]] Index rows() const { return profile().rows; }
  [[nodiscard]] Index cols() const { return profile().columns; }
  [[nodiscard]] Shape shape() const { return {rows(), cols()}; }
  /// The entries that a product reads.
  [[nodiscard]] Index stored() const { return profile().stored; }
  /// Whether only its products are known.
  [[nodiscard]] bool is_implicit() const { return !profile().cuts_rows && !profile().cuts_columns; }
  [[nodiscard]] bool is_sparse() const { return profile().cuts_rows != profile().cuts_columns; }
  [[nodiscard]] bool is_dense() const { return profile().cuts_rows && profile().cuts_columns; }
  /// The relative rounding of an entry.
  [[nodiscard]] double epsilon() const { return profile().epsilon; }
  [[nodiscard]] const MatrixStorage& storage() const { return *storage_; }
  [[nodiscard]] const Owner& origin() const { return origin_; }

  /// Whether products with a vector of type T may be formed in single precision: both hold floats.
  template <class T>
  [[nodiscard]] bool is_single_with() const {
    return std::same_as<T, float> && epsilon() == kEpsilon<float>;
  }

  /// The width of the vectors in a product, from the entries of the factor and the result together.
  [[nodiscard]] Index width_for(Index entries) const {
    return entries / std::max<Index>(rows() + cols(), 1);
  }

  /// Throws if a sparse index is out of range, or if an entry is not finite.
  PROXBASE_NOINLINE void validate(std::string_view who, std::string_view name) const {
    storage_->validate(who, name, storage_->whole());
    if (is_implicit()) return;
    // The product with a zero vector is zero exactly when all entries are finite.
    const std::vector<double> zero(cols());
    std::vector<double> image(rows());
    product(Direction::Forward, storage_->whole(), zero.data(), image.data());
    if (std::ranges::all_of(image, [](double v) { return v == 0; })) return;
    for_each_entry([&](Index i, Index j, double value) {
      if (!std::isfinite(value))
        fail(who, name, " must be finite, got ", value, " at ", Shape{i, j});
    });
  }

  /// Throws if a sparse index that the product with x would read is out of range.
  void validate_structure(std::string_view who, std::string_view name, const Entries& x) const {
    if (!x.indices) return storage_->validate(who, name, storage_->whole());
    auto* const columns = chosen_.take<Index>(x.size);
    for (Index e = 0; e < x.size; ++e) columns[e] = x.indices[e] / (x.shape().size() / cols());
    storage_->validate(who, name, {{0, rows()}, {0, x.size, columns}});
  }

  /// out = X x, or Xᵀx.
  PROXBASE_NOINLINE void multiply(Direction direction, Factor x, double* out,
                                  Index width = 1) const {
    if (width == 1) return product(direction, storage_->whole(), x, out);
    const bool forward = direction == Direction::Forward;
    const auto [written, summed] = forward ? std::pair(rows(), cols()) : std::pair(cols(), rows());
    if (!is_dense() || width > kFewVectors) {
      std::fill_n(out, written * width, 0);
      return storage_->add_products(direction, x, out, width, partial_sums_);
    }
    auto* const factors = columns_.take<double>((summed + written) * width);
    double* const results = factors + summed * width;
    using linalg::MatrixView;
    linalg::copy<double>({factors, summed, width},
                         transposed(MatrixView<const double>{x.values, width, summed}));
    product(direction, storage_->whole(), x.with(factors), results, width);
    linalg::copy<double>({out, width, written},
                         transposed(MatrixView<double>{results, written, width}));
  }

  /// Multiplies by some columns of X. Only those are read if X is dense or in compressed columns.
  PROXBASE_NOINLINE void multiply_columns(Direction direction, std::span<const Index> columns,
                                          const double* x, double* out) const {
    if (profile().cuts_columns)
      return product(direction, {{0, rows()}, Lines::of(columns)}, x, out);
    double* const all = zeros(spread_, cols());
    if (direction == Direction::Forward) {
      for (Index j = 0; j < std::ssize(columns); ++j) all[columns[j]] += x[j];
      multiply(direction, all, out);
    } else {
      multiply(direction, x, all);
      for (Index j = 0; j < std::ssize(columns); ++j) out[j] = all[columns[j]];
    }
  }

  /// out = X x for the x that is `values` at the flat `indices` and zero elsewhere.
  PROXBASE_NOINLINE void multiply_stored(std::span<const Index> indices, const double* values,
                                         double* out, Index width = 1) const {
    if (width == 1) return multiply_columns(Direction::Forward, indices, values, out);
    auto* const columns = chosen_.take<Index>(std::ssize(indices));
    auto* const factors = factors_.take<double>(std::ssize(indices) + rows());
    double* const image = factors + indices.size();
    for (Index c = 0; c < width; ++c) {
      std::size_t count = 0;
      for (std::size_t e = 0; e < indices.size(); ++e) {
        if (indices[e] % width != c) continue;
        columns[count] = indices[e] / width;
        factors[count++] = values[e];
      }
      multiply_columns(Direction::Forward, {columns, count}, factors, image);
      for (Index i = 0; i < rows(); ++i) out[i * width + c] = image[i];
    }
  }

  /// Writes Xᵀv at some flat indices, from their columns alone. It skips those past the last
  /// column.
  PROXBASE_NOINLINE void multiply_at(std::span<const Index> wanted, const double* v, double* out,
                                     Index width) const {
    auto* const columns = chosen_.take<Index>(std::ssize(wanted));
    auto* const products = factors_.take<double>(std::ssize(wanted) + rows());
    double* const column = products + wanted.size();
    for (Index c = 0; c < width; ++c) {
      const auto is_own = [&](Index i) { return i < cols() * width && i % width == c; };
      std::size_t count = 0;
      for (const Index i : wanted) {
        if (is_own(i)) columns[count++] = i / width;
      }
      if (count == 0) continue;
      for (Index i = 0; width > 1 && i < rows(); ++i) column[i] = v[i * width + c];
      multiply_columns(Direction::Transposed, {columns, count}, width > 1 ? column : v, products);
      for (std::size_t e = 0, next = 0; e < wanted.size(); ++e) {
        if (is_own(wanted[e])) out[e] = products[next++];
      }
    }
  }

  /// `multiply` for a kernel's views, of any precision and order. Going forward, x may list the
  /// stored entries of an iterate. `out` may be x.
  template <class T>
  void apply(Direction direction, const Input<T>& x, const View<T>& out) const {
    const Index width = width_for(x.shape().size() + out.size);
    const double* const values = in_double(x, input_);
    write_from_double(out, output_, [&](double* result) {
      x.indices ? multiply_stored(x.listed_indices(), values, result, width)
                : multiply(direction, {values, std::same_as<T, float>}, result, width);
    });
  }

  /// out = X x for a symmetric X. Of a large dense one it reads only a triangle.
  PROXBASE_NOINLINE void multiply_symmetric(Factor x, double* out) const {
    constexpr Index kPanel = 32;
    // The panels cost more than they save while X about fits the L2 cache.
    const Index least = epsilon() == kEpsilon<float> ? 512 : 256;
    if (!is_dense() || cols() < least) return multiply(Direction::Transposed, x, out);
    const auto add_share = [&](Lines share, double* sums) {
      for (Index done = 0; done < share.count; done += kPanel) {
        const Lines panel = share.part(done, std::min(kPanel, share.count - done));
        const Submatrix above{{0, panel.first}, panel};
        const Factor own = x.with(x.values + panel.first);
        storage_->add_both_products({above, own, sums}, {above, x, sums + panel.first});
        storage_->add_product(Direction::Transposed, {panel, panel}, own, sums + panel.first);
      }
      return 0.0;
    };
    add_up_shares(count_shares(stored() / 2, rows()), cols(), stored() / 2,
                  {out, static_cast<std::size_t>(rows())}, add_share, true);
  }

  /// Sets image = X x, lets `visit` change it, and sets out = Xᵀ image. Returns the sum of what
  /// `visit` returns. A block of rows serves both products while it is in the cache, and
  /// later ones take its place in `image` unless that is to be kept.
  PROXBASE_NOINLINE double round_trip(Factor x, double* image, RowVisitor visit, double* out,
                                      bool keep_image = false) const {
    const auto visit_rows = [&](Lines run, double* values, double cost) {
      return sum_blocks(run.count, cost, [&](Index done, Index count) {
        return visit(run.first + done, count, values + done);
      });
    };
    const Index deserved = count_shares(stored(), cols());
    // Columns are not cut into pieces too short to stream.
    const Index cached = std::max<Index>(profile().cached_rows, 1);
    const Index shares = profile().by_rows
                             ? deserved
                             : std::min(deserved, power_of_two_in(3 * rows() / (2 * cached)));
    // A wide matrix takes two plain products, since it has too few rows to divide among threads.
    if (!profile().cuts_rows || (shares < 2 && count_shares(stored(), rows()) > 1) ||
        2 * shares < std::min(deserved, kMostShares / 2)) {
      multiply(Direction::Forward, x, image);
      const double total = visit_rows({0, rows()}, image, kVisitCost);
      multiply(Direction::Transposed, x.with(image), out);
      return total;
    }
    const auto add_share = [&](Lines share, double* sums) {
      // Blocks are of one size, since a short last one would read short pieces of the columns.
      const Index blocks = std::max<Index>(share.count / cached, 1);
      const Index step = (share.count + 8 * blocks - 1) / (8 * blocks) * 8;
      // The first product with a block goes beside the second with the block before it.
      MatrixStorage::Term behind{{{share.first, 0}, {0, cols()}}, x, sums};
      double total = 0;
      for (Index done = 0; done < share.count; done += step) {
        const Submatrix block{share.part(done, std::min(step, share.count - done)), {0, cols()}};
        double* const values = image + share.first + (keep_image ? done : done % (2 * step));
        std::fill_n(values, block.rows.count, 0);
        done == 0 ? storage_->add_product(Direction::Forward, block, x, values)
                  : storage_->add_both_products({block, x, values}, behind);
        total += visit_rows(block.rows, values, 0);
        behind = {block, x.with(values), sums};
      }
      storage_->add_product(Direction::Transposed, behind.part, behind.x, sums);
      return total;
    };
    return add_up_shares(shares, rows(), stored(), {out, static_cast<std::size_t>(cols())},
                         add_share);
  }

  /// A copy of distinct columns. The index `cols()` stands for a column of ones.
  [[nodiscard]] LinearOperator copy_columns(std::span<const Index> kept) const {
    return LinearOperator(storage_->copy_columns(kept));
  }

  /// A copy that owns its entries.
  [[nodiscard]] LinearOperator copy() const {
    std::vector<Index> all(cols());
    std::iota(all.begin(), all.end(), 0);
    return copy_columns(all);
  }

  /// Calls `visit(i, j, value)` once on each entry that may not be zero.
  void for_each_entry(EntryVisitor visit) const { storage_->for_each_entry({0, rows()}, visit); }

  /// The cost of visiting one row, in units of the time to copy one entry.
  static constexpr double kVisitCost = 8;

 private:
  static constexpr Index kMostShares = 32;
  /// Up to this many vectors take turns at a tile of a dense matrix. BLAS would first repack the
  /// matrix, which takes as long as that (benchmark rows "MultinomialLoss" and "10 responses").
  static constexpr Index kFewVectors = 6;

  template <EigenStorage X>
  static std::shared_ptr<const MatrixStorage> storage_of(const X& x, Owner owner) {
    using S = typename X::Scalar;
    return std::make_shared<DenseStorage<S>>(
        Strided<const S>{x.data(), {x.rows(), x.cols()}, {x.rowStride(), x.colStride()}},
        std::move(owner));
  }

  template <class X>
  static std::shared_ptr<const MatrixStorage> storage_of(const X& x, Owner owner) {
    using S = typename X::Scalar;
    using I = typename X::StorageIndex;
    const Layout layout{{x.rows(), x.cols()}, X::IsRowMajor ? Order::C : Order::F};
    if (!x.isCompressed())
      fail("LinearOperator", "a sparse matrix must be compressed; call makeCompressed()");
    if (x.outerIndexPtr() == nullptr) {
      // A sparse vector has no index pointers to borrow.
      typename SparseStorage<S, I>::Builder line;
      for (Index e = 0; e < x.nonZeros(); ++e) line.add(x.innerIndexPtr()[e], x.valuePtr()[e]);
      line.end_line();
      return std::move(line).finish(layout);
    }
    // The pointers of a block count from the start of the whole matrix.
    const std::span starts(x.outerIndexPtr(), x.outerSize() + 1);
    const auto end = static_cast<std::size_t>(starts.back());
    return std::make_shared<SparseStorage<S, I>>(
        Compressed<S, I>{layout, starts, {x.innerIndexPtr(), end}, {x.valuePtr(), end}},
        std::move(owner));
  }

  [[nodiscard]] const MatrixStorage::Profile& profile() const { return storage_->profile(); }

  /// The number of shares, or tasks for threads, in a product where each needs `overhead` partial
  /// sums. It does not depend on the number of threads, so the order of the additions does not.
  static Index count_shares(Index work, Index overhead) {
    const Index least = std::max(static_cast<Index>(kParallelWork / 2), 32 * overhead);
    return power_of_two_in(std::min(work / least, kMostShares));
  }

  /// The largest that is not above `count`, or 1.
  static Index power_of_two_in(Index count) {
    return static_cast<Index>(std::bit_floor(static_cast<std::size_t>(std::max<Index>(count, 1))));
  }

  /// Cuts `count` lines into shares. `add` adds the terms of one to zeroed sums, and returns a
  /// number. Writes the total of the sums to `out`, and returns that of the numbers. The order in
  /// which the shares are taken changes no bit.
  double add_up_shares(Index shares, Index count, Index work, std::span<double> out,
                       FunctionRef<double(Lines, double*)> add, bool last_first = false) const {
    const Index size = std::ssize(out);
    std::ranges::fill(out, 0);
    if (shares == 1) return add({0, count}, out.data());
    const Index spacing = (size + 15) / 8 * 8;  // no two threads write to one cache line
    auto* const sums = partial_sums_.take<double>(shares * spacing);
    const auto edge = [&](Index share) {
      return std::min(count, (count * share / shares + 7) / 8 * 8);
    };
    std::array<double, kMostShares> numbers{};
    ThreadPool::run(shares, threads_for(static_cast<double>(work)),
                    [&](Index task, int /*thread*/) {
                      const Index share = last_first ? shares - 1 - task : task;
                      std::fill_n(sums + share * spacing, size, 0);
                      numbers[share] =
                          add({edge(share), edge(share + 1) - edge(share)}, sums + share * spacing);
                    });
    for (Index share = 0; share < shares; ++share) {
      for (Index i = 0; i < size; ++i) out[i] += sums[share * spacing + i];
    }
    return std::accumulate(numbers.begin(), numbers.end(), 0.0);
  }

  /// Here x and `out` hold `width` vectors, one after the other.
  void product(Direction direction, const Submatrix& part, Factor x, double* out,
               Index width = 1) const {
    const bool forward = direction == Direction::Forward;
    const Lines written = forward ? part.rows : part.columns;
    const Lines summed = forward ? part.columns : part.rows;
    const bool writes_lines = forward == profile().by_rows;
    // `to` and `from` are runs of positions in the result and in x.
    const auto add = [&](Lines to, Lines from, double* sums) {
      const Lines results = written.part(to.first, to.count);
      const Lines terms = summed.part(from.first, from.count);
      for (Index c = 0; c < width; ++c) {
        storage_->add_product(
            direction, forward ? Submatrix{results, terms} : Submatrix{terms, results},
            x.with(x.values + c * summed.count + from.first), sums + c * written.count + to.first);
      }
    };
    const auto add_share = [&](Lines to, Lines from, double* sums) {
      if (width == 1) {
        add(to, from, sums);
      } else if (writes_lines) {
        in_tiles(to, from, [&](Lines lines, Lines along) { add(lines, along, sums); });
      } else {
        in_tiles(from, to, [&](Lines lines, Lines along) { add(along, lines, sums); });
      }
      return 0.0;
    };
    const Index work = width * part.columns.count * (stored() / std::max<Index>(cols(), 1));
    const Index size = written.count * width;
    const bool cuts_written = forward ? profile().cuts_rows : profile().cuts_columns;
    const bool cuts_summed = forward ? profile().cuts_columns : profile().cuts_rows;
    // A dense matrix streams best in whole lines, if it has enough of them for every share.
    const Index lines = writes_lines ? written.count : summed.count;
    const bool prefers_written =
        lines >= 16 * count_shares(work, 0) ? writes_lines : written.count >= summed.count;
    // A transposed product mostly follows a forward one, whose last shares are still in the cache.
    const bool last_first = !forward;
    if (cuts_written && (!cuts_summed || prefers_written)) {
      std::fill_n(out, size, 0);
      const auto write = [&](Lines share, double* /*sums*/) {
        return add_share(share, {0, summed.count}, out);
      };
      add_up_shares(count_shares(work, 0), written.count, work, {}, write, last_first);
    } else {
      const auto sum = [&](Lines share, double* sums) {
        return add_share({0, written.count}, share, sums);
      };
      add_up_shares(cuts_summed ? count_shares(work, size) : 1, summed.count, work,
                    {out, static_cast<std::size_t>(size)}, sum, last_first);
    }
  }

  /// Cuts some lines of a dense matrix, and the entries along them, into tiles for the L2 cache.
  static void in_tiles(Lines lines, Lines along, FunctionRef<void(Lines, Lines)> visit) {
    constexpr Index kEntries = 32 * kBlock;
    const Index length = std::clamp<Index>(along.count, 1, 2 * kBlock);
    const Index count = kEntries / length / 8 * 8;
    for (Index l = 0; l < lines.count; l += count) {
      for (Index i = 0; i < along.count; i += length) {
        visit(lines.part(l, std::min(count, lines.count - l)),
              along.part(i, std::min(length, along.count - i)));
      }
    }
  }

  std::shared_ptr<const MatrixStorage> storage_;
  Owner origin_;
  Workspace partial_sums_;
  Workspace spread_;
  Workspace columns_;
  Workspace chosen_;
  Workspace factors_;
  Workspace input_;
  Workspace output_;
};

}  // namespace proxbase
