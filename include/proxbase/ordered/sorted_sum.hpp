#pragma once

#include "proxbase/algorithms/derivatives.hpp"
#include "proxbase/algorithms/isotonic.hpp"
#include "proxbase/algorithms/sort.hpp"

namespace proxbase {

/// Σ weight(i) · (the i-th smallest key), for nondecreasing weights. Its prox keeps the order of
/// the keys, and in that order it is an isotonic regression.
class SortedSum {
 public:
  template <class T, class Key, class Weight>
  double value(const T* x, Index n, Key key, Weight weight) const {
    const Index* const order = sorter_.order(x, n, key);
    return sum_blocks(n, 4, [&](Index first, Index count) {
      double sum = 0;
      for (Index i = first; i < first + count; ++i) sum += weight(i) * key(x[order[i]]);
      return sum;
    });
  }

  /// Calls `write(index, key)` with the new key of each entry.
  template <class T, class Key, class Weight, class Write>
  void prox(const T* x, Index n, Key key, Weight weight, double gamma, Write write) const {
    const auto [order, sorted] = pooled(x, n, key, weight, gamma);
    for (Index i = 0; i < n; ++i) write(order[i], sorted[i]);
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
    for (Index i = 0; i < n; ++i) write(order[i], sorted[i], means[i]);
  }

 private:
  template <class T, class Key, class Weight>
  std::pair<const Index*, double*> pooled(const T* x, Index n, Key key, Weight weight,
                                          double gamma) const {
    const Index* const order = sorter_.order(x, n, key);
    auto* const sorted = sorted_.take<double>(n);
    for (Index i = 0; i < n; ++i) sorted[i] = key(x[order[i]]) - gamma * weight(i);
    isotonic_regression(sorted, n, 1, sorted, pools_);
    return {order, sorted};
  }

  Sorter sorter_;
  Workspace sorted_;
  Workspace pools_;
};

}  // namespace proxbase
