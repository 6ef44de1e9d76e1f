#pragma once

// Products of a vector with the rows of a matrix in C order, or its columns in F order.

#include "proxbase/linalg/dense/vectors.hpp"
#include "proxbase/linalg/operators/matrix_storage.hpp"
#include "proxbase/simd/shuffle.hpp"
#include "proxbase/simd/widen.hpp"

namespace proxbase::detail {

/// Lines of `length` entries of type S that lie side by side, multiplied in the precision T.
/// With `Squared`, the squares of the entries take their place.
template <Precision S, Precision T, bool Squared = false>
struct DenseLines {
  using V = Pack<T>;

  const S* data;
  Lines lines;
  Index spacing;
  Index length;
  /// The prefetch distance in entries, or 0 if the matrix is in the cache.
  Index ahead;

  /// out[l] += ⟨line l, x⟩
  PROXBASE_KERNEL void add_dots(const T* x, double* out) const {
    in_bundles([&]<std::size_t... L>(Index l, const auto& starts, Index length, Index ahead,
                                     std::index_sequence<L...>) {
      // A sum in single precision is kept short, and then added to the total in double.
      const Index most = std::same_as<T, float> ? 32 * V::width : length;
      for (Index done = 0; done < length; done += most) {
        const Index count = std::min(most, length - done);
        if constexpr (sizeof...(L) == 1 && std::same_as<S, T> && !Squared) {
          // For one line `dot` is faster, because it keeps several running sums.
          out[l] += linalg::dot(count, starts[0] + done, x + done);
        } else {
          std::array<V, sizeof...(L)> sums{(void(L), V(0))...};
          for_each_pack<T>(count, [&](auto lanes) {
            lanes.at += done;
            if (ahead != 0) (prefetch(starts[L] + lanes.at + ahead), ...);
            const V factor = lanes.load(x);
            ((sums[L] = add_term(load_widened(lanes, starts[L]), factor, sums[L])), ...);
          });
          add_lane_sums(sums, out + l);
        }
      }
    });
  }

  /// out += Σ x[l] · line l
  PROXBASE_KERNEL void add_combination(const double* x, T* out) const {
    in_bundles([&]<std::size_t... L>(Index l, const auto& starts, Index length, Index ahead,
                                     std::index_sequence<L...>) {
      const std::array factors{V(x[l + L])...};
      for_each_pack<T>(length, [&](auto lanes) {
        if (ahead != 0) (prefetch(starts[L] + lanes.at + ahead), ...);
        V sum = 0;
        ((sum = add_term(load_widened(lanes, starts[L]), factors[L], sum)), ...);
        lanes.store(out, lanes.load(out) + sum);
      });
    });
  }

  /// Either product with the entries `along` each line alone, which lie `step` apart.
  void add_scattered(Lines along, Index step, bool dots, const double* x, double* out) const {
    in_bundles([&]<std::size_t... L>(Index l, const auto& starts, Index length, Index /*ahead*/,
                                     std::index_sequence<L...>) {
      if (dots) {
        std::array<double, sizeof...(L)> sums{};
        for (Index i = 0; i < length; ++i) ((sums[L] += starts[L][along[i] * step] * x[i]), ...);
        ((out[l + L] += sums[L]), ...);
      } else {
        const std::array factors{x[l + L]...};
        for (Index i = 0; i < length; ++i)
          out[i] += ((starts[L][along[i] * step] * factors[L]) + ...);
      }
    });
  }

 private:
  static V add_term(V entry, V factor, V sum) {
    return multiply_add(entry, Squared ? entry * factor : factor, sum);
  }

  /// Takes several lines at a time, so that they share the loads of the vector.
  template <class Use>
  void in_bundles(const Use& use) const {
    const DenseLines self = *this;  // a local copy cannot alias the output
    Index l = 0;
    const auto take = [&]<std::size_t... L>(std::index_sequence<L...> bundle) {
      for (; l + Index{sizeof...(L)} <= self.lines.count; l += sizeof...(L)) {
        const auto start = [&](Index line) { return self.data + line * self.spacing; };
        const Index first = self.lines.first + l;
        const auto starts = self.lines.listed ? std::array{start(self.lines.listed[first + L])...}
                                              : std::array{start(first + L)...};
        use(l, starts, self.length, self.ahead, bundle);
      }
    };
    take(std::make_index_sequence<8>());
    take(std::make_index_sequence<4>());
    take(std::make_index_sequence<2>());
    take(std::make_index_sequence<1>());
  }

  template <std::size_t N>
  static void add_lane_sums(const std::array<V, N>& sums, double* out) {
    constexpr Index count = N;
    PROXBASE_UNROLL
    for (Index first = 0; first < count; first += V::width) {
      std::array<T, V::width> totals;
      lane_sums<T>([&](Index l) { return l < count ? sums[l] : V(0); }, first).store(totals.data());
      for_each_pack<double>(std::min(count, V::width), [&](auto lanes) {
        lanes.store(out + first, lanes.load(out + first) + load_widened(lanes, totals.data()));
      });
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
