#pragma once

#include "proxbase/calculus/detail/parts/blockwise.hpp"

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
      f.check(block_layout({}, k));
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

  [[nodiscard]] Layout block_layout(const Layout& /*x*/, Index k) const {
    return {{slices_.size(k)}};
  }
  [[nodiscard]] bool covers(const Layout& x) const { return slices_.covers(x.shape.size()); }

  [[nodiscard]] std::optional<Index> block_start(const void* /*data*/, const Layout& x, Index k,
                                                 Index /*before*/) const {
    return x.order == Order::C ? run_starts_[k] : std::nullopt;
  }

  template <class T>
  void read_block(const T* data, const Layout& x, Index k, Index /*before*/, T* values) const {
    for (const Index i : slices_.indices(k, nullptr)) *values++ = data[x.position(i)];
  }

  template <class T>
  void write_block(const T* values, T* data, const Layout& x, Index k, Index /*before*/) const {
    for (const Index i : slices_.indices(k, nullptr)) data[x.position(i)] = *values++;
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
  std::vector<std::optional<Index>> run_starts_;
};

}  // namespace proxbase
