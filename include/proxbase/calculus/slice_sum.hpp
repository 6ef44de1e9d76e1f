#pragma once

#include "proxbase/calculus/detail/parts/axis.hpp"
#include "proxbase/calculus/detail/parts/blockwise.hpp"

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

  [[nodiscard]] Layout block_layout(const Layout& x, Index /*k*/) const {
    return AlongAxis(this->name(), x, axis_).across;
  }

  template <class T>
  Strided<T> block_of(T* data, const Layout& x, Index k, Index /*entries_before*/) const {
    const AlongAxis along(this->name(), x, axis_);
    const Strided<T> whole = Strided<T>::contiguous(data, x);
    Strided<T> slice{data + (x.shape.size() > 0 ? k * along.inner : 0), along.across.shape};
    for (int other = 0; other < slice.shape.rank(); ++other)
      slice.strides[other] = whole.strides[other + (other >= along.axis)];
    return slice;
  }

 private:
  Index axis_;
};

template <FunctionType... Fs>
SliceSum(Fs...) -> SliceSum<std::tuple<Fs...>>;

}  // namespace proxbase
