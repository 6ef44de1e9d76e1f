#pragma once

#include "proxbase/calculus/wrapper.hpp"
#include "proxbase/separable/rule.hpp"
#include "proxbase/simd/shuffle.hpp"

namespace proxbase {

/// Some entries of x with their steps.
template <class T>
struct Points {
  View<const T> x;
  Step<T> gamma;

  [[nodiscard]] Points part(Index offset, Index count) const {
    return {x.part(offset, count), gamma.part(offset)};
  }
};

/// Room for a list of Points.
template <class T>
struct PointList {
  T* values;
  T* steps;
  Index* indices;
  Index size = 0;

  void push(const Points<T>& from, Index i) {
    values[size] = from.x[i];
    steps[size] = static_cast<T>(from.gamma[i]);
    indices[size++] = from.x.flat_index(i);
  }

  [[nodiscard]] Points<T> like(const Points<T>& whole) const {
    const Entries entries =
        Entries::listed(*whole.x.layout, {indices, static_cast<std::size_t>(size)});
    return {{values, entries}, whole.gamma.is_scalar() ? whole.gamma : Step<T>{1, steps}};
  }
};

/// The part of ⟨a, z⟩ that is linear in the multiplier, at the two ends of a range of multipliers.
struct EndSums {
  double low = 0;
  double high = 0;
};

/// The minimizers z(ν) = prox(x − ν d) of the Lagrangian of a convex separable function on a
/// hyperplane with the normal a. The direction d is γ a, scaled to have entries near 1.
template <class T>
class Lagrangian {
 public:
  using Prox = FunctionRef<void(View<const T>, Step<T>, View<T>)>;
  using ProxJvp = FunctionRef<void(View<const T>, View<const T>, Step<T>, View<T>)>;

  /// `unit` turns γ a into d. A function that `calls_back` gets whole arrays.
  Lagrangian(const Traits& traits, Prox prox, ProxJvp jvp, const Parameter& a, double unit,
             const Workspace& workspace)
      : a_(a), unit_(unit), traits_(traits), prox_(prox), jvp_(jvp), workspace_(workspace) {}
  Lagrangian(const Lagrangian&) = default;
  Lagrangian& operator=(const Lagrangian&) = delete;
  virtual ~Lagrangian() = default;

  /// ⟨a, z(ν)⟩.
  [[nodiscard]] virtual double product(const Points<T>& points, double nu) const {
    return over_blocks(
        points, [&](const Points<T>& block, T* space) { return dot(minimizer(block, nu, space)); });
  }

  /// Σ (aᵢ zᵢ(ν) / scale)².
  [[nodiscard]] double squares(const Points<T>& points, double nu, double scale) const {
    return over_blocks(points, [&](const Points<T>& block, T* space) {
      return sum_of(
          minimizer(block, nu, space),
          [by = 1 / scale](auto z, auto a) { return (z * a * by) * (z * a * by); }, a_);
    });
  }

  /// How fast the product falls with ν, or the most that it can if the prox has no derivative.
  [[nodiscard]] double descent(const Points<T>& points, double nu, bool exact) const {
    return over_blocks(points, [&](const Points<T>& block, T* space) {
      const View<T> direction(space + block.x.size, block.x);
      transform(
          direction, [unit = unit_](auto step, auto a) { return step * unit * a; }, block.gamma,
          a_);
      if (!exact || !traits_.differentiable_prox) return dot(direction);
      const View<T> moved = argument(block, nu, space);
      jvp_(moved, direction, block.gamma, moved);
      return dot(moved);
    });
  }

  /// Adds to `nonlinear` the entries that may not be linear between two multipliers, and sums the
  /// others. The slope of a convex function's prox is between 0 and 1, so an entry that stays put,
  /// or falls as far as its argument to within `rounding`, has passed no kink.
  virtual EndSums split(const Points<T>& points, double low, double high, double rounding,
                        PointList<T>& nonlinear) const {
    EndSums sums;
    for (Index first = 0; first < points.x.size; first += kBlock) {
      const Points<T> block = points.part(first, std::min(kBlock, points.x.size - first));
      std::array<BlockBuffer<T>, 3> spaces;
      const View<T> from = minimizer(block, low, spaces[0].data());
      const View<T> to = minimizer(block, high, spaces[1].data());
      const auto flag = [reach = (high - low), unit = unit_, rounding](auto start, auto end,
                                                                       auto step, auto a) {
        const auto fall = abs(start - end);
        return select(fall > 0 && fall < abs(step * unit * a * reach) - rounding, 1, 0);
      };
      const View<T> flags(spaces[2].data(), block.x);
      transform(flags, flag, from, to, block.gamma, a_);
      const auto straight = [](auto z, auto a, auto kinked) {
        return select(kinked == 0, z * a, 0);
      };
      sums = {sums.low + sum_of(from, straight, a_, flags),
              sums.high + sum_of(to, straight, a_, flags)};
      for (Index i = 0, count = flagged(flags, flags.data); i < count; ++i)
        nonlinear.push(block, static_cast<Index>(flags[i]));
    }
    return sums;
  }

  /// Writes z(low) + share · (z(high) − z(low)), which meets the constraint even where no
  /// multiplier of this precision does.
  virtual void write(const Points<T>& points, double low, double high, double share,
                     const View<T>& out) const {
    over_blocks(points, [&](const Points<T>& block, T* space) {
      const View<T> to = out.part(block.x.first, block.x.size);
      if (share == 0) {
        minimizer(block, low, to.data);
        return 0.0;
      }
      const View<T> at_high = minimizer(block, high, space);
      transform(
          to, [share](auto start, auto end) { return blend(start, end, share); },
          minimizer(block, low, to.data), at_high);
      return 0.0;
    });
  }

