#pragma once

#include "proxbase/core/any_function.hpp"
#include "proxbase/images/anisotropic.hpp"
#include "proxbase/images/dual_gradient.hpp"
#include "proxbase/separable/rule.hpp"

namespace proxbase {

/// The total variation of an array of any rank: lam times the sum, over the pixels, of the
/// Euclidean length of the forward differences, or unless `isotropic` of their magnitudes.
///
/// No difference crosses the border, or runs along `channel_axis`. If isotropic, the channels share
/// one length at each pixel. x may be complex.
///
/// Its prox iterates, from the last call's result, until the duality gap is at most `tol` times the
/// objective, or for `maxiter` rounds, with a ConvergenceWarning. lam ≥ 0.
class TotalVariation : public Function<TotalVariation> {
 public:
  explicit TotalVariation(double lam = 1, bool isotropic = true,
                          std::optional<Index> channel_axis = {}, double tol = 1e-6,
                          Index maxiter = 10'000)
      : TotalVariation("TotalVariation", false, lam, isotropic, tol, maxiter) {
    channel_axis_ = channel_axis;
  }

  [[nodiscard]] double lam() const { return lam_; }
  [[nodiscard]] bool isotropic() const { return isotropic_; }
  [[nodiscard]] std::optional<Index> channel_axis() const { return channel_axis_; }
  [[nodiscard]] double tol() const { return tol_; }
  [[nodiscard]] Index maxiter() const { return maxiter_; }

  void check(const Layout& x) const {
    const Shape shape = on_pairs_ ? without_pairs(x.shape) : x.shape;
    if (needs_matrix_ && shape.rank() != 2)
      fail(name(), "x must be a matrix, got shape ", shape, "; TotalVariation takes any rank");
    if (channel_axis_ && (*channel_axis_ < -shape.rank() || *channel_axis_ >= shape.rank()))
      fail(name(), "channel_axis must be an axis of x, of shape ", shape, ", got ", *channel_axis_);
  }

  template <class T>
  double do_value(View<const T> x, double /*slack*/) const {
    if (x.size == 0) return 0;
    const auto array = by_channels(x);
    const Lattice lattice = lattice_of(array.shape);
    if (lattice.rank() == 0) return indicator_at_projection<T>(x);
    const Layout layout{array.shape};
    const T* const planes = staged_input(array, layout, planes_).data;
    return weigh(lam_, variation(planes, lattice));
  }

  template <class T>
  void do_prox(View<const T> x, Step<T> gamma, View<T> out) const {
    ConvergenceMonitor::report(0, true);  // for the returns that need no iteration
    if (x.size == 0 || lam_ == 0) return assign(out, x);
    const Strided<T> result = by_channels(out);
    const Lattice lattice = lattice_of(result.shape);
    const Index stride = result.strides[result.shape.rank() - 1];
    const auto write = [&](Index first, const double* line, double factor, double shift) {
      T* const to = &result[first];
      for (Index j = 0; j < lattice.length(); ++j)
        to[j * stride] = static_cast<T>(line[j] * factor + shift);
    };
    const Outcome outcome = denoise(in_double(by_channels(x)), lattice, gamma.scalar * lam_, write);
    if (outcome == Outcome::NotFinite) fill_nan(out);
    if (outcome == Outcome::Unchanged) assign(out, x);
  }

  [[nodiscard]] TotalVariation do_on_pairs(ToPairs /*convert*/) const {
    TotalVariation twin = *this;
    twin.on_pairs_ = true;
    return twin;
  }

 protected:
  TotalVariation(std::string_view who, bool needs_matrix, double lam, bool isotropic, double tol,
                 Index maxiter)
      : Function(who, {.proximable = true,
                       .convex = true,
                       .homogeneous = true,
                       .warm_started = true,
                       .iterative = true,
                       .cost = 2000}),
        lam_(require("lam", lam, kNonnegative)),
        isotropic_(isotropic),
        tol_(require("tol", tol, kFraction)),
        maxiter_(maxiter),
        needs_matrix_(needs_matrix) {
    if (maxiter < 1) fail(name(), "maxiter must be at least 1, got ", maxiter);
  }

 private:
  enum class Outcome : std::uint8_t { Written, Unchanged, NotFinite };

  /// Takes a line of the result as `line · factor + shift`, with the position of its first entry.
  using LineWriter =
      FunctionRef<void(Index first, const double* line, double factor, double shift)>;

  /// What the dual in the workspace belongs to.
  struct Warm {
    Lattice lattice;
    double lambda = 0;
  };

  /// x with the axes (channel, real or imaginary part, ...), and then those longer than 1, from the
  /// slowest in memory. The variation does not depend on their order.
  template <class T>
  [[nodiscard]] Strided<T> by_channels(const View<T>& x) const {
    const auto array = Strided<T>::contiguous(x.data, *x.layout);
    const int rank = array.shape.rank() - int{on_pairs_};
    const int channel = channel_axis_ ? static_cast<int>((*channel_axis_ + rank) % rank) : -1;
    Strided<T> result{x.data, {}};
    const auto add = [&](int axis) {
      const int place = result.shape.rank();
      result.shape.push_back(axis < 0 ? 1 : array.shape[axis]);
      result.strides[place] = axis < 0 ? 0 : array.strides[axis];
    };
    add(channel);
    add(on_pairs_ ? rank : -1);
    for (int level = array.shape.rank() - 1; level >= 0; --level) {
      const int axis = x.layout->axis_at(level);
      if (axis != channel && axis < rank && array.shape[axis] > 1) add(axis);
    }
    return result;
  }

  static Lattice lattice_of(const Shape& by_channels) {
    Lattice lattice{{}, by_channels[0] * by_channels[1]};
    for (int axis = by_channels.rank() - 1; axis > 1; --axis)
      lattice.extents.push_back(by_channels[axis]);
    return lattice;
  }

  /// How many differences share a length.
  [[nodiscard]] Index group_size(const Lattice& lattice) const {
    if (isotropic_) return lattice.components();
    return on_pairs_ ? 2 : 1;
  }

  template <class T>
  const double* in_double(const Strided<const T>& array) const {
    if constexpr (std::same_as<T, double>) {
      if (array.is_contiguous(Order::C)) return array.data;
    }
    const Layout layout{array.shape};
    return copied(array, View<double>(planes_.take<double>(array.shape.size()), layout)).data;
  }

  template <class T>
  PROXBASE_KERNEL double variation(const T* planes, const Lattice& lattice) const {
    const Index length = lattice.length();
    const std::span all(components_.take<Component<T>>(lattice.components()), lattice.components());
    // Magnitudes are added in one pass, like the squares of one group.
    const bool by_magnitudes = group_size(lattice) == 1;
    const auto total_between = [&](Index first, Index end) {
      PackSum<T> sum;
      for_each_group<T>(
          all, by_magnitudes ? all.size() : group_size(lattice), [&](const auto group) {
            const auto add_magnitudes = [&](auto lanes) {
              sum.add(sum_over(group, [&](const auto& c) { return abs(c(lanes)); }));
            };
            if (by_magnitudes) return for_each_pack<T>(first, end, add_magnitudes);
            for_each_pack<T>(first, end,
                             [&](auto lanes) { sum.add(length_of_group(group, lanes)); });
          });
      return sum.total();
    };
    double total = 0;
    for (Index line = 0; line * length < lattice.pixels(); ++line) {
      const auto write = [&](int axis, Index to_next) {
        for (Index channel = 0; channel < lattice.channels; ++channel) {
          const T* const here = planes + channel * lattice.pixels() + line * length;
          all[axis * lattice.channels + channel] = {here, here + to_next, 0};
        }
      };
      lattice.for_each_cross_axis(line, [&](int axis, Index distance, Index index) {
        write(axis, index + 1 < lattice.extents[axis] ? distance * length : 0);
      });
      // The last pixel has no neighbour along the line. Blocks keep a float sum accurate.
      for (Index first = 0, end = 0; first < length; first = end) {
        const bool is_last = first + 1 == length;
        end = is_last ? length : std::min(first + kBlock, length - 1);
        write(0, is_last ? 0 : 1);
        total += total_between(first, end);
      }
    }
    return total;
  }

  /// Calls `write` only once nothing can fail, and with each line after it has last read it.
  PROXBASE_NOINLINE Outcome denoise(const double* values, const Lattice& lattice, double weight,
                                    LineWriter write) const {
    // Whichever way this call ends, it may have written over the dual.
    const Warm last = std::exchange(*warm_, {});
    // The gap is a small difference of sums, so each channel is centered; the size is made 1 too.
    auto* const means = means_.take<double>(lattice.channels);
    const Layout plane{{lattice.pixels()}};
    double size = 0;
    for (Index channel = 0; channel < lattice.channels; ++channel) {
      const View<const double> x(values + channel * lattice.pixels(), plane);
      const double mean = means[channel] = sum_of(x, Signed()) / static_cast<double>(x.size);
      const double farthest = largest(x.data, x.size, [mean](auto v) { return abs(v - mean); });
      if (!std::isfinite(farthest)) return Outcome::NotFinite;
      size = max(size, farthest);
    }
    const double lambda = weight / size;
    if (!std::isnormal(size) || lambda < kEpsilon<double>) return Outcome::Unchanged;
    const auto write_all = [&](double factor, FunctionRef<const double*(Index, Index)> line_of) {
      const Index lines = lattice.pixels() / lattice.length();
      for (Index channel = 0; channel < lattice.channels; ++channel) {
        for (Index line = 0; line < lines; ++line) {
          write((channel * lines + line) * lattice.length(), line_of(channel, line), factor,
                means[channel]);
        }
      }
    };
    // Sums along one axis after another make a field of at most this length that flattens x.
    const double flattening = 2 * std::sqrt(lattice.channels) *
                              std::accumulate(lattice.extents.begin(), lattice.extents.end(), 0.0);
    if (lambda >= flattening) {
      write_all(0, [&](Index /*channel*/, Index /*line*/) { return values; });
      return Outcome::Written;
    }

    const Planes x{values, means, 1 / size};
    const auto start = [&](double* dual, Index count) {
      const Layout layout{{count}};
      const View<double> view(dual, layout);
      last.lattice == lattice ? scale<double>(view, lambda / last.lambda, view)
                              : void(std::ranges::fill(view, 0));
    };
    if (group_size(lattice) == 1 && lattice.rank() <= 2) {
      const double* const result = by_lines(x, lattice, lambda, start);
      write_all(size, [&](Index channel, Index line) {
        return result + channel * kArraysByLines * lattice.pixels() + line * lattice.length();
      });
    } else {
      auto* const memory = workspace_.take<double>(DualGradientDenoiser::memory_size(lattice));
      start(memory, DualGradientDenoiser::dual_size(lattice));
      DualGradientDenoiser denoiser(x, lattice, group_size(lattice), lambda, memory, slab_bands_);
      iterate([&] { return denoiser.round(); });
      write_all(size,
                [&](Index channel, Index line) { return denoiser.image_line(channel, line); });
    }
    *warm_ = {lattice, lambda};
    return Outcome::Written;
  }

  static constexpr Index kArraysByLines = AnisotropicDenoiser::kArrays + 1;

  /// Denoises each channel by itself, and returns the image of the first.
  const double* by_lines(const Planes& x, const Lattice& lattice, double lambda,
                         FunctionRef<void(double*, Index)> start) const {
    const Index n = lattice.pixels();
    const Layout plane{{n}};
    auto* const all = workspace_.take<double>(kArraysByLines * n * lattice.channels);
    const double* first = nullptr;
    for (Index channel = 0; channel < lattice.channels; ++channel) {
      double* const memory = all + channel * kArraysByLines * n;
      const View<double> centered(memory + AnisotropicDenoiser::kArrays * n, plane);
      transform(
          centered, [](auto v, auto mean, auto factor) { return (v - mean) * factor; },
          x.values + channel * n, x.means[channel], x.factor);
      start(memory, n);
      AnisotropicDenoiser denoiser(centered.data, {lattice.slabs(), lattice.length()}, lambda,
                                   memory, line_bands_);
      iterate([&] { return denoiser.round(); });
      if (channel == 0) first = denoiser.image();
    }
    return first;
  }

  void iterate(FunctionRef<Certificate()> round) const {
    Index rounds = 0;
    bool converged = false;
    for (; !converged && rounds < maxiter_; ++rounds) {
      poll_interrupt();
      const auto [primal, gap] = round();
      converged = gap <= tol_ * primal;
    }
    ConvergenceMonitor::report(rounds, converged);
  }

  double lam_;
  bool isotropic_;
  std::optional<Index> channel_axis_;
  double tol_;
  Index maxiter_;
  bool needs_matrix_;
  bool on_pairs_ = false;

  Cold<Warm> warm_;
  Workspace workspace_;
  Workspace planes_;
  Workspace means_;
  Workspace components_;
  AnisotropicDenoiser::Bands line_bands_;
  DualGradientDenoiser::Bands slab_bands_;
};

}  // namespace proxbase
