#pragma once

#include "proxbase/calculus/detail/parts/axis.hpp"
#include "proxbase/calculus/detail/parts/by_parts.hpp"

namespace proxbase {

/// Σ fₖ(xₖ) for the slices xₖ of an array along `axis`, one for each function.
///
/// Its prox and gradient act slice by slice. axis=0 takes a stack of matrices of shape (K, m, n).
template <class List>
class SliceSum : public Blockwise<SliceSum<List>, List> {
 public:
  explicit SliceSum(List fs, Index axis = -1)
      : Blockwise<SliceSum, List>("SliceSum", std::move(fs)), axis_(axis) {
    std::optional<Shape> slice;
    for_each_part(this->fs(),
                  [&](const Description& f, Index /*k*/) { slice = slice ? slice : f.shape(); });
    if (!slice) return;
    const Index place = axis < 0 ? axis + slice->rank() + 1 : axis;
    if (place < 0 || place > slice->rank())
      fail(this->name(), "axis ", axis, " is out of range for slices of shape ", *slice);
    Shape whole;
    for (int other = 0; other <= slice->rank(); ++other)
      whole.push_back(other == place ? this->count() : (*slice)[other - (other > place)]);
    this->declare_shape(whole);
    this->check_with_each(Layout{*slice});
  }

  template <FunctionType... Fs>
  explicit SliceSum(Fs... fs) : SliceSum(List{std::move(fs)...}) {}

  [[nodiscard]] Index axis() const { return axis_; }

  void check(const Layout& x) const {
    const AlongAxis along(this->name(), x, axis_);
    if (along.length != this->count()) {
      fail(this->name(), "x must have a slice for each of the ", this->count(),
           " functions along axis ", axis_, ", got shape ", x.shape);
    }
    this->check_with_each(along.across);
  }

  [[nodiscard]] auto plan(const Layout& x) const {
    return typename SliceSum::Tasks{.count = this->count(), .have_empty_part = x.shape.size() == 0};
  }

  template <class T>
  double run_task(Index k, const Layout& x, const Operands<T>& whole) const {
    const AlongAxis along(this->name(), x, axis_);
    const Layout& slice = along.across;
    const auto apply = [&](const Operands<T>& at) { return this->run_part(k, slice, at); };
    if (along.outer == 1 || along.length == 1 || x.shape.size() == 0)
      return apply(whole.from(k * slice.shape.size()));
    // In memory a slice is `outer` rows of `inner` entries, with those of the other slices between.
    // Rows of one entry are copied as a single strided run.
    const Layout rows{along.inner > 1 ? Shape{along.outer, along.inner} : Shape{along.outer}};
    const auto in = [&]<class S>(S* array) {
      return Strided<S>{array + k * along.inner, rows.shape, {along.length * along.inner, 1}};
    };
    return this->template through_copies<T>(
        k, slice.shape.size(), whole,
        [&](const T* array, T* to) { gather(in(array), View<T>(to, rows)); }, apply,
        [&](const T* result) { scatter<T>({result, rows}, in(whole.out)); });
  }

 private:
  Index axis_;
};

template <FunctionType... Fs>
SliceSum(Fs...) -> SliceSum<std::tuple<Fs...>>;

}  // namespace proxbase
