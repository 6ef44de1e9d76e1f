#pragma once

#include <memory>
#include <typeinfo>

#include "proxbase/core/array/workspace.hpp"
#include "proxbase/core/kernels.hpp"
#include "proxbase/simd/lanes.hpp"

namespace proxbase {

/// The loss ℓ(η, y) of an observation y as a convex function of its linear predictor η. Like a
/// ScalarRule it is written once over a Real, with `select` in place of branches.
///
///     V operator()(V eta, V y)
///     V deriv(V eta, V y)                 with respect to η
///     V deriv2(V eta, V y)
///     double curvature()                  a bound on deriv2; infinite if there is none
///     Requirement kLabels                 optional: what y must be, beyond finite
template <class Loss>
concept ScalarLoss = requires(const Loss& loss, double v) {
  { loss(v, v) } -> std::same_as<double>;
  { loss.deriv(v, v) } -> std::same_as<double>;
  { loss.deriv2(v, v) } -> std::same_as<double>;
  { loss.curvature() } -> std::same_as<double>;
};

/// Gives a scalar loss what follows from its methods.
template <class Loss>
struct LossMethods {
  template <Real V>
  std::pair<V, V> value_and_deriv(V eta, Like<V> y) const {
    const Loss& loss = static_cast<const Loss&>(*this);
    return {loss(eta, y), loss.deriv(eta, y)};
  }
};

/// weight · amount, where a zero weight frees an entry whatever its loss.
template <Real V>
V weighted_loss(V weight, Like<V> amount) {
  return select(weight == 0, zero_or_nan(amount), weight * amount);
}

/// At most a block of observations, and where to write what is wanted of each; null if it is not.
/// `derivs` or `second_derivs` may be `eta`, and the second does not come with `values`.
struct LossBlock {
  Index size;
  const double* eta;
  const double* y;
  double* values = nullptr;
  double* derivs = nullptr;
  double* second_derivs = nullptr;
};

template <ScalarLoss Loss>
PROXBASE_KERNEL void evaluate_block(const Loss& shared, const LossBlock& given) {
  // Local copies, which the compiler knows that no store can change.
  const Loss loss = shared;
  const LossBlock block = given;
  const auto each = [&](auto write) {
    for_each_pack<double>(
        block.size, [&](auto lanes) { write(lanes, lanes.load(block.eta), lanes.load(block.y)); });
  };
  // Two results are written side by side, so that the compiler computes what they share once.
  if (block.second_derivs && block.derivs) {
    each([&](auto lanes, auto eta, auto y) {
      auto [first, second] = std::pair(loss.deriv(eta, y), loss.deriv2(eta, y));
      lanes.store(block.derivs, first);
      lanes.store(block.second_derivs, second);
    });
  } else if (block.second_derivs) {
    each([&](auto lanes, auto eta, auto y) {
      lanes.store(block.second_derivs, loss.deriv2(eta, y));
    });
  } else if (!block.values) {
    each([&](auto lanes, auto eta, auto y) { lanes.store(block.derivs, loss.deriv(eta, y)); });
  } else if (!block.derivs) {
    each([&](auto lanes, auto eta, auto y) { lanes.store(block.values, loss(eta, y)); });
  } else {
    each([&](auto lanes, auto eta, auto y) {
      auto [value, deriv] = std::pair(loss(eta, y), loss.deriv(eta, y));
      lanes.store(block.values, value);
      lanes.store(block.derivs, deriv);
    });
  }
}

/// A ScalarLoss, or a type with an `evaluate_block` of its own.
template <class Loss>
concept BlockLoss = requires(const Loss& loss, const LossBlock& block) {
  evaluate_block(loss, block);
  loss.curvature();
};

/// Any scalar loss, chosen at run time. It costs one indirect call per block.
class AnyLoss {
 public:
  template <BlockLoss Loss>
  // NOLINTNEXTLINE(google-explicit-constructor): every loss is one
  AnyLoss(const Loss& loss)
      : loss_(std::make_shared<const Loss>(loss)),
        type_(&typeid(Loss)),
        evaluate_([](const void* erased, const LossBlock& block) {
          evaluate_block(*static_cast<const Loss*>(erased), block);
        }),
        curvature_(loss.curvature()) {
    if constexpr (requires { Loss::kLabels; }) labels_ = Loss::kLabels;
    if constexpr (requires { loss.calls_back(); }) calls_back_ = loss.calls_back();
    if constexpr (requires { loss.depth(); }) depth_ = loss.depth();
    if constexpr (requires { loss.has_deriv2(); }) has_deriv2_ = loss.has_deriv2();
  }

  /// The loss inside, if it is a Loss.
  template <class Loss>
  [[nodiscard]] const Loss* as() const {
    return *type_ == typeid(Loss) ? static_cast<const Loss*>(loss_.get()) : nullptr;
  }

  void evaluate(const LossBlock& block) const { evaluate_(loss_.get(), block); }
  [[nodiscard]] double curvature() const { return curvature_; }
  [[nodiscard]] const Requirement& labels() const { return labels_; }
  /// See Traits::calls_back.
  [[nodiscard]] bool calls_back() const { return calls_back_; }
  /// See Traits::depth.
  [[nodiscard]] int depth() const { return depth_; }
  /// If not, its second derivatives are estimates, which may guide a search but are no result.
  [[nodiscard]] bool has_deriv2() const { return has_deriv2_; }

  void require_deriv2(std::string_view who) const {
    if (!has_deriv2_)
      fail<NotImplementedError>(who, "the loss has no second derivative; define _deriv2(eta, y)");
  }

 private:
  std::shared_ptr<const void> loss_;
  const std::type_info* type_;
  void (*evaluate_)(const void*, const LossBlock&);
  double curvature_;
  Requirement labels_ = kFinite;
  bool calls_back_ = false;
  bool has_deriv2_ = true;
  int depth_ = 0;
};

}  // namespace proxbase
