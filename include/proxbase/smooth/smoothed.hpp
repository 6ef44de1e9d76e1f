#pragma once

#include "proxbase/core/any_function.hpp"
#include "proxbase/separable/rule.hpp"
#include "proxbase/smooth/any_loss.hpp"

namespace proxbase::losses {

/// The Moreau envelope of a convex scalar function phi at r = η − y: the least value over t of
/// phi(t) + (t − r)² / (2 gamma).
///
/// phi is a separable function whose parameters are numbers. Smoothed(NormL1(delta), 1) is
/// Huber(delta).
class Smoothed : public LossMethods<Smoothed> {
 public:
  Smoothed(AnyFunction phi, double gamma)
      : phi_(std::move(phi)), gamma_(kPositive.check("Smoothed", "gamma", gamma)) {
    if (!phi_.is_separable() || !phi_.is_convex()) {
      fail<TypeError>("Smoothed", "phi must be separable and convex, which ", phi_.name(),
                      " is not");
    }
    const Shape& shape = phi_.shape().value_or(phi_.parameter_shape());
    if (shape.size() != 1)
      fail("Smoothed", "the parameters of phi must be numbers, got shape ", shape);
    if (phi_.traits().singled_out > 0)
      fail("Smoothed", "phi must treat all entries alike, which a SlicedSum does not");
    one_entry_.shape = shape.rank() > 0 ? shape : Shape{1};
    sloped_ = has_slopes();
  }

  [[nodiscard]] const AnyFunction& phi() const { return phi_; }
  [[nodiscard]] double gamma() const { return gamma_; }
  [[nodiscard]] int depth() const { return phi_.traits().depth + 1; }
  [[nodiscard]] double curvature() const { return 1 / gamma_; }
  [[nodiscard]] bool calls_back() const { return phi_.traits().calls_back; }

  double operator()(double eta, double y) const { return one(&LossBlock::values, eta, y); }
  [[nodiscard]] double deriv(double eta, double y) const { return one(&LossBlock::derivs, eta, y); }
  [[nodiscard]] double deriv2(double eta, double y) const {
    return one(&LossBlock::second_derivs, eta, y);
  }

  friend void evaluate_block(const Smoothed& loss, const LossBlock& block) { loss.evaluate(block); }

 private:
  /// Every observation meets the term of the first entry.
  [[nodiscard]] View<double> view_of(double* values, Index count) const {
    static constexpr std::array<Index, kBlock> first{};
    return {values, Entries::listed(one_entry_, std::span(first).first(count))};
  }

  [[nodiscard]] bool has_slopes() const {
    double zero = 0;
    try {
      phi_.do_slope<double>(view_of(&zero, 1), Side::Left, view_of(&zero, 1));
    } catch (const NotImplementedError&) {
      return false;
    }
    return true;
  }

  [[nodiscard]] double one(double* LossBlock::* wanted, double eta, double y) const {
    double result = 0;
    LossBlock block{1, &eta, &y};
    block.*wanted = &result;
    evaluate(block);
    return result;
  }

  void evaluate(const LossBlock& block) const {
    std::array<BlockBuffer<double>, 4> buffers;
    const auto view = [&](double* values) { return view_of(values, block.size); };
    const auto residual = view(buffers[0].data());
    const auto nearest = view(buffers[1].data());
    const auto left = view(buffers[2].data());
    const auto right = view(buffers[3].data());
    transform(residual, std::minus<>(), block.eta, block.y);
    phi_.do_prox<double>(residual, {gamma_}, nearest);

    const auto& slope = residual;
    const auto& on_kink = left;
    if (sloped_ || block.second_derivs) {
      phi_.do_slope<double>(nearest, Side::Left, left);
      phi_.do_slope<double>(nearest, Side::Right, right);
      write_slopes(residual, nearest.data, left.data, right.data);
    } else {
      transform(
          slope, [gamma = gamma_](auto r, auto p) { return (r - p) / gamma; }, residual, nearest);
    }

    if (block.values) {
      const auto values = view(block.values);
      phi_.do_terms(nearest, values);
      transform(
          values, [half = gamma_ / 2](auto term, auto s) { return term + half * s * s; }, values,
          slope);
    }
    if (block.derivs) assign<double>(view(block.derivs), slope);
    if (block.second_derivs) {
      phi_.do_curvature<double>(nearest, nearest);
      const auto envelope = [gamma = gamma_](auto kink, auto c) {
        return 1 / (gamma + select(kink == 0, 1 / c, kink - 1));
      };
      transform(view(block.second_derivs), envelope, on_kink, nearest);
    }
  }

  /// Replaces each residual r by the slope of the envelope, and `left` by 1 where the proximal
  /// point p is on a kink and 0 elsewhere.
  void write_slopes(const View<double>& residual, const double* nearest, double* left,
                    const double* right) const {
    for_each_pack<double>(residual.size, [&](auto lanes) {
      const auto r = lanes.load(residual.data);
      const auto lower = lanes.load(left);
      const auto upper = lanes.load(right);
      const auto [slope, agrees] = envelope_slope(r, lanes.load(nearest), gamma_, lower, upper);
      lanes.store(residual.data, slope);
      lanes.store(left, select(agrees && lower == upper, 0, 1 + zero_or_nan(r)));
    });
  }

  AnyFunction phi_;
  double gamma_;
  Layout one_entry_;
  bool sloped_ = false;
};

}  // namespace proxbase::losses
