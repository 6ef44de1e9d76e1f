#pragma once

#include "proxbase/images/lattice.hpp"

namespace proxbase {

/// The channels of an image, which a denoiser reads less their means and times `factor`.
struct Planes {
  const double* values;
  const double* means;
  double factor;
};

/// Denoising with the Euclidean lengths of groups of differences, by accelerated projected gradient
/// steps on the dual: a field p, of length at most λ in each group, with the image x + div p (Beck
/// and Teboulle).
///
/// The image is never stored. Each band of slabs makes it one slab ahead of where it is needed, so
/// a step passes over the memory once.
class DualGradientDenoiser {
 public:
  /// A certificate costs about as much as a step, so a round takes several.
  static constexpr int kStepsPerRound = 10;

  struct Band {
    Workspace slabs;
    Workspace components;
  };
  using Bands = std::array<Band, Grid::kMostBands>;

  /// The numbers in the dual, which `memory` starts with, and which a later call may start from.
  static Index dual_size(const Lattice& lattice) {
    return kPadding + lattice.components() * spacing_of(lattice);
  }
  static Index memory_size(const Lattice& lattice) {
    return 2 * dual_size(lattice) + lattice.length();
  }

  /// Each `group` consecutive components share a length. Those of one axis are consecutive.
  DualGradientDenoiser(const Planes& x, const Lattice& lattice, Index group, double lambda,
                       double* memory, const Bands& bands)
      : x_(x),
        lattice_(lattice),
        group_(group),
        lambda_(lambda),
        bands_(bands),
        lines_(lattice.lines_per_slab()),
        pitch_(whole_packs(lattice.length() + 1)),
        spacing_(spacing_of(lattice)),
        dual_(memory + kPadding),
        ahead_(dual_ + dual_size(lattice)),
        zeros_(memory + 2 * dual_size(lattice)) {
    std::copy_n(memory, dual_size(lattice), memory + dual_size(lattice));
    std::fill_n(zeros_, lattice.length(), 0);
  }

  Certificate round() {
    for (int i = 0; i < kStepsPerRound; ++i) {
      const double weight = momentum_.next();
      const auto uphill = sweep<double>(
          ahead_, [&](Components all, Index /*line*/) { return step_line(all, weight); });
      if (uphill > 0) momentum_.restart();
    }
    return sweep<Certificate>(dual_,
                              [&](Components all, Index line) { return certify_line(all, line); });
  }

  /// A line of the present image, which lasts until the next call.
  [[nodiscard]] const double* image_line(Index channel, Index line) const {
    double* const values = slab_memory(0);
    write_line(dual_, channel, line, values);
    return values;
  }

 private:
  using V = Pack<double>;
  using Components = std::span<const Component<double>>;

  /// The zeros before each component. They also keep the components off the same sets of the cache.
  static constexpr Index kPadding = 40;

  static Index whole_packs(Index count) { return (count + 7) / 8 * 8; }
  static Index spacing_of(const Lattice& lattice) {
    return whole_packs(lattice.pixels()) + kPadding;
  }

  [[nodiscard]] Index place(int axis, Index channel, Index line) const {
    return (axis * lattice_.channels + channel) * spacing_ + line * lattice_.length();
  }

  [[nodiscard]] Index slab_size() const { return lattice_.channels * lines_ * pitch_; }
  /// Room for three slabs of the image: two that take turns, and the one after the band.
  [[nodiscard]] double* slab_memory(Index band) const {
    return bands_[band].slabs.take<double>(std::min<Index>(3, lattice_.slabs()) * slab_size());
  }

  /// Writes a line of x + div field, and its last value again, which makes the last difference 0.
  /// The field is zero at the far border, so one line may run into the next.
  PROXBASE_KERNEL void write_line(const double* field, Index channel, Index line,
                                  double* out) const {
    const Index length = lattice_.length();
    const double* const x = x_.values + channel * lattice_.pixels() + line * length;
    const double* const along = field + place(0, channel, line);
    const V mean = x_.means[channel];
    const V factor = x_.factor;
    const auto with_first_axis = [=](auto lanes) {
      return multiply_add(lanes.load(x) - mean, factor, lanes.load(along) - lanes.load(along - 1));
    };
    const auto so_far = [=](auto lanes) { return lanes.load(out); };
    if (lattice_.rank() == 1)
      for_each_pack<double>(length, [&](auto lanes) { lanes.store(out, with_first_axis(lanes)); });
    lattice_.for_each_cross_axis(line, [&](int axis, Index distance, Index index) {
      const double* const across = field + place(axis, channel, line);
      const double* const before = index > 0 ? across - distance * length : zeros_;
      const auto add_to = [=](auto start) {
        for_each_pack<double>(length, [=](auto lanes) {
          lanes.store(out, start(lanes) + (lanes.load(across) - lanes.load(before)));
        });
      };
      axis == 1 ? add_to(with_first_axis) : add_to(so_far);
    });
    out[length] = out[length - 1];
  }

  void write_slab(const double* field, Index slab, double* out) const {
    for (Index channel = 0; channel < lattice_.channels; ++channel) {
      for (Index line = 0; line < lines_; ++line)
        write_line(field, channel, slab * lines_ + line, out + (channel * lines_ + line) * pitch_);
    }
  }

