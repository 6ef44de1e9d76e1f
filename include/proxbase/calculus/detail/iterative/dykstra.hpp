#pragma once

#include "proxbase/calculus/detail/iterative/anderson.hpp"

namespace proxbase {

/// The prox of a sum from those of its terms, by Dykstra's algorithm.
///
/// Each term keeps a correction. A round visits the terms in turn: it adds a term's correction to
/// the point, takes the prox, and keeps what that removed as the new correction. This is block
/// coordinate descent on the dual objective ‖x − Σ pₖ‖²/2 + Σ (γ fₖ)*(pₖ), so it may start from any
/// corrections, and that objective tells whether a warm start or an extrapolation was any good.
class Dykstra {
 public:
  struct Settings {
    Index terms;
    double tol;
    Index maxiter;
    bool warmstart;
    /// Only then does the dual objective mean anything.
    bool convex;
    /// Only then do the corrections not depend on the step.
    bool sets;
  };

  /// Writes the prox of term k, and returns its value there.
  template <class T>
  using TermProx = FunctionRef<double(Index k, View<const T> in, View<T> out)>;

  explicit Dykstra(const Settings& settings) : settings_(settings) {}

  [[nodiscard]] const Settings& settings() const { return settings_; }

  template <class T>
  [[nodiscard]] double tolerance() const {
    return max(settings_.tol, 10 * kEpsilon<T>);
  }

  /// Returns the value of the sum, as the terms gave it in the last round.
  template <class T>
  PROXBASE_NOINLINE double solve(const View<const T>& x, double gamma, TermProx<T> prox,
                                 const View<T>& out) const {
    Run<T> run(*this, x, settings_.sets ? 0 : gamma, prox);
    bool converged = run.iterate(x, *warm_);
    // From very far away, rounding leaves the point short of the sets, and a start from there mends
    // that. A point that shrinks every time is all rounding, and the last start is the origin.
    for (int again = 0; again < 3 && settings_.sets && converged && run.is_rough(); ++again) {
      scale<T>(run.point(), again < 2 ? 1 : 0, out);
      converged = run.iterate(out, *warm_ = {});
      *warm_ = {};
    }
    if (!settings_.sets && converged) run.snap_to_origin();
    ConvergenceMonitor::report(run.rounds(), converged);
    assign<T>(out, run.point());
    return run.value();
  }

 private:
  /// What the corrections in the workspace belong to.
  struct Warm {
    Shape shape;
    Order order;
    /// The size of their numbers, or 0 if there are none.
    std::size_t precision;
    double gamma;
    /// Σ (γ fₖ)*(pₖ).
    double conjugates;
  };

  template <class T>
  class Run {
   public:
    Run(const Dykstra& owner, const Entries& x, double gamma, TermProx<T> prox)
        : owner_(owner),
          settings_(owner.settings_),
          entries_(x),
          gamma_(gamma),
          prox_(prox),
          later_{{(settings_.terms - 1) * x.size}},
          memory_(owner.vectors_.take<T>((2 * settings_.terms + 3) * x.size)) {}

    [[nodiscard]] View<T> point() const { return vector(2 * settings_.terms + turn_); }
    [[nodiscard]] double value() const { return value_; }
    [[nodiscard]] Index rounds() const { return rounds_; }
    [[nodiscard]] bool is_rough() const {
      return rounding() > 10 * owner_.tolerance<T>() * norm_l2<T>(point());
    }

    /// Rounding could put a point that should be zero outside a domain, by all of its own length.
    void snap_to_origin() const {
      if (!(norm_l2<T>(point()) <= 16 * rounding())) return;
      const View<T> origin = vector(2 * settings_.terms + 2);
      std::ranges::fill(origin, 0);
      prox_(settings_.terms - 1, origin, origin);
      if (norm_linf<T>(origin) == 0) assign<T>(point(), origin);
    }

    bool iterate(const View<const T>& x, Warm& warm) {
      // Whichever way this call ends, it will have written over the corrections.
      const Warm last = std::exchange(warm, {});
      scale_ = norm_l2<T>(x);
      if (!std::isfinite(scale_)) {
        value_ = fill_nan(point());
        return true;
      }
      start(x, last);
      scale_ = max(max(scale_, norm_l2<T>(point())), std::numeric_limits<T>::min());
      std::optional<Anderson<T>> anderson;

      Progress accepted{kInfinity, kInfinity, 0, 0};
      bool extrapolated = false;
      while (rounds_ < settings_.maxiter) {
        poll_interrupt();
        ++rounds_;
        const Progress now = round(x);
        const double length = now.length;
        if (!(now.change > max(owner_.tolerance<T>() * length, rounding()))) {
          if (!std::isnan(now.change))
            warm = {x.shape(), x.layout->order, sizeof(T), gamma_, conjugates_};
          return true;
        }

        if (!settings_.convex || settings_.terms == 1) continue;
        if (!anderson) anderson.emplace(later_.shape.size(), max(scale_, length), owner_.history_);
        if (rounds_ % 32 == 0 && has_overshot(now.change)) {
          scale<T>(corrections(), 0.25, corrections());
          anderson->forget();
          extrapolated = false;
          continue;
        }
        if (extrapolated && now.is_worse_than(accepted)) {
          assign(corrections(), anderson->last_result());
          anderson->forget();
          extrapolated = false;
          continue;
        }
        accepted = now;
        extrapolated = anderson->extrapolate(
            corrections(), {vector(settings_.terms + 1).data, later_}, 1e3 * (scale_ + length));
      }
      return false;
    }

