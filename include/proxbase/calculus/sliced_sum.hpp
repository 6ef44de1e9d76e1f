#pragma once

#include "proxbase/calculus/blockwise.hpp"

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
    for_each_part(fs(), [&](const AnyFunction& f, Index k) { f.check(block_layout({}, k)); });
  }

  [[nodiscard]] Terms terms() const {
    Terms result;
    for (Index k = 0; k < count(); ++k) {
      const auto indices = slices_.indices(k, nullptr);
      result.emplace_back(fs()[k], std::vector(indices.begin(), indices.end()));
    }
    return result;
  }

  void check(const Layout& x) const { slices_.check_size(name(), x.shape.size(), "terms"); }

  [[nodiscard]] Layout block_layout(const Layout& /*x*/, Index k) const {
    return {{slices_.size(k)}};
  }
  [[nodiscard]] bool covers(const Layout& x) const { return slices_.covers(x.shape.size()); }

  template <class T>
  const T* read_block(const T* data, const Layout& x, Index k, Index before, T* space) const {
    if (slices_.is_consecutive() && x.order == Order::C) return data + before;
    for (Index j = 0; j < slices_.size(k); ++j)
      space[j] = data[x.position(slices_.member(before + j))];
    return space;
  }

  template <class T>
  void write_block(const T* values, T* data, const Layout& x, Index k, Index before) const {
    for (Index j = 0; j < slices_.size(k); ++j)
      data[x.position(slices_.member(before + j))] = values[j];
  }

 private:
  template <std::size_t I>
  static std::vector<std::tuple_element_t<I, Terms::value_type>> column(const Terms& terms) {
    std::vector<std::tuple_element_t<I, Terms::value_type>> result;
    result.reserve(terms.size());
    for (const auto& term : terms) result.push_back(std::get<I>(term));
    return result;
  }

  Groups slices_;
};

}  // namespace proxbase
