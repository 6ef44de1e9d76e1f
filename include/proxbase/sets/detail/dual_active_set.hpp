#pragma once

#include "proxbase/linalg/dense/updated_qr.hpp"
#include "proxbase/sets/detail/polyhedron.hpp"

namespace proxbase::detail {

/// The projection onto a polyhedron by the dual method of Goldfarb and Idnani.
///
/// It holds some faces with independent normals N = Q R, and the point z = x − N λ that is nearest
/// to x on all of them, with multipliers λ ≥ 0. Each round brings in the face that z breaks most,
/// and lets go of those whose multipliers reach zero on the way. The faces stay for the next x.
class DualActiveSet {
 public:
  /// Writes the projection of a finite x to z, which is apart from it. Returns false if some faces
  /// contradict each other.
  bool project(const Polyhedron& set, const double* x, double* z) {
    if (!is_prepared_) prepare(set);
    settle(set.dimension(), x, z);
    readmit_others();
    const double from = length(set, x);
    double rounding = kRounding;
    bool is_consistent = true;
    for (Index round = 1;; ++round) {
      const auto worst = set.most_violated(z, handicaps_.data());
      const double scale = max(from, length(set, z));
      if (!worst || worst->second <= rounding * scale) {
        // This clears the rounding of the rounds, and makes z what a second call would give.
        if (round > 1) place(set.dimension(), x, z);
        return is_consistent;
      }
      is_consistent &= bring_in(set, worst->first, worst->second, {rounding, scale}, z);
      // Only rounding can make the method cycle, so forgiving more of it ends any cycle.
      if (round % (8 * (set.rows() + set.dimension())) == 0) rounding *= 16;
      poll_interrupt();
    }
  }

  /// Removes from v all that leaves a face through z, the projection that it has just made of x.
  /// Which of them it had to hold depends on the calls before, so it first takes in the others.
  void keep_tangent(const Polyhedron& set, const double* x, const double* z, double* v) {
    const double scale = max(length(set, x), length(set, z));
    readmit_others(max(16 * kRounding * scale, std::numeric_limits<double>::min()));
    while (const auto touched = set.most_violated(z, handicaps_.data())) {
      hold_if_independent(set, touched->first);
      handicaps_[touched->first.row] = -kInfinity;
    }
    qr_.coordinates(v, coordinates_.data());
    qr_.subtract(coordinates_.data(), v);
  }

  static double length(const Polyhedron& set, const double* x) {
    const Layout layout{{set.dimension()}};
    return norm_l2<double>({x, layout});
  }

  /// The relative error of a distance from a face.
  static constexpr double kRounding = 8 * kEpsilon<double>;
  /// How far faces that cannot all be met may miss each other, relative to the point.
  static constexpr double kInconsistency = 1e-10;

 private:
  using Face = Polyhedron::Face;

  struct Tolerance {
    double rounding;
    double scale;
  };

  /// A normal as N r plus a remainder that is orthogonal to N.
  struct Split {
    double remainder;
    /// 1 + ‖r‖₁, by which the rounding of the faces held is magnified in this one.
    double gain;
    bool is_dependent;
  };

  /// Independent equalities come first and never leave, whatever the signs of their multipliers.
  void prepare(const Polyhedron& set) {
    const Index capacity = std::min(set.rows(), set.dimension());
    qr_.reserve(set.dimension(), capacity);
    faces_.clear();
    faces_.reserve(capacity);
    for (auto* const each : {&multipliers_, &coordinates_, &rates_}) each->resize(capacity);
    normal_.resize(set.dimension());
    handicaps_.resize(set.rows());
    for (Index i = 0; i < set.rows(); ++i) {
      if (set.is_equality(i)) hold_if_independent(set, set.face(i, true));
    }
    equalities_ = qr_.size();
    is_prepared_ = true;
  }

  /// Finds z and λ for a new x, and lets go of faces until no multiplier is negative.
  void settle(Index dimension, const double* x, double* z) {
    // Each removal leaves a little rounding in the factors.
    if (removals_ > kRemovalsPerFace * std::ssize(multipliers_)) keep_only_equalities();
    for (;;) {
      const Index held = qr_.size();
      find_offsets(x);
      std::copy_n(coordinates_.data(), held, multipliers_.data());
      qr_.solve(multipliers_.data());
      const auto signed_ones = std::span(multipliers_).subspan(equalities_, held - equalities_);
      const Index negative = std::ranges::count_if(signed_ones, [](double v) { return !(v >= 0); });
      if (negative == 0) break;
      // So many wrong signs mean that x is far from the last, and a fresh start is quicker.
      if (3 * negative > std::ssize(signed_ones)) {
        keep_only_equalities();
      } else {
        release(equalities_ + (std::ranges::min_element(signed_ones) - signed_ones.begin()));
      }
    }
    place(dimension, x, z);
  }

