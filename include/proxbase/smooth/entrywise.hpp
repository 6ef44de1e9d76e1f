#pragma once

#include "proxbase/core/plus_constant.hpp"
#include "proxbase/smooth/loss_prox.hpp"

namespace proxbase {

/// Σ wᵢ loss(xᵢ, yᵢ), for any of the scalar losses.
///
/// It is smooth and separable. Its prox solves z + γ w loss′(z, y) = x for each entry, by Newton's
/// method inside a bracket.
class Entrywise : public Function<Entrywise> {
 public:
  Entrywise(AnyLoss loss, const Parameter& y, const Parameter& weights = {})
      : Function("Entrywise", {.smooth = true,
                               .proximable = true,
                               .separable = true,
                               .convex = true,
                               .permutation_invariant = y.is_uniform() && weights.is_uniform(),
                               .many_steps = true,
                               .calls_back = loss.calls_back(),
                               .sloped = true,
                               .differentiable_prox = loss.has_deriv2(),
                               .depth = checked_depth("Entrywise", loss.depth()),
                               .cost = 100}),
        loss_(std::move(loss)),
        y_(kFinite.check(name(), "y", require("y", y, loss_.labels()))),
        weights_(require("weights", weights.otherwise(1), kNonnegative)) {}

  [[nodiscard]] const AnyLoss& loss() const { return loss_; }
  [[nodiscard]] const Parameter& y() const { return y_; }
  [[nodiscard]] const Parameter& weights() const { return weights_; }

  template <class T>
  double do_value(View<const T> x, double /*slack*/) const {
    return evaluate<T>(x, &LossBlock::values, nullptr);
  }

  template <class T>
  void do_gradient(View<const T> x, View<T> out) const {
    evaluate<T>(x, &LossBlock::derivs, out.data);
  }

  template <class T>
  void do_slope(View<const T> x, Side /*side*/, View<T> out) const {
    do_gradient(x, out);
  }

  template <class T>
  void do_curvature(View<const T> x, View<T> out) const {
    loss_.require_deriv2(name());
    evaluate<T>(x, &LossBlock::second_derivs, out.data);
  }

  template <class T>
  void do_prox(View<const T> x, Step<T> gamma, View<T> out) const {
    in_pieces(x, [&](Index first, const View<const double>& at, const double* y) {
      alignas(kCacheLine) Numbers steps;
      const View<double> weighted(steps.data(), at);
      if (gamma.is_scalar()) {
        transform(weighted, std::multiplies<>(), gamma.scalar, weights_);
      } else {
        std::copy_n(gamma.entries + first, at.size, steps.data());
        transform(weighted, std::multiplies<>(), weighted, weights_);
      }
      LossProx search;
      std::copy_n(search.solve(loss_, at.size, at.data, y, steps.data(), kEpsilon<T>), at.size,
                  out.data + first);
      return 0.0;
    });
  }

  template <class T>
  void do_prox_jvp(View<const T> x, View<const T> v, Step<T> gamma, View<T> out) const {
    do_prox(x, gamma, out);
    do_curvature<T>(out, out);
    transform(
        out,
        [](auto along, auto step, auto curvature) {
          return along / multiply_add(step, curvature, 1);
        },
        v, gamma, out);
  }

  [[nodiscard]] double do_lipschitz() const {
    return weights_.values().empty()
               ? 0
               : weighted_loss(std::ranges::max(weights_.values()), loss_.curvature());
  }

  void do_coordinate_lipschitz(View<double> out) const {
    for (Index i = 0; i < out.size; ++i)
      out[i] = weighted_loss(weights_.at(out.flat_index(i), out.shape()), loss_.curvature());
  }

  [[nodiscard]] Entrywise do_restrict(const Entries& kept) const {
    return {loss_, y_.take(kept), weights_.take(kept)};
  }

 private:
  using Numbers = LossProx::Numbers;

  /// Adds up `visit(first, x, y)` over pieces of x, in double precision as the losses are.
  template <class T>
  double in_pieces(
      const View<const T>& x,
      FunctionRef<double(Index, const View<const double>&, const double*)> visit) const {
    double total = 0;
    alignas(kCacheLine) std::array<Numbers, 2> buffers;
    auto& [points, labels] = buffers;
    for (Index first = 0; first < x.size; first += LossProx::kMostEntries) {
      const View<const T> part = x.part(first, std::min(LossProx::kMostEntries, x.size - first));
      std::ranges::copy(part, points.begin());
      total += visit(first, {points.data(), part}, y_.read(part, labels.data()));
    }
    return total;
  }

  /// Writes the weighted results to `out`, if there is one, and returns their sum.
  template <class T>
  double evaluate(const View<const T>& x, double* LossBlock::* wanted, T* out) const {
    return in_pieces(x, [&](Index first, const View<const double>& at, const double* y) {
      alignas(kCacheLine) Numbers numbers;
      const View<double> results(numbers.data(), at);
      LossBlock block{at.size, at.data, y};
      block.*wanted = results.data;
      loss_.evaluate(block);
      const auto weigh_result = [](auto result, auto weight) {
        const auto term = weighted_loss(weight, result);
        return Evaluated<Pack<double>>{term, term};
      };
      const double total = transform_and_sum(results, weigh_result, results, weights_);
      if (out) std::ranges::copy(results, out + first);
      return total;
    });
  }

  AnyLoss loss_;
  Parameter y_;
  Parameter weights_;
};

}  // namespace proxbase
