#pragma once

#include "proxbase/images/image.hpp"

namespace proxbase {

/// Denoising with the Euclidean length of the gradient at each pixel, by accelerated projected
/// gradient steps on the dual: a field p, of length at most λ, with the image x + div p (Beck and
/// Teboulle).
class IsotropicDenoiser {
 public:
  /// The arrays of the size of the image that `memory` must hold. The first two are the dual, which
  /// a later call may start from.
  static constexpr Index kArrays = 5;
  /// A certificate costs about as much as a step, so a round takes several.
  static constexpr int kStepsPerRound = 10;

  IsotropicDenoiser(const double* x, Grid grid, double lambda, double* memory)
      : x_(x),
        grid_(grid),
        lambda_(lambda),
        dual_(memory),
        ahead_(memory + 2 * grid.size()),
        image_(ahead_ + 2 * grid.size()) {
    // A field from another call may be too long for this λ.
    const Layout layout{{grid.size()}};
    const View<double> factors(image_, layout);
    transform(
        factors, [lambda](auto a, auto b) { return shortening(a, b, lambda); }, dual_,
        dual_ + grid.size());
    for (double* const part : {dual_, dual_ + grid.size()})
      transform(View<double>(part, layout), std::multiplies<>(), part, image_);
    std::copy_n(dual_, 2 * grid.size(), ahead_);
  }

  [[nodiscard]] const double* image() const { return image_; }

  Certificate round() {
    for (int i = 0; i < kStepsPerRound; ++i) {
      write_image(ahead_);
      const double weight = momentum_.next();
      if (grid_.over_bands<double>(8, [&](Index /*band*/, Index first, Index end) {
            return step(*this, first, end, weight);
          }) > 0)
        momentum_.restart();
    }
    write_image(dual_);
    return grid_.over_bands<Certificate>(
        6, [&](Index /*band*/, Index first, Index end) { return certify(first, end); });
  }

 private:
  using V = Pack<double>;

  static V shortening(V a, V b, double lambda) {
    return lambda / max(sqrt(multiply_add(a, a, b * b)), lambda);
  }

  /// The field is zero where it would cross the border, so one line may run into the next.
  void write_image(const double* field) const {
    const double* const down = field + grid_.size();
    const Layout layout{{grid_.size()}};
    const View<double> image(image_, layout);
    const Index first = grid_.length;
    for (Index j = 0; j < first; ++j)
      image[j] = x_[j] + (field[j] - (j > 0 ? field[j - 1] : 0)) + down[j];
    const auto divergence = [](auto x, auto right, auto left, auto below, auto above) {
      return x + (right - left) + (below - above);
    };
    transform(image.part(first, image.size - first), divergence, x_ + first, field + first,
              field + first - 1, down + first, down);
  }

  template <class Body>
  void for_each_gradient(Index first, Index end, const Body& body) const {
    for (Index line = first; line < end; ++line) {
      const Index start = line * grid_.length;
      const double* const z = image_ + start;
      for_each_difference(z, line + 1 < grid_.lines ? z + grid_.length : z, grid_.length,
                          [&](auto lanes, V right, V down) {
                            lanes.at += start;
                            body(lanes, right, down);
                          });
    }
  }

  /// Returns how much the momentum opposed the step. The copy of the state is known not to change.
  PROXBASE_KERNEL static double step(const IsotropicDenoiser self, Index first, Index end,
                                     double weight) {
    V uphill = 0;
    const Index n = self.grid_.size();
    self.for_each_gradient(first, end, [&](auto lanes, V right, V down) {
      const V a = multiply_add(right, 0.125, lanes.load(self.ahead_));
      const V b = multiply_add(down, 0.125, lanes.load(self.ahead_ + n));
      const V factor = shortening(a, b, self.lambda_);
      const auto advance = [&](Index part, V dual) {
        const V move = dual - lanes.load(self.dual_ + part);
        uphill = multiply_add(lanes.load(self.ahead_ + part) - dual, move, uphill);
        lanes.store(self.dual_ + part, dual);
        lanes.store(self.ahead_ + part, multiply_add(move, weight, dual));
      };
      advance(0, a * factor);
      advance(n, b * factor);
    });
    return uphill.sum();
  }

  [[nodiscard]] PROXBASE_KERNEL Certificate certify(Index first, Index end) const {
    V primal = 0;
    V gap = 0;
    for_each_gradient(first, end, [&](auto lanes, V right, V down) {
      const V removed = lanes.load(x_) - lanes.load(image_);
      const V variation = sqrt(multiply_add(right, right, down * down)) * lambda_;
      primal += multiply_add(removed, removed * 0.5, variation);
      gap += variation -
             multiply_add(right, lanes.load(dual_), down * lanes.load(dual_ + grid_.size()));
    });
    return {primal.sum(), gap.sum()};
  }

  const double* x_;
  Grid grid_;
  double lambda_;
  double* dual_;
  double* ahead_;
  double* image_;
  Momentum momentum_;
};

}  // namespace proxbase