  /// Writes the derivative of z along v. If the constraint `binds`, ν follows so as to keep ⟨a, z⟩.
  void write_derivative(const Points<T>& points, double nu, bool binds, const Input<T>& v,
                        const View<T>& out) const {
    const auto write_along = [&](double rate) {
      return over_blocks(points, [&](const Points<T>& block, T* space) {
        const View<T> to = out.part(block.x.first, block.x.size);
        const View<T> along =
            argument({v.part(block.x.first, block.x.size), block.gamma}, rate, space);
        jvp_(argument(block, nu, to.data), along, block.gamma, to);
        return dot(to);
      });
    };
    const double drift = write_along(0);
    if (const double fall = binds ? descent(points, nu, true) : 0; fall > 0)
      write_along(drift / fall);
  }

 protected:
  template <Real V>
  static V blend(V start, V end, double share) {
    return select(start == end, start, multiply_add(end - start, share, start));
  }

  const Parameter& a_;
  double unit_;

 private:
  double over_blocks(const Points<T>& points,
                     FunctionRef<double(const Points<T>&, T*)> visit) const {
    if (traits_.calls_back) return visit(points, workspace_.take<T>(2 * points.x.size));
    return sum_blocks(points.x.size, traits_.cost + 1, [&](Index first, Index count) {
      alignas(kCacheLine) std::array<T, 2 * kBlock> space;
      return visit(points.part(first, count), space.data());
    });
  }

  View<T> argument(const Points<T>& block, double nu, T* space) const {
    const View<T> moved(space, block.x);
    transform(
        moved,
        [nu, unit = unit_](auto v, auto step, auto a) {
          return multiply_add(step * unit * a, -nu, v);
        },
        block.x, block.gamma, a_);
    return moved;
  }

  View<T> minimizer(const Points<T>& block, double nu, T* space) const {
    const View<T> z = argument(block, nu, space);
    prox_(z, block.gamma, z);
    return z;
  }

  [[nodiscard]] double dot(const View<T>& z) const { return sum_of(z, std::multiplies<>(), a_); }

  PROXBASE_KERNEL static Index flagged(const View<T>& flags, T* places) {
    Index count = 0;
    for_each_pack<T>(flags.size, [&](auto lanes) {
      count += compress(Pack<T>::counting_from(static_cast<T>(lanes.at)),
                        (lanes.load(flags.data) > 0).bits(), places + count);
    });
    return count;
  }

  const Traits& traits_;
  Prox prox_;
  ProxJvp jvp_;
  const Workspace& workspace_;
};

/// The same where every entry has one step, one a and one `Formula` for its prox. Each pass is then
/// a single loop, and entries need no indices.
template <class T, class Formula>
class UniformLagrangian final : public Lagrangian<T> {
 public:
  UniformLagrangian(const Lagrangian<T>& general, Formula formula)
      : Lagrangian<T>(general), formula_(formula) {}

  [[nodiscard]] double product(const Points<T>& points, double nu) const override {
    return a() *
           sum_of(points.x, [prox = formula_, by = shift(nu)](auto v) { return prox(v - by); });
  }

  EndSums split(const Points<T>& points, double low, double high, double rounding,
                PointList<T>& nonlinear) const override {
    EndSums sums;
    for (Index first = 0; first < points.x.size; first += kBlock) {
      const EndSums block = split_block(
          formula_, points.x.data + first, std::min(kBlock, points.x.size - first),
          min(shift(low), shift(high)), max(shift(low), shift(high)), rounding, nonlinear);
      sums = {sums.low + block.low, sums.high + block.high};
    }
    if (a() < 0) std::swap(sums.low, sums.high);
    return {a() * sums.low, a() * sums.high};
  }

  void write(const Points<T>& points, double low, double high, double share,
             const View<T>& out) const override {
    const auto between = [prox = formula_, start = shift(low), end = shift(high), share](auto v) {
      return Lagrangian<T>::blend(prox(v - start), prox(v - end), share);
    };
    if (share == 0)
      return transform(
          out, [prox = formula_, by = shift(low)](auto v) { return prox(v - by); }, points.x);
    transform(out, between, points.x);
  }

 private:
  [[nodiscard]] double a() const { return this->a_.scalar(); }
  [[nodiscard]] double shift(double nu) const { return a() > 0 ? nu : -nu; }

  PROXBASE_KERNEL static EndSums split_block(Formula prox, const T* x, Index n, double low,
                                             double high, double rounding,
                                             PointList<T>& nonlinear) {
    PackSum<T> lows;
    PackSum<T> falling;
    const auto is_kinked = [&](auto lanes) {
      const Pack<T> v = lanes.load(x);
      const Pack<T> start = lanes.keep(prox(v - low));
      const Pack<T> end = lanes.keep(prox(v - high));
      const Mask<T> falls = start - end >= high - low - rounding;
      const Mask<T> kinked = start > end && !falls;
      lows.add(select(kinked, 0, start));
      falling.add(select(falls, 1, 0));
      return std::pair(v, kinked);
    };
    nonlinear.size += keep_marked(n, is_kinked, nonlinear.values + nonlinear.size);
    return {lows.total(), lows.total() - falling.total() * (high - low)};
  }

  Formula formula_;
};

}  // namespace proxbase
