#pragma once

#include "proxbase/calculus/detail/parts/by_parts.hpp"

namespace proxbase {

/// Σ fₖ(xₖ) for a tuple x of arrays, one for each function.
///
/// Its prox and gradient act array by array, and are tuples too.
template <class List>
class SeparableSum : public Blockwise<SeparableSum<List>, List> {
 public:
  explicit SeparableSum(List fs) : Blockwise<SeparableSum, List>("SeparableSum", std::move(fs)) {
    Traits& traits = this->declared_traits();
    traits.takes_tuples = traits.takes_unjoined_tuples = true;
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

  [[nodiscard]] auto plan(const Layout& x) const {
    typename SeparableSum::Tasks tasks{this->count()};
    starts_->assign(1, 0);
    for (const Layout& part : x.parts) {
      tasks.have_empty_part |= part.shape.size() == 0;
      starts_->push_back(starts_->back() + part.shape.size());
    }
    return tasks;
  }

  template <class T>
  double run_task(Index k, const Layout& x, const Operands<T>& whole) const {
    if (!x.arrays) return this->run_part(k, x.parts[k], whole.from((*starts_)[k]));
    Operands<T> at = whole;
    at.x = static_cast<const T*>(x.arrays[k].x);
    at.out = static_cast<T*>(x.arrays[k].out);
    return this->run_part(k, x.parts[k], at);
  }

 private:
  Cold<std::vector<Index>> starts_;
};

template <FunctionType... Fs>
SeparableSum(Fs...) -> SeparableSum<std::tuple<Fs...>>;

}  // namespace proxbase
