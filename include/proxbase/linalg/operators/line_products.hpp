#pragma once

// Products of a vector with the rows of a matrix in C order, or its columns in F order.

#include "proxbase/linalg/dense/vectors.hpp"
#include "proxbase/linalg/operators/matrix_storage.hpp"
#include "proxbase/simd/shuffle.hpp"
#include "proxbase/simd/widen.hpp"

namespace proxbase::detail {

/// The vectors of either product with some lines, or of both.
template <Precision T>
struct LineVectors {
  /// dots[l] += ⟨line l, x⟩
  const T* x = nullptr;
  double* dots = nullptr;
  /// sums += Σ factors[l] · line l, for as many lines that lie `apart` entries further on.
  const T* factors = nullptr;
  T* sums = nullptr;
  Index apart = 0;
};

enum class LineProduct : std::uint8_t { Dots, Combination, Both };

/// How many lines are read together. Each has a register for each product.
constexpr Index bundle_size(LineProduct product) { return product == LineProduct::Both ? 4 : 8; }

/// Lines of `length` entries of type S that lie side by side, multiplied in the precision T.
/// With `Squared`, the squares of the entries take their place.
template <Precision S, Precision T, bool Squared = false>
struct DenseLines {
  using V = Pack<T>;

  const S* data;
  Lines lines;
  Index spacing;
  Index length;
  /// Whether the lines that are read together come from distant parts of the matrix. Each then
  /// continues where one of the last bundle ended, and the processor's prefetcher follows a few
  /// long streams instead of starting anew on every line.
  bool interleaves = false;

  /// out[l] += ⟨line l, x⟩
  void add_dots(const T* x, double* out) const { add<LineProduct::Dots>({.x = x, .dots = out}); }

  /// out += Σ x[l] · line l
  void add_combination(const T* x, T* out) const {
    add<LineProduct::Combination>({.factors = x, .sums = out});
  }

  /// Both products go in one loop, so that the work on lines that are in the cache hides the wait
  /// for the others.
  template <LineProduct Product>
  PROXBASE_KERNEL void add(const LineVectors<T>& given) const {
    constexpr bool dots = Product != LineProduct::Combination;
    constexpr bool combines = Product != LineProduct::Dots;
    const LineVectors<T> vectors = given;  // a local copy cannot alias the output
    const PartialLanes<T> rest{length - length % V::width, length % V::width};
    // The entries that do not fill a pack add up in a register: a load would wait for their store.
    V rest_sum = 0;
    const auto take = [&]<std::size_t... L>(Index l, Index gap, const auto& starts,
                                            std::index_sequence<L...>) {
      if constexpr (sizeof...(L) == 1 && std::same_as<S, T> && !combines && !Squared) {
        // For one line `dot` is faster, because it keeps several running sums.
        vectors.dots[l] += linalg::dot(rest.at + rest.size, starts[0], vectors.x);
        return;
      }
      using Bundle = std::array<V, sizeof...(L)>;
      const Bundle factors{V(combines ? vectors.factors[l + L * gap] : 0)...};
      const auto add_dot_terms = [&](auto lanes, Bundle& sums) {
        const V x = lanes.load(vectors.x);
        ((sums[L] = add_term(load_widened(lanes, starts[L]), x, sums[L])), ...);
      };
      const auto combination = [&](auto lanes) {
        V sum = 0;
        ((sum = add_term(load_widened(lanes, starts[L] + vectors.apart), factors[L], sum)), ...);
        return sum;
      };
      Bundle totals{(void(L), V(0))...};
      for (FullLanes<T> lanes{0}; lanes.at < rest.at;) {
        // Sums in single precision are kept short, so that they stay accurate.
        const Index end =
            std::same_as<T, float> && dots ? std::min(rest.at, lanes.at + 32 * V::width) : rest.at;
        Bundle sums{(void(L), V(0))...};
        for (; lanes.at < end; lanes.at += V::width) {
          if constexpr (dots) add_dot_terms(lanes, sums);
          if constexpr (combines)
            lanes.store(vectors.sums, lanes.load(vectors.sums) + combination(lanes));
        }
        totals = {(std::same_as<T, float> ? totals[L] + sums[L] : sums[L])...};
      }
      if (rest.size > 0) {
        if constexpr (dots) add_dot_terms(rest, totals);
        if constexpr (combines) rest_sum += combination(rest);
      }
      if constexpr (dots) add_lane_sums(totals, vectors.dots + l, gap);
    };
    in_bundles<bundle_size(Product)>(take);
    if (combines && rest.size > 0) rest.store(vectors.sums, rest.load(vectors.sums) + rest_sum);
  }

