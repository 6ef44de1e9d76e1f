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

  /// The new key of each entry. They last until the next call.
  template <class T, class Key, class Weight>
  const T* prox(const T* x, Index n, Key key, Weight weight, double gamma) const {
    const auto items = Sorter<T, true>::sorted(x, n, key, items_);
    const double* const sorted = pooled(items.keys, n, weight, gamma);
    unsort(sorted, items.indices, n, items.keys);
    return items.keys;
  }

  /// The same, after replacing the rates at which the old keys change by those of the new ones.
  template <class T, class Key, class Weight>
  const T* derivative(const T* x, Index n, Key key, Weight weight, double gamma, T* rates) const {
    const auto items = Sorter<T, true>::sorted(x, n, key, items_);
    double* const sorted = pooled(items.keys, n, weight, gamma);
    unsort(sorted, items.indices, n, items.keys);
    auto* const in_order = pools_.take<double>(n);
    for (Index i = 0; i < n; ++i) in_order[i] = rates[items.indices[i]];
    // Equal keys under equal weights are tied, but nothing holds them together.
    average_over_runs(sorted, in_order, n, Step<double>(), [&](Index first, Index last) {
      return gamma * weight(first) != gamma * weight(last);
    });
    unsort(sorted, items.indices, n, rates);
    return items.keys;
  }

 private:
  template <class T, class Weight>
  double* pooled(const T* keys, Index n, Weight weight, double gamma) const {
    auto* const sorted = sorted_.take<double>(n);
    pull(keys, n, weight, gamma, sorted);
    isotonic_regression(sorted, n, 1, sorted, pools_);
    return sorted;
  }

  template <class T, class Weight>
  PROXBASE_KERNEL static void pull(const T* keys, Index n, Weight weight, double gamma,
                                   double* __restrict out) {
    for (Index i = 0; i < n; ++i) out[i] = keys[i] - gamma * weight(i);
  }

  template <class T>
  PROXBASE_KERNEL static void unsort(const double* sorted, const Index* order, Index n, T* out) {
    for_each_place(
        n, [=](Index i) { return order[i]; },
        [=](Index i, Index place) { out[place] = static_cast<T>(sorted[i]); });
  }

  Workspace items_;
  Workspace sorted_;
  Workspace pools_;
};

}  // namespace proxbase
