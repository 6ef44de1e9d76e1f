#pragma once

#include "proxbase/core/function/description.hpp"

namespace proxbase {

/// The oracles that tuples and complex arrays have.
enum class Oracle : std::uint8_t { Value, Prox, ValueAndProx, Gradient, ValueAndGradient };

inline bool gives_value_and_array(Oracle oracle) {
  return oracle == Oracle::ValueAndProx || oracle == Oracle::ValueAndGradient;
}

inline void require_offered(const Description& f, Oracle oracle) {
  if (oracle == Oracle::Prox || oracle == Oracle::ValueAndProx)
    f.require_oracle(f.is_proximable(), "prox", "a proximable function");
  if (oracle == Oracle::Gradient || oracle == Oracle::ValueAndGradient)
    f.require_oracle(f.is_smooth(), "gradient", "a smooth function");
}

template <class T, class F>
double run_oracle(const F& f, Oracle oracle, const Input<T>& x, Step<T> gamma, const View<T>& out) {
  switch (oracle) {
    case Oracle::Value:
      return f.do_value(x, 0);
    case Oracle::ValueAndProx:
      return f.do_value_and_prox(x, gamma, out);
    case Oracle::ValueAndGradient:
      return f.do_value_and_gradient(x, out);
    case Oracle::Prox:
      f.do_prox(x, gamma, out);
      break;
    case Oracle::Gradient:
      f.do_gradient(x, out);
      break;
  }
  return 0;
}

}  // namespace proxbase