  /// Either product with the entries `along` each line alone, which lie `step` apart.
  void add_scattered(Lines along, Index step, bool dots, const double* x, double* out) const {
    in_bundles<8>([&, length = length]<std::size_t... L>(Index l, Index gap, const auto& starts,
                                                         std::index_sequence<L...>) {
      if (dots) {
        std::array<double, sizeof...(L)> sums{};
        for (Index i = 0; i < length; ++i) ((sums[L] += starts[L][along[i] * step] * x[i]), ...);
        ((out[l + L * gap] += sums[L]), ...);
      } else {
        const std::array factors{x[l + L * gap]...};
        for (Index i = 0; i < length; ++i)
          out[i] += ((starts[L][along[i] * step] * factors[L]) + ...);
      }
    });
  }

 private:
  static V add_term(V entry, V factor, V sum) {
    return multiply_add(entry, Squared ? entry * factor : factor, sum);
  }

  /// Takes several lines at a time, so that they share the loads of the vector. A bundle holds the
  /// lines l, l + gap, l + 2 gap, ...
  template <Index Size, class Use>
  void in_bundles(const Use& use, Index done = 0) const {
    const DenseLines self = *this;  // a local copy cannot alias the output
    const Index bundles = (self.lines.count - done) / Size;
    const Index gap = self.interleaves ? bundles : 1;
    const auto start = [&](Index line) { return self.data + line * self.spacing; };
    [&]<std::size_t... L>(std::index_sequence<L...> bundle) {
      for (Index b = 0; b < bundles; ++b) {
        const Index l = done + (self.interleaves ? b : b * Size);
        const Index first = self.lines.first + l;
        const auto starts = self.lines.listed
                                ? std::array{start(self.lines.listed[first + L * gap])...}
                                : std::array{start(first + L * gap)...};
        use(l, gap, starts, bundle);
      }
    }(std::make_index_sequence<Size>());
    if constexpr (Size > 1) in_bundles<Size / 2>(use, done + bundles * Size);
  }

  template <std::size_t N>
  static void add_lane_sums(const std::array<V, N>& sums, double* out, Index gap) {
    constexpr Index count = N;
    constexpr Index used = std::min(count, V::width);
    PROXBASE_UNROLL
    for (Index first = 0; first < count; first += V::width) {
      std::array<T, V::width> totals;
      lane_sums<T>([&](Index l) { return l < count ? sums[l] : V(0); }, first).store(totals.data());
      if (gap == 1 && used >= Pack<double>::width) {
        for (FullLanes<double> lanes{0}; lanes.at < used; lanes.at += Pack<double>::width)
          lanes.store(out + first, lanes.load(out + first) + load_widened(lanes, totals.data()));
      } else {
        PROXBASE_UNROLL
        for (Index l = 0; l < used; ++l) out[(first + l) * gap] += totals[l];
      }
    }
  }
};

/// Consecutive rows or columns of a compressed sparse matrix. The end of a loop over one short line
/// is a mispredicted branch, so the products go in fixed strides that hold most such lines. See the
/// benchmark rows "Sparse product".
template <Precision S, std::integral I>
struct SparseLines {
  using V = Pack<double>;

  const I* starts;
  Index count;
  const I* indices;
  const S* values;

