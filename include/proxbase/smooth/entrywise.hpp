#pragma once

#include "proxbase/core/function.hpp"
#include "proxbase/smooth/any_loss.hpp"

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
                               .differentiable_prox = true,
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
    evaluate<T>(x, &LossBlock::second_derivs, out.data);
  }

  template <class T>
  void do_prox(View<const T> x, Step<T> gamma, View<T> out) const {
    in_pieces(x, [&](Index first, Piece& piece) {
      for (Index i = 0; i < piece.size; ++i) piece.weight[i] *= gamma[first + i];
      solve(piece);
      std::copy_n(piece.x.begin(), piece.size, out.data + first);
      return 0.0;
    });
  }

  template <class T>
  void do_prox_jvp(View<const T> x, View<const T> v, Step<T> gamma, View<T> out) const {
    do_prox(x, gamma, out);
    do_curvature<T>(out, out);
    transform(
        out, [](auto along, auto step, auto bend) { return along / multiply_add(step, bend, 1); },
        v, gamma, out);
  }

  [[nodiscard]] double do_lipschitz() const {
    return weights_.values().empty()
               ? 0
               : weighted(std::ranges::max(weights_.values()), loss_.curvature());
  }

  void do_coordinate_lipschitz(View<double> out) const {
    for (Index i = 0; i < out.size; ++i)
      out[i] = weighted(weights_.at(out.flat_index(i), out.shape()), loss_.curvature());
  }

  [[nodiscard]] Entrywise do_restrict(const Entries& kept) const {
    return {loss_, y_.take(kept), weights_.take(kept)};
  }

 private:
  static constexpr Index kPiece = 256;
  using Numbers = std::array<double, kPiece>;

  /// Some entries, in double precision as the losses are.
  struct Piece {
    Index size;
    Numbers x;
    Numbers y;
    Numbers weight;
  };

  /// A zero weight frees an entry whatever its loss.
  static double weighted(double weight, double amount) {
    return weight == 0 ? zero_or_nan(amount) : weight * amount;
  }

  template <class T>
  double in_pieces(const View<const T>& x, FunctionRef<double(Index, Piece&)> visit) const {
    double total = 0;
    Piece piece;
    for (Index first = 0; first < x.size; first += kPiece) {
      const View<const T> part = x.part(first, piece.size = std::min(kPiece, x.size - first));
      std::ranges::copy(part, piece.x.begin());
      for (const auto& [parameter, values] :
           {std::pair(&y_, piece.y.data()), std::pair(&weights_, piece.weight.data())}) {
        assign<double>({values, part}, {parameter->read(part, values), part});
      }
      total += visit(first, piece);
    }
    return total;
  }

  void apply(double* LossBlock::* wanted, Index size, const double* at, const double* y,
             double* to) const {
    LossBlock block{size, at, y};
    block.*wanted = to;
    loss_.evaluate(block);
  }

  /// Writes the weighted results to `out`, if there is one, and returns their sum.
  template <class T>
  double evaluate(const View<const T>& x, double* LossBlock::* wanted, T* out) const {
    return in_pieces(x, [&](Index first, Piece& piece) {
      Numbers results;
      apply(wanted, piece.size, piece.x.data(), piece.y.data(), results.data());
      for (Index i = 0; i < piece.size; ++i) results[i] = weighted(piece.weight[i], results[i]);
      if (out) std::copy_n(results.begin(), piece.size, out + first);
      return std::reduce(results.begin(), results.begin() + piece.size);
    });
  }

  /// The number that has as many doubles before it as after, between two others.
  static double midway(double low, double high) {
    const auto rank = [](double v) {
      return std::bit_cast<std::int64_t>(abs(v)) * (v < 0 ? -1 : 1);
    };
    const std::int64_t middle = std::midpoint(rank(low), rank(high));
    return std::copysign(std::bit_cast<double>(std::abs(middle)), static_cast<double>(middle));
  }

  /// Replaces x by the prox, with the steps in `weight`. Entries leave the list as they converge.
  PROXBASE_NOINLINE void solve(Piece& piece) const {
    struct Search {
      Index entry;
      double low;
      double high;
      double last_move;
    };
    std::array<Search, kPiece> searches;
    Numbers at = piece.x;
    Numbers slopes;
    Numbers bends;
    Index count = piece.size;
    for (Index i = 0; i < count; ++i) searches[i] = {i, -kInfinity, kInfinity, kInfinity};
    while (count > 0) {
      apply(&LossBlock::derivs, count, at.data(), piece.y.data(), slopes.data());
      apply(&LossBlock::second_derivs, count, at.data(), piece.y.data(), bends.data());
      Index kept = 0;
      for (Index j = 0; j < count; ++j) {
        auto [i, low, high, last_move] = searches[j];
        const double z = at[j];
        const double pull = weighted(piece.weight[i], slopes[j]);
        const double residual = z - piece.x[i] + pull;
        // The residual rises at least as fast as z, which bounds the root from the other side too.
        low = max(low, residual > 0 ? z - residual : z);
        high = min(high, residual > 0 ? z : z - residual);
        const double rate = 1 + weighted(piece.weight[i], bends[j]);
        double next = z - residual / rate;
        const double rounding =
            2 * kEpsilon<double> * (abs(z) + (abs(piece.x[i]) + abs(pull)) / rate);
        const bool done = abs(next - z) <= rounding && rounding < kInfinity;
        if (!done && !(next >= low && next <= high && abs(next - z) < last_move / 2))
          next = midway(low, high);
        if (done || !std::isfinite(piece.x[i]) || std::isnan(residual) || next == z) {
          if (std::isfinite(piece.x[i])) piece.x[i] = next + zero_or_nan(residual);
          continue;
        }
        searches[kept] = {i, low, high, abs(next - z)};
        piece.y[kept] = piece.y[j];
        at[kept++] = next;
      }
      count = kept;
    }
  }

  AnyLoss loss_;
  Parameter y_;
  Parameter weights_;
};

}  // namespace proxbase
