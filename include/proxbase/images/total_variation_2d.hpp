#pragma once

#include "proxbase/core/function.hpp"
#include "proxbase/images/anisotropic.hpp"
#include "proxbase/images/isotropic.hpp"
#include "proxbase/separable/rule.hpp"

namespace proxbase {

/// The total variation of an image: lam times the sum, over the pixels, of the forward differences'
/// magnitudes, or with `isotropic` of their Euclidean length. None crosses the border.
///
/// Its prox iterates, from the last call's result, until the duality gap is at most `tol` times the
/// objective, or for `maxiter` rounds, with a ConvergenceWarning. lam ≥ 0.
class TotalVariation2D : public Function<TotalVariation2D> {
 public:
  explicit TotalVariation2D(double lam = 1, bool isotropic = false, double tol = 1e-6,
                            Index maxiter = 10'000)
      : Function("TotalVariation2D", {.proximable = true,
                                      .convex = true,
                                      .homogeneous = true,
                                      .warm_started = true,
                                      .iterative = true,
                                      .cost = 2000}),
        lam_(require("lam", lam, kNonnegative)),
        isotropic_(isotropic),
        tol_(require("tol", tol, kFraction)),
        maxiter_(maxiter) {
    if (maxiter < 1) fail(name(), "maxiter must be at least 1, got ", maxiter);
  }

  [[nodiscard]] double lam() const { return lam_; }
  [[nodiscard]] bool isotropic() const { return isotropic_; }
  [[nodiscard]] double tol() const { return tol_; }
  [[nodiscard]] Index maxiter() const { return maxiter_; }

  void check(const Layout& x) const {
    if (x.shape.rank() != 2)
      fail(name(), "x must be a matrix, got shape ", x.shape,
           "; SliceSum applies a function to each channel");
  }

  template <class T>
  double do_value(View<const T> x, double /*slack*/) const {
    const Grid grid = grid_of(x);
    double total = x.size == 1 ? zero_or_nan(x[0]) : 0;
    for (Index start = 0; start < x.size; start += grid.length) {
      total += line_variation(x.data + start,
                              x.data + start + (start + grid.length < x.size ? grid.length : 0),
                              grid.length, isotropic_);
    }
    return weigh(lam_, total);
  }

  template <class T>
  void do_prox(View<const T> x, Step<T> gamma, View<T> out) const {
    ConvergenceMonitor::report(0, true);  // for the returns that need no iteration
    // Whichever way this call ends, it may have written over the dual.
    const Warm last = std::exchange(*warm_, {});
    if (x.size == 0 || lam_ == 0) return assign(out, x);
    const Grid grid = grid_of(x);
    // The dual comes first, so that it stays for the next call.
    auto* const memory = workspace_.take<double>((IsotropicDenoiser::kArrays + 1) * x.size);
    const View<double> image(memory + IsotropicDenoiser::kArrays * x.size, x);

    // The gap is a small difference of sums, so the image is centered; its size is made 1 too.
    std::ranges::copy(x, image.data);
    const double mean = sum_of(image, Signed()) / static_cast<double>(x.size);
    transform(image, std::minus<>(), image, mean);
    const double size = norm_linf<double>(image);
    if (!std::isfinite(size)) return void(fill_nan(out));
    const double lambda = gamma.scalar * lam_ / size;
    if (lambda >= 2 * static_cast<double>(grid.lines + grid.length))
      return void(std::ranges::fill(out, static_cast<T>(mean)));
    if (lambda < kEpsilon<double>) return assign(out, x);
    transform(image, std::divides<>(), image, size);

    const Layout dual{{(isotropic_ ? 2 : 1) * x.size}};
    if (last.grid == grid) {
      scale<double>({memory, dual}, lambda / last.lambda, {memory, dual});
    } else {
      std::fill_n(memory, dual.shape.size(), 0);
    }
    const double* const result =
        isotropic_ ? iterate(IsotropicDenoiser(image.data, grid, lambda, memory))
                   : iterate(AnisotropicDenoiser(image.data, grid, lambda, memory, bands_));
    *warm_ = {grid, lambda};
    for (Index i = 0; i < x.size; ++i) out[i] = static_cast<T>(result[i] * size + mean);
  }

 private:
  /// What the dual in the workspace belongs to.
  struct Warm {
    Grid grid;
    double lambda;
  };

  /// The variation of a transpose is the same, so rows and columns are alike.
  static Grid grid_of(const Entries& x) {
    return {x.shape()[x.layout->axis_at(1)], x.shape()[x.layout->axis_at(0)]};
  }

  template <class T>
  PROXBASE_KERNEL static double line_variation(const T* line, const T* next_line, Index length,
                                               bool isotropic) {
    PackSum<T> sum;
    for_each_difference(line, next_line, length, [&](auto /*lanes*/, Pack<T> right, Pack<T> down) {
      sum.add(isotropic ? sqrt(multiply_add(right, right, down * down)) : abs(right) + abs(down));
    });
    return sum.total();
  }

  template <class Denoiser>
  const double* iterate(Denoiser denoiser) const {
    Index rounds = 0;
    bool converged = false;
    for (; !converged && rounds < maxiter_; ++rounds) {
      poll_interrupt();
      const auto [primal, gap] = denoiser.round();
      converged = gap <= tol_ * primal;
    }
    ConvergenceMonitor::report(rounds, converged);
    return denoiser.image();
  }

  double lam_;
  bool isotropic_;
  double tol_;
  Index maxiter_;

  Cold<Warm> warm_;
  Workspace workspace_;
  AnisotropicDenoiser::Bands bands_;
};

}  // namespace proxbase
