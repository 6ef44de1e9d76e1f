#pragma once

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
    const Index* const order = sorter_.order(x, n, key);
    double* const sorted = sorted_.take<double>(n);
    for (Index i = 0; i < n; ++i) sorted[i] = key(x[order[i]]) - gamma * weight(i);
    isotonic_regression(sorted, n, 1, sorted, pools_);
    for (Index i = 0; i < n; ++i) write(order[i], sorted[i]);
  }

 private:
  Sorter sorter_;
  Workspace sorted_;
  Workspace pools_;
};

}  // namespace proxbase
