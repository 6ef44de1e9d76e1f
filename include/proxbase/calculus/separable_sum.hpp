#pragma once

#include "proxbase/calculus/detail/parts/blockwise.hpp"

namespace proxbase {

/// Σ fₖ(xₖ) for a tuple x of arrays, one for each function.
///
/// Its prox and gradient act array by array, and are tuples too.
template <class List>
class SeparableSum : public Blockwise<SeparableSum<List>, List> {
 public:
  explicit SeparableSum(List fs) : Blockwise<SeparableSum, List>("SeparableSum", std::move(fs)) {
    Traits& traits = this->declared_traits();
    traits.takes_tuples = true;
    traits.many_steps = traits.differentiable_prox = false;
  }

  template <FunctionType... Fs>
  explicit SeparableSum(Fs... fs) : SeparableSum(List{std::move(fs)...}) {}

  void check(const Layout& x) const {
    if (x.parts.empty())
      fail<TypeError>(this->name(), "x must be a tuple of ", this->count(),
                      " arrays, got an array of shape ", x.shape);
    if (std::ssize(x.parts) != this->count())
      fail(this->name(), "x must be a tuple of ", this->count(), " arrays, got ", x.parts.size());
    for_each_part(this->fs(), [&](const auto& f, Index k) {
      if (!x.parts[k].parts.empty() && !f.traits().takes_tuples) {
        fail<TypeError>(this->name(), "x[", k, "] must be an array, as ", f.name(),
                        " needs, got a tuple");
      }
      f.check(x.parts[k]);
    });
  }

  static Layout block_layout(const Layout& x, Index k) { return x.parts[k]; }

  template <class T>
  static Strided<T> block_of(T* data, const Layout& x, Index k, Index entries_before) {
    return Strided<T>::contiguous(data + entries_before, x.parts[k]);
  }
};

template <FunctionType... Fs>
SeparableSum(Fs...) -> SeparableSum<std::tuple<Fs...>>;

}  // namespace proxbase