  /// Leaves in `coordinates_` those along Q of the way from the faces held to x.
  void find_offsets(const double* x) {
    for (Index j = 0; j < qr_.size(); ++j) rates_[j] = faces_[j].bound;
    qr_.solve_transposed(rates_.data());
    qr_.coordinates(x, coordinates_.data());
    for (Index j = 0; j < qr_.size(); ++j) coordinates_[j] -= rates_[j];
  }

  /// Makes z the nearest point to x on the faces held.
  void place(Index dimension, const double* x, double* z) {
    find_offsets(x);
    std::copy_n(x, dimension, z);
    qr_.subtract(coordinates_.data(), z);
  }

  /// Moves z onto a face that it lies `excess` beyond. Returns false if the faces held forbid that.
  bool bring_in(const Polyhedron& set, const Face& face, double excess, Tolerance tolerance,
                double* z) {
    for (double multiplier = 0;;) {
      const Split parts = split(set, face);
      const double forgiven = min(tolerance.rounding * parts.gain, kInconsistency);
      const auto [leaving, room] = first_to_leave(parts);
      if (parts.is_dependent && (leaving < 0 || excess <= forgiven * tolerance.scale)) {
        // Its distance cannot change while the faces that it depends on are held.
        handicaps_[face.row] = -kInfinity;
        return excess <= kInconsistency * tolerance.scale;
      }
      const double squares = parts.is_dependent ? 0 : parts.remainder * parts.remainder;
      const bool arrives = !parts.is_dependent && (leaving < 0 || excess <= room * squares);
      const double step = arrives ? excess / squares : room;
      if (!parts.is_dependent) linalg::axpy(set.dimension(), -step, normal_.data(), z);
      linalg::axpy(qr_.size(), -step, rates_.data(), multipliers_.data());
      multiplier += step;
      if (arrives) {
        hold(face, parts, multiplier);
        return true;
      }
      excess -= step * squares;
      release(leaving);
      readmit_others();
    }
  }

  /// Leaves the remainder in `normal_`, its coordinates along Q in `coordinates_`, and r in
  /// `rates_`.
  Split split(const Polyhedron& set, const Face& face) {
    set.write_normal(face, normal_.data());
    const double remainder = qr_.split(normal_.data(), coordinates_.data());
    std::copy_n(coordinates_.data(), qr_.size(), rates_.data());
    qr_.solve(rates_.data());
    const Layout layout{{qr_.size()}};
    const double gain = 1 + norm_l1<double>({rates_.data(), layout});
    return {remainder, gain, qr_.is_full() || remainder <= 8 * kRounding * gain};
  }

  /// The face whose multiplier reaches zero first as that of the new one grows, or −1, and when.
  [[nodiscard]] std::pair<Index, double> first_to_leave(const Split& parts) const {
    // A dependent face that took the place of one by a rate that is only rounding would stay so.
    const double least_rate = parts.is_dependent ? 64 * kRounding * parts.gain : 0;
    Index leaving = -1;
    double room = kInfinity;
    for (Index j = equalities_; j < qr_.size(); ++j) {
      if (multipliers_[j] < room * rates_[j] && rates_[j] > least_rate) {
        leaving = j;
        room = max(multipliers_[j], 0) / rates_[j];
      }
    }
    return {leaving, room};
  }

  void hold(const Face& face, const Split& parts, double multiplier) {
    multipliers_[qr_.size()] = multiplier;
    qr_.append(normal_.data(), coordinates_.data(), parts.remainder);
    faces_.push_back(face);
    handicaps_[face.row] = -kInfinity;
  }

  void hold_if_independent(const Polyhedron& set, const Face& face) {
    if (qr_.is_full()) return;
    if (const Split parts = split(set, face); !parts.is_dependent) hold(face, parts, 0);
    poll_interrupt();
  }

  void release(Index j) {
    std::shift_left(multipliers_.begin() + j, multipliers_.begin() + qr_.size(), 1);
    faces_.erase(faces_.begin() + j);
    qr_.remove(j);
    ++removals_;
  }

  void keep_only_equalities() {
    faces_.resize(equalities_);
    qr_.truncate(equalities_);
    removals_ = 0;
  }

  /// Lets the search for a broken face see all rows but those held, each moved in by `margin`.
  void readmit_others(double margin = 0) {
    std::ranges::fill(handicaps_, margin);
    for (const Face& face : faces_) handicaps_[face.row] = -kInfinity;
  }

  static constexpr Index kRemovalsPerFace = 32;

  bool is_prepared_ = false;
  linalg::UpdatedQR qr_;
  std::vector<Face> faces_;
  Index equalities_ = 0;
  Index removals_ = 0;
  std::vector<double> multipliers_;
  std::vector<double> coordinates_;
  std::vector<double> rates_;
  std::vector<double> normal_;
  std::vector<double> handicaps_;
};

}  // namespace proxbase::detail