   private:
    struct Progress {
      double dual;
      /// The largest move of the point or of a correction.
      double change;
      double dual_rounding;
      /// That of the point.
      double length;

      /// Near the end the dual objective is all rounding, and the moves must judge.
      [[nodiscard]] bool is_worse_than(const Progress& other) const {
        return dual > other.dual + dual_rounding ||
               (dual > other.dual - dual_rounding && change > 4 * other.change);
      }
    };

    /// The corrections, then their last moves, then the point and the last point, which take
    /// turns, and then a term's argument.
    [[nodiscard]] View<T> vector(Index k) const { return {memory_ + k * entries_.size, entries_}; }
    /// A round depends on all corrections but the first.
    [[nodiscard]] View<T> corrections() const { return {vector(1).data, later_}; }
    [[nodiscard]] double rounding() const { return 4 * kEpsilon<T> * scale_; }

    /// Where sets only touch, corrections of any size beyond some least one will do. An
    /// extrapolation may make them so large that their own rounding is all that still moves.
    [[nodiscard]] bool has_overshot(double change) const {
      const double size = norm_l2<T>(corrections());
      return size > scale_ && change <= 4 * kEpsilon<T> * size;
    }

    /// x less the corrections from `first` on.
    void write_remainder(const View<const T>& x, Index first, const View<T>& out) const {
      if (first == settings_.terms) assign(out, x);
      for (Index k = first; k < settings_.terms; ++k)
        transform(out, std::minus<>(), k == first ? x.data : out.data, vector(k));
    }

    /// Replaces an earlier point by the move from a later one to it, and returns its length.
    [[nodiscard]] static double measure_move(const View<T>& earlier, const View<T>& later) {
      const auto move = [](auto a, auto b) { return Evaluated<Pack<T>>{(a - b) * (a - b), a - b}; };
      const double squares = transform_and_sum(earlier, move, earlier, later);
      return is_safe_square<T>(squares) ? std::sqrt(squares) : norm_l2<T>(earlier);
    }

    void start(const View<const T>& x, const Warm& warm) {
      const Layout all{{settings_.terms * x.size}};
      const View<T> kept(memory_, all);
      if (settings_.warmstart && settings_.convex && warm.precision == sizeof(T) &&
          warm.shape == x.shape() && warm.order == x.layout->order) {
        const double ratio = settings_.sets ? 1 : gamma_ / warm.gamma;
        if (ratio != 1) scale<T>(kept, ratio, kept);
        write_remainder(x, 0, point());
        const double length = norm_l2<T>(point());
        if (length * length / 2 + ratio * warm.conjugates < scale_ * scale_ / 2) return;
      }
      std::ranges::fill(kept, 0);
      assign(point(), x);
    }

    Progress round(const View<const T>& x) {
      const View<T> before = point();
      turn_ = 1 - turn_;
      const View<T> argument = vector(2 * settings_.terms + 2);
      double change = 0;
      double size = 0;
      value_ = conjugates_ = 0;
      for (Index k = 0; k < settings_.terms; ++k) {
        const View<T> correction = vector(k);
        const View<T> move = vector(settings_.terms + k);
        // A term leaves its point where the next one will turn it into a move.
        const View<T> reached = k + 1 < settings_.terms ? vector(settings_.terms + k + 1) : point();
        if (k == 0) write_remainder(x, 1, argument);
        if (k > 0) combine<T>(argument, 1, move, 1, correction);
        const double value = prox_(k, argument, reached);
        // Between terms the point moves as their corrections do, and shows it without their
        // rounding.
        if (k > 0) change = max(measure_move(move, reached), change);
        const auto renew = [](auto given, auto z) {
          return Evaluated<Pack<T>>{(given - z) * z, given - z};
        };
        const double conjugate =
            transform_and_sum(correction, renew, argument, reached) - gamma_ * value;
        conjugates_ += conjugate;
        size += abs(conjugate);
        value_ += value;
      }
      const double length = norm_l2<T>(point());
      return {length * length / 2 + conjugates_, max(measure_move(before, point()), change),
              64 * kEpsilon<T> * (size + length * (length + scale_)), length};
    }

    const Dykstra& owner_;
    const Settings& settings_;
    Entries entries_;
    double gamma_;
    TermProx<T> prox_;
    Layout later_;
    T* memory_;
    Index rounds_ = 0;
    Index turn_ = 0;
    double scale_ = 0;
    double value_ = 0;
    double conjugates_ = 0;
  };

  Settings settings_;

  Cold<Warm> warm_;
  Workspace vectors_;
  Workspace history_;
};

}  // namespace proxbase