  /// Adds up `visit(components, line)` over the lines of the image of `field`. It may change the
  /// field in its line, so the bands first make the slabs at which they meet.
  template <class Result, class Visit>
  Result sweep(const double* field, const Visit& visit) const {
    const Grid grid{lattice_.slabs(), lattice_.pixels() / lattice_.slabs()};
    const double cost = 4 * static_cast<double>(lattice_.components());
    grid.over_bands<double>(cost, [&](Index band, Index first, Index end) {
      if (first == end) return 0.0;
      write_slab(field, first, slab_memory(band));
      if (end < grid.lines) write_slab(field, end, slab_memory(band) + 2 * slab_size());
      return 0.0;
    });
    return grid.over_bands<Result>(cost, [&](Index band, Index first, Index end) {
      Result total{};
      if (first == end) return total;
      double* const memory = slab_memory(band);
      const std::span all(bands_[band].components.take<Component<double>>(lattice_.components()),
                          lattice_.components());
      for (Index slab = first; slab < end; ++slab) {
        const double* const here = memory + (slab - first) % 2 * slab_size();
        double* const next = memory + (slab + 1 < end ? (slab + 1 - first) % 2 : 2) * slab_size();
        if (slab + 1 < end) write_slab(field, slab + 1, next);
        for (Index line = slab * lines_; line < (slab + 1) * lines_; ++line) {
          const Index offset = (line - slab * lines_) * pitch_;
          write_components(line, here + offset, next - here, all.data());
          total = total + visit(all, line);
        }
      }
      return total;
    });
  }

  /// Those of a line that is at `image` in its slab, and `to_next_slab` before its neighbour.
  PROXBASE_INLINE void write_components(Index line, const double* image, Index to_next_slab,
                                        Component<double>* all) const {
    const auto write = [&](int axis, Index to_next) {
      for (Index channel = 0; channel < lattice_.channels; ++channel) {
        const double* const here = image + channel * lines_ * pitch_;
        all[axis * lattice_.channels + channel] = {here, here + to_next,
                                                   place(axis, channel, line)};
      }
    };
    write(0, 1);
    lattice_.for_each_cross_axis(line, [&](int axis, Index distance, Index index) {
      const Index to_next = axis + 1 < lattice_.rank() ? distance * pitch_ : to_next_slab;
      write(axis, index + 1 < lattice_.extents[axis] ? to_next : 0);
    });
  }

  /// Returns how much the momentum opposed the step.
  [[nodiscard]] PROXBASE_KERNEL double step_line(Components all, double weight) const {
    // Local copies, which the compiler knows that no store can change.
    const V rate = 0.25 / lattice_.rank();
    const V lambda = lambda_;
    const Index length = lattice_.length();
    double* const dual = dual_;
    double* const ahead = ahead_;
    V uphill = 0;
    for_each_group<double>(all, group_, [&](const auto group) {
      for_each_pack<double>(length, [&](auto lanes) {
        const auto moved = [&](const Component<double>& c) {
          return multiply_add(c(lanes), rate, lanes.load(ahead + c.place));
        };
        const V squares = sum_over(group, [&](const auto& c) { return moved(c) * moved(c); });
        const V shortening = lambda / sqrt(max(squares, lambda * lambda));
        uphill += sum_over(group, [&](const auto& c) {
          const V projected = moved(c) * shortening;
          const V move = projected - lanes.load(dual + c.place);
          const V opposed = (lanes.load(ahead + c.place) - projected) * move;
          lanes.store(dual + c.place, projected);
          lanes.store(ahead + c.place, multiply_add(move, weight, projected));
          return opposed;
        });
      });
    });
    return uphill.sum();
  }

  [[nodiscard]] PROXBASE_KERNEL Certificate certify_line(Components all, Index line) const {
    const Index length = lattice_.length();
    V variation = 0;
    V gap = 0;
    for_each_group<double>(all, group_, [&](const auto group) {
      for_each_pack<double>(length, [&](auto lanes) {
        const V term = length_of_group(group, lanes) * lambda_;
        variation += term;
        gap += term - sum_over(group, [&](const auto& c) {
                 return c(lanes) * lanes.load(dual_ + c.place);
               });
      });
    });
    V squares = 0;
    for (Index channel = 0; channel < lattice_.channels; ++channel) {
      const double* const x = x_.values + channel * lattice_.pixels() + line * length;
      for_each_pack<double>(length, [&](auto lanes) {
        const V removed = lanes.keep((lanes.load(x) - x_.means[channel]) * x_.factor) -
                          lanes.load(all[channel].here);
        squares = multiply_add(removed, removed, squares);
      });
    }
    return {variation.sum() + squares.sum() / 2, gap.sum()};
  }

  Planes x_;
  Lattice lattice_;
  Index group_;
  double lambda_;
  const Bands& bands_;
  /// The lines of a slab, and the distance between those of the image.
  Index lines_;
  Index pitch_;
  /// The distance between the components of a field.
  Index spacing_;
  double* dual_;
  double* ahead_;
  double* zeros_;
  Momentum momentum_;
};

}  // namespace proxbase