  /// out[l] += ⟨line l, x⟩
  void add_dots(const double* x, double* out) const {
    has_tiny_lines() ? add_dots<kTinyStride>(x, out) : add_dots<kStride>(x, out);
  }

  /// out += Σ x[l] · line l
  PROXBASE_KERNEL void add_combination(const double* x, double* out) const {
    const SparseLines self = *this;
    const Index stride = has_tiny_lines() ? kTinyStride : kStride;
    if (starts[count] - starts[0] >= 2 * kStride * count) {
      for (Index l = 0; l < self.count; ++l) {
        self.scatter(
            self.starts[l], self.starts[l + 1], [factor = x[l]](Index /*e*/) { return factor; },
            out);
      }
      return;
    }
    // Each entry is first given its line's factor, and one loop then takes them all.
    BlockBuffer<double> buffer;
    double* const factors = buffer.data();
    self.in_pieces([&](Index first, Index end, Index line, Index last) {
      for (Index l = line; l < last; ++l) {
        // What is written past the end of a line, the next one overwrites.
        const Index stop = std::min<Index>(self.starts[l + 1], end) - first;
        Index at = std::max<Index>(self.starts[l], first) - first;
        const V factor = x[l];
        do {
          for (Index i = 0; i < stride; i += V::width, at += V::width) factor.store(factors + at);
        } while (at < stop);
      }
      self.scatter(first, end, [&](Index e) { return factors[e - first]; }, out);
    });
  }

 private:
  /// Most short lines have at most this many entries.
  static constexpr Index kStride = 16;
  static constexpr Index kPiece = 512;
  /// The same for the two or three entries of a difference or of a band.
  static constexpr Index kTinyStride = std::max<Index>(4, V::width);

  [[nodiscard]] bool has_tiny_lines() const { return starts[count] - starts[0] <= 3 * count; }

  /// A stride may read into the next lines, whose terms are masked out.
  template <Index Stride>
  PROXBASE_KERNEL void add_dots(const double* x, double* out) const {
    const auto [starts, count, indices, values] = *this;
    const Index limit = starts[count];
    for (Index l = 0; l < count; ++l) {
      const Index end = starts[l + 1];
      Index e = starts[l];
      V sums = 0;
      while (e < end && e + Stride <= limit) {
        PROXBASE_UNROLL
        for (Index i = 0; i < Stride; i += V::width, e += V::width) {
          const V terms = load_widened(FullLanes<double>{e}, values) * load_at(x, indices + e);
          sums += select(V::counting_from(0) < static_cast<double>(end - e), terms, 0);
        }
      }
      double sum = sums.sum();
      for (; e < end; ++e) sum += values[e] * x[indices[e]];
      out[l] += sum;
    }
  }

  /// Indices are read in batches: a processor may let no load pass a store to an unknown address.
  template <class FactorAt>
  void scatter(Index e, Index end, FactorAt factor_at, double* out) const {
    const auto in_batches = [&]<std::size_t... B>(std::index_sequence<B...>) {
      for (; e + Index{sizeof...(B)} <= end; e += sizeof...(B)) {
        const std::array<Index, sizeof...(B)> to{indices[e + B]...};
        ((out[to[B]] = multiply_add<double>(values[e + B], factor_at(e + B), out[to[B]])), ...);
      }
    };
    in_batches(std::make_index_sequence<8>());
    in_batches(std::make_index_sequence<1>());
  }

  /// Calls `use(first, end, line, last)` on pieces of the entries, with the lines that meet them.
  template <class Use>
  void in_pieces(const Use& use) const {
    Index line = 0;
    for (Index first = starts[0]; first < starts[count]; first += kPiece) {
      const Index end = std::min<Index>(first + kPiece, starts[count]);
      Index last = line + 1;
      while (starts[last] < end) ++last;
      use(first, end, line, last);
      line = last - 1;
    }
  }
};

}  // namespace proxbase::detail
