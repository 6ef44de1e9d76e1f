#pragma once

#include "proxbase/algorithms/derivatives.hpp"
#include "proxbase/algorithms/isotonic.hpp"
#include "proxbase/algorithms/sort.hpp"

namespace proxbase {

/// Σ weight(i) · (the i-th smallest key), for nondecreasing weights. Its prox keeps the order of
/// the keys, and in that order it is an isotonic regression.
class SortedSum {
 public:
  /// The sum with each key measured from `origin`.
  template <class T, class Key, class Weight>
  double value(const T* x, Index n, Key key, Weight weight, double origin = 0) const {
    const T* const keys = Sorter<T, false>::sorted(x, n, key, items_).keys;
    return sum_blocks(n, 2, [&](Index first, Index count) {
      BlockBuffer<double> buffer;
      const View<double> terms(buffer.data(), Entries{nullptr, count});
      for (Index i = 0; i < count; ++i) terms[i] = weight(first + i) * (keys[first + i] - origin);
      return sum_of(terms, Signed());
    });
  }

  /// Calls `write(index, key)` with the new key of each entry.
  template <class T, class Key, class Weight, class Write>
  PROXBASE_NOINLINE void prox(const T* x, Index n, Key key, Weight weight, double gamma,
                              Write write) const {
    const auto [order, sorted] = pooled(x, n, key, weight, gamma);
    for_each_place(
        n, [order = order](Index i) { return order[i]; },
        [&, sorted = sorted](Index i, Index index) { write(index, sorted[i]); });
  }

  /// Calls `write(index, key, rate)` with the new key of each entry, and its rate of change when
  /// the old keys change at `rate_of(index)`.
  template <class T, class Key, class Weight, class Rate, class Write>
  void derivative(const T* x, Index n, Key key, Weight weight, double gamma, Rate rate_of,
                  Write write) const {
    const auto [order, sorted] = pooled(x, n, key, weight, gamma);
    auto* const rates = pools_.take<double>(2 * n);
    double* const means = rates + n;
    for (Index i = 0; i < n; ++i) rates[i] = rate_of(order[i]);
    std::copy_n(sorted, n, means);
    // Equal keys under equal weights are tied, but nothing holds them together.
    average_over_runs(means, rates, n, Step<double>(), [&](Index first, Index last) {
      return gamma * weight(first) != gamma * weight(last);
    });
    for_each_place(
        n, [order = order](Index i) { return order[i]; },
        [&, sorted = sorted](Index i, Index index) { write(index, sorted[i], means[i]); });
  }

 private:
  template <class T, class Key, class Weight>
  std::pair<const Index*, double*> pooled(const T* x, Index n, Key key, Weight weight,
                                          double gamma) const {
    const auto [keys, order] = Sorter<T, true>::sorted(x, n, key, items_);
    auto* const sorted = sorted_.take<double>(n);
    for (Index i = 0; i < n; ++i) sorted[i] = keys[i] - gamma * weight(i);
    isotonic_regression(sorted, n, 1, sorted, pools_);
    return {order, sorted};
  }

  Workspace items_;
  Workspace sorted_;
  Workspace pools_;
};

}  // namespace proxbase
