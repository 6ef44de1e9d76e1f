#pragma once

#include "proxbase/simd/math.hpp"

namespace proxbase {

/// A root z, and log(z / q).
template <Real V>
struct OmegaRoot {
  V z;
  V log_ratio;
};

/// The root z of z + mu log(z / q) = v, for positive mu and q. It is mu ω(u) at u = v/mu +
/// log(q/mu), with Wright's ω, but is computed from v, mu and q themselves: u may overflow, and its
/// rounding would cost as many ulps as log(q/mu) is large.
template <Real V>
OmegaRoot<V> scaled_wright_omega(V v, Like<V> mu, Like<V> q) {
  const V inverse_mu = 1 / mu;
  const V mu_u = multiply_add(mu, log(q) - log(mu), v);
  const V u = mu_u * inverse_mu;

  // A first guess within 0.5%, from minimax fits of ω(u)/eᵘ for u < 2 and of ω(u)/u beyond.
  const V mu_exp_u = q * exp(v * inverse_mu);
  const V e = mu_exp_u * inverse_mu;
  const V m = min(u, 1e4);
  const auto low = u < 2;
  const V ratio = select(low, polynomial(e, 1, 0.46957), polynomial(m, -6.4232, 5.8795, 1)) /
                  select(low, polynomial(e, 1, 1.4195, 0.17931), polynomial(m, -13.211, 10.575, 1));
  const V guess = select(low, mu_exp_u, mu_u) * ratio;

  // The root is guess · (1 + δ), where δ + p (log(1 + δ) − δ) = r. That series, inverted to the
  // fifth order, is exact to rounding.
  const V inverse_slope = 1 / (mu + guess);
  const V p = mu * inverse_slope;
  const V log_ratio =
      log(min(guess * (1 / q), std::numeric_limits<typename ScalarOf<V>::type>::max()));
  const V r = (v - guess - mu * log_ratio) * inverse_slope;
  const V series =
      polynomial(r, 0.5, polynomial(p, -1. / 3, 0.5), polynomial(p, 0.25, -5. / 6, 5. / 8),
                 polynomial(p, -0.2, 13. / 12, -1.75, 7. / 8));
  const V remainder = r * r * series;
  const V delta = multiply_add(p, remainder, r);

  // Only a guess that underflowed or is infinite has a large residual, and it needs no correction.
  const auto corrected = abs(r) < 0.01;
  return {select(corrected, multiply_add(guess, delta, guess), guess),
          select(corrected, log_ratio + (delta - remainder), log_ratio)};
}

}  // namespace proxbase
