#pragma once

#include "proxbase/calculus/detail/affine/form.hpp"

namespace proxbase {

template <FunctionType Core>
class Affine;

/// A function as an affine form around a core, which is itself no such form.
template <FunctionType Core>
struct AffineParts {
  Core core;
  AffineForm form;
};

template <class F>
concept AffineType = std::derived_from<F, Affine<typename F::Core>>;

template <FunctionType F>
auto affine_parts(const F& f) {
  if constexpr (AffineType<F>) {
    return AffineParts<typename F::Core>{f.core(), f.form()};
  } else if constexpr (std::same_as<F, AnyFunction>) {
    AffineParts<F> parts{f, {}};
    while (const auto* const plus = as<PlusConstant>(parts.core)) {
      if (!std::isfinite(parts.form.d + plus->d())) break;
      parts.form.d += plus->d();
      parts.core = F(plus->f());
    }
    const auto* const affine = as<Affine<F>>(parts.core);
    return affine ? AffineParts<F>{affine->core(), affine->form().tilted(0.0, parts.form.d)}
                  : parts;
  } else {
    return AffineParts<F>{f, {}};
  }
}

template <FunctionType F>
using CoreOf = decltype(affine_parts(std::declval<const F&>()).core);

}  // namespace proxbase
