#pragma once

#include <random>
#include <string>
#include <vector>

#include "proxbase/core/function.hpp"

namespace proxbase {

/// Checks a function of your own against the laws that every function of the library obeys, at
/// random points of the given shape and scale. Returns a line for each law that fails.
template <Precision T = double, FunctionType F>
std::vector<std::string> violated_laws(const F& f, const Shape& shape, double scale = 1,
                                       double tolerance = 1000 * kEpsilon<T>) {
  using Vector = Eigen::VectorX<T>;
  const Layout layout{shape};
  const auto seen = [&](auto& v) { return decltype(strided(v))::contiguous(v.data(), layout); };
  std::mt19937_64 engine(1);  // NOLINT(bugprone-random-generator-seed): results must repeat
  std::normal_distribution<T> normal(0, static_cast<T>(scale));
  const auto draw = [&] {
    return Vector(Vector::NullaryExpr(shape.size(), [&] { return normal(engine); }));
  };
  const auto value = [&](const Vector& x) { return f(seen(x)); };
  const auto prox = [&](const Vector& x, double gamma) {
    Vector z(x.size());
    f.prox(seen(x), gamma, seen(z));
    return z;
  };

  std::vector<std::string> violated;
  const auto law = [&](const std::string& text, bool holds) {
    if (!holds && std::ranges::find(violated, text) == violated.end()) violated.push_back(text);
  };
  const double squares = scale * scale * static_cast<double>(shape.size());
  const auto at_most = [&](double a, double b) {
    return a <= b || a - b <= tolerance * (abs(b) + squares);
  };
  const auto same = [&](double a, double b) { return at_most(a, b) && at_most(b, a); };

  for (const double gamma : {0.1, 0.7, 1.0, 2.5, 9.0}) {
    const Vector x = draw();
    const Vector y = draw();
    const Vector p = f.is_proximable() ? prox(x, gamma) : x;
    const Vector q = f.is_proximable() ? prox(y, gamma) : y;

    if (f.is_proximable()) {
      const auto cost = [&](const Vector& z) {
        return value(z) + (z - x).squaredNorm() / (2 * gamma);
      };
      law("the value at a proximal point is finite", std::isfinite(value(p)));
      for (const Vector& rival : {x, q, prox(x + draw() / 100, gamma), prox(x, gamma * 0.9),
                                  prox(x, gamma * 1.1), Vector(p + draw() / 100)}) {
        law("no other point beats the prox", at_most(cost(p), cost(rival)));
      }
      law("the prox of a convex function is firmly nonexpansive",
          !f.is_convex() || at_most((p - q).squaredNorm(), (p - q).dot(x - y)));
      Vector z = x;
      law("value_and_prox gives the value at the prox",
          same(f.value_and_prox(seen(z), gamma, seen(z)), value(p)));
      law("the prox in place equals the prox out of place",
          (z - p).norm() <= tolerance * std::sqrt(squares));
      law("an indicator is 0 at its projection", !f.is_indicator() || value(p) == 0);
      law("zero stays zero", !f.preserves_zeros() || prox(0 * x, gamma).isZero(0));
      for (Index i = 0; f.is_separable() && i < shape.size(); ++i) {
        law("prox_entry agrees with prox",
            abs(f.prox_entry(x[i], i, gamma, shape) - p[i]) <= tolerance * std::sqrt(squares));
      }
      z = x;
      z[0] = static_cast<T>(kNaN);
      try {
        law("a NaN stays NaN", std::isnan(prox(z, gamma)[0]));
      } catch (const ValueError&) {
        law("a separable function takes NaN", !f.is_separable());
      }
    }

    if (f.is_smooth()) {
      Vector at_p(p.size());
      Vector at_q(q.size());
      law("value_and_gradient gives the value",
          same(f.value_and_gradient(seen(p), seen(at_p)), value(p)));
      f.gradient(seen(q), seen(at_q));
      const auto h = static_cast<T>(std::cbrt(kEpsilon<T>));
      const double slope = (value(p + h * (q - p)) - value(p - h * (q - p))) / (2 * h);
      law("the gradient matches finite differences",
          abs(slope - at_p.dot(q - p)) <= 10 * h * (at_p.norm() + at_q.norm()) * (q - p).norm());
      law("lipschitz bounds the change of the gradient",
          !((at_p - at_q).norm() > f.lipschitz() * (p - q).norm() * (1 + tolerance)));
    }

    law("a convex function lies under its chords",
        !f.is_convex() || at_most(value((p + q) / 2), (value(p) + value(q)) / 2));
    law("the order of the entries does not matter",
        !f.is_permutation_invariant() || same(value(p.reverse()), value(p)));
    law("the signs of the entries do not matter",
        !f.is_sign_invariant() || same(value(p.cwiseAbs()), value(p)));
    law("a homogeneous function scales", !f.is_homogeneous() || same(value(2 * p), 2 * value(p)));
  }
  return violated;
}

}  // namespace proxbase
