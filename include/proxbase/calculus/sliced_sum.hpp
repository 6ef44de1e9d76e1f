#pragma once

#include "proxbase/calculus/detail/parts/by_parts.hpp"

namespace proxbase {

/// Σ fₖ(x[indicesₖ]) for a list of pairs (f, indices), over disjoint sets of flat indices.
///
/// Each function sees a vector, which Reshape can make a matrix of. The other entries are free.
class SlicedSum : public Blockwise<SlicedSum, std::vector<AnyFunction>> {
 public:
  using Terms = std::vector<std::pair<AnyFunction, std::vector<Index>>>;

  explicit SlicedSum(const Terms& terms)
      : Blockwise("SlicedSum", column<0>(terms)), slices_(column<1>(terms)) {
    slices_.validate(name(), "terms");
    for_each_part(fs(), [&](const AnyFunction& f, Index k) {
      f.check(Layout{{slices_.size(k)}});
      has_empty_part_ |= slices_.size(k) == 0;
      const auto indices = slices_.indices(k, nullptr);
      const bool is_run =
          !indices.empty() &&
          std::ranges::equal(indices,
                             std::views::iota(indices[0], indices[0] + std::ssize(indices)));
      run_starts_.push_back(is_run ? std::optional(indices[0]) : std::nullopt);
    });
  }

  [[nodiscard]] Terms terms() const {
    Terms result;
    for (Index k = 0; k < count(); ++k) {
      const auto indices = slices_.indices(k, nullptr);
      result.emplace_back(fs()[k], std::vector(indices.begin(), indices.end()));
    }
    return result;
  }

  [[nodiscard]] const Groups& slices() const { return slices_; }

  void check(const Layout& x) const { slices_.check_size(name(), x.shape.size(), "terms"); }

  [[nodiscard]] Tasks plan(const Layout& x) const {
    return {count(), !slices_.covers(x.shape.size()), has_empty_part_};
  }

  template <class T>
  double run_task(Index k, const Layout& x, const Operands<T>& whole) const {
    const Layout part{{slices_.size(k)}};
    const auto apply = [&](const Operands<T>& at) { return run_part(k, part, at); };
    if (x.order == Order::C && run_starts_[k]) return apply(whole.from(*run_starts_[k]));
    const auto indices = slices_.indices(k, nullptr);
    const auto gather = [&](const T* array, T* to) {
      for_each_position(indices, x, [=](Index j, Index at) { to[j] = array[at]; });
    };
    const auto scatter = [&](const T* result) {
      for_each_position(indices, x,
                        [=, out = whole.out](Index j, Index at) { out[at] = result[j]; });
    };
    return through_copies<T>(k, slices_.size(k), whole, gather, apply, scatter);
  }

 private:
  /// Calls `visit(j, position in memory)` on each of the indices.
  template <class Visit>
  PROXBASE_KERNEL static void for_each_position(std::span<const Index> indices, const Layout& x,
                                                Visit visit) {
    const Index count = std::ssize(indices);
    if (x.order == Order::C) {
      PROXBASE_UNROLL for (Index j = 0; j < count; ++j) visit(j, indices[j]);
    } else {
      for (Index j = 0; j < count; ++j) visit(j, x.position(indices[j]));
    }
  }

  template <std::size_t I>
  static std::vector<std::tuple_element_t<I, Terms::value_type>> column(const Terms& terms) {
    std::vector<std::tuple_element_t<I, Terms::value_type>> result;
    result.reserve(terms.size());
    for (const auto& term : terms) result.push_back(std::get<I>(term));
    return result;
  }

  Groups slices_;
  std::vector<std::optional<Index>> run_starts_;
  bool has_empty_part_ = false;
};

}  // namespace proxbase
