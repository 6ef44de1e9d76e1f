#pragma once

#include "proxbase/algorithms/total_variation.hpp"
#include "proxbase/images/image.hpp"

namespace proxbase {

/// Denoising with the variation along the rows plus that along the columns. Each round solves all
/// the lines exactly and then all those across; on the dual that is a projected gradient step, so
/// momentum accelerates it (Chambolle and Pock).
class AnisotropicDenoiser {
 public:
  /// The arrays of the size of the image that `memory` must hold. The first is the dual, which a
  /// later call may start from.
  static constexpr Index kArrays = 4;

  struct Band {
    TotalVariationSolver solver;
    Workspace strip;
  };
  using Bands = std::array<Band, Grid::kMostBands>;

  AnisotropicDenoiser(const double* x, Grid grid, double lambda, double* memory, const Bands& bands)
      : x_(x),
        grid_(grid),
        lambda_(lambda),
        bands_(bands),
        across_(memory),
        ahead_(memory + grid.size()),
        along_(ahead_ + grid.size()),
        image_(along_ + grid.size()) {
    std::copy_n(across_, grid.size(), ahead_);
  }

  [[nodiscard]] const double* image() const { return image_; }

  Certificate round() {
    grid_.over_bands<double>(kCost, [&](Index band, Index first, Index end) {
      for (Index line = first; line < end; ++line) solve_line(bands_[band], line * grid_.length);
      return 0.0;
    });
    const double weight = momentum_.next();
    const double uphill =
        grid_.transposed().over_bands<double>(kCost, [&](Index band, Index first, Index end) {
          double total = 0;
          for (; first < end; first += kStrip)
            total += solve_strip(bands_[band], first, std::min(kStrip, end - first), weight);
          return total;
        });
    if (uphill > 0) momentum_.restart();
    return grid_.over_bands<Certificate>(
        2, [&](Index /*band*/, Index first, Index end) { return certify(first, end); });
  }

 private:
  static constexpr double kCost = 50;
  static constexpr Index kStrip = 8;

  void solve_line(const Band& band, Index start) const {
    double* const line = along_ + start;
    for (Index j = 0; j < grid_.length; ++j) line[j] = x_[start + j] - ahead_[start + j];
    band.solver.solve(line, grid_.length, lambda_, image_ + start);
    for (Index j = 0; j < grid_.length; ++j) line[j] -= image_[start + j];
  }

  /// Solves some neighbouring lines across, and returns how much the momentum opposed the step.
  [[nodiscard]] double solve_strip(const Band& band, Index first, Index width,
                                   double weight) const {
    const Index spacing = grid_.lines + kStrip;  // off any power of two, for the cache's sake
    auto* const strip = band.strip.take<double>(kStrip * spacing);
    const auto each = [&](auto visit) {
      for (Index line = 0; line < grid_.lines; ++line) {
        for (Index j = 0; j < width; ++j)
          visit(line * grid_.length + first + j, strip[j * spacing + line]);
      }
    };
    each([&](Index i, double& entry) { entry = x_[i] - along_[i]; });
    for (Index j = 0; j < width; ++j)
      band.solver.solve(strip + j * spacing, grid_.lines, lambda_, strip + j * spacing);
    double uphill = 0;
    each([&](Index i, double entry) {
      const double dual = x_[i] - along_[i] - entry;
      const double move = dual - std::exchange(across_[i], dual);
      uphill += (ahead_[i] - dual) * move;
      ahead_[i] = dual + weight * move;
      image_[i] = entry;
    });
    return uphill;
  }

  /// The lines across were solved last, and leave no gap.
  [[nodiscard]] PROXBASE_KERNEL Certificate certify(Index first, Index end) const {
    using V = Pack<double>;
    V primal = 0;
    V gap = 0;
    for (Index line = first; line < end; ++line) {
      const Index start = line * grid_.length;
      const double* const z = image_ + start;
      for_each_difference(z, line + 1 < grid_.lines ? z + grid_.length : z, grid_.length,
                          [&](auto lanes, V right, V down) {
                            const V removed = lanes.load(x_ + start) - lanes.load(z);
                            primal += removed * removed * 0.5 + (abs(right) + abs(down)) * lambda_;
                            gap +=
                                abs(right) * lambda_ - lanes.load(z) * lanes.load(along_ + start);
                          });
    }
    return {primal.sum(), gap.sum()};
  }

  const double* x_;
  Grid grid_;
  double lambda_;
  const Bands& bands_;
  double* across_;
  double* ahead_;
  double* along_;
  double* image_;
  Momentum momentum_;
};

}  // namespace proxbase
