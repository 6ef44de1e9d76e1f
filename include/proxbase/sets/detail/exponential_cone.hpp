#pragma once

#include <Eigen/Geometry>

#include "proxbase/simd/math.hpp"

namespace proxbase::detail {

/// The projection of a finite point (r, s, t) onto the exponential cone, and its derivative.
///
/// The curved part of the boundary consists of the rays through (ρ, 1, exp ρ), with the outward
/// normals (exp ρ, (1 − ρ) exp ρ, −1). A point that is projected there lies in the plane of one ray
/// and its normal, which is an equation for ρ (Friberg, 2023).
class ExponentialProjection {
 public:
  using Point = Eigen::Vector3d;

  explicit ExponentialProjection(const Point& x) : x_(x) {
    const auto [r, s, t] = std::tuple(x[0], x[1], x[2]);
    if (r <= 0 && s <= 0) {
      region_ = Region::Quadrant;
    } else if (s > 0 && t > 0 && s * std::exp(r / s) <= t) {
      region_ = Region::Inside;
    } else if (r > 0 && t < 0 && r * std::exp(s / r - 1) <= -t) {
      region_ = Region::Polar;
    } else {
      const double rho = find_ray(x / x.cwiseAbs().maxCoeff());
      ray_ = {rho, 1, std::exp(rho)};
    }
  }

  [[nodiscard]] Point point() const {
    if (region_ == Region::Inside) return x_;
    if (region_ == Region::Polar) return Point::Zero();
    if (region_ == Region::Quadrant) return {x_[0], 0, max(x_[2], 0)};
    const Point along = ray_.normalized();
    return max(along.dot(x_), 0) * along;
  }

  [[nodiscard]] Point derivative(const Point& v) const {
    if (region_ == Region::Inside) return v;
    if (region_ == Region::Polar) return 0 * v;
    if (region_ == Region::Quadrant) return {v[0], 0, x_[2] > 0 ? v[2] : 0};
    const Point normal{ray_[2], (1 - ray_[0]) * ray_[2], -1};
    const Point along = ray_.normalized();
    const Point outward = normal.normalized();
    const Point across = along.cross(outward);
    const double reach = along.dot(x_);
    if (!(reach > 0)) return 0 * v;
    // Across the rays the boundary curves, and the projection follows x the less the farther x is.
    const double ratio = ray_.norm() / normal.norm();
    const double lag = max(outward.dot(x_), 0) * (ray_[2] * ratio * ratio * ratio);
    return along.dot(v) * along + reach / (reach + lag) * across.dot(v) * across;
  }

 private:
  enum class Region : std::uint8_t { Inside, Polar, Quadrant, Curved };

  /// Where |ρ| exceeds this, exp(−|ρ|) is lost in rounding even beside ρ².
  static constexpr double kFlat = 50;

  /// Newton's method inside the bracket where the point has positive parts along ray and normal.
  static double find_ray(const Point& x) {
    const auto [r, s, t] = std::tuple(x[0], x[1], x[2]);
    double high = s > 0 ? min(r / s, kFlat) : kFlat;
    double low = r > 0 ? max(1 - s / r, -2 * kFlat) : -2 * kFlat;
    if (high < -kFlat || low >= high) return max(high, -1e20);
    double rho = clamp(0.0, low, high);
    for (int round = 0;; ++round) {
      const double up = std::exp(rho);
      const double down = 1 / up;
      const double on_ray = (rho - 1) * r + s;
      const double on_normal = r - rho * s;
      const double value = on_ray * up - on_normal * down - (rho * (rho - 1) + 1) * t;
      const double slope = (on_ray + r) * up + (on_normal + s) * down - (2 * rho - 1) * t;
      (value > 0 ? high : low) = rho;
      // The step is that for the value over cosh ρ, which is nearly linear far from zero.
      const double step = value / (slope - value * (up - down) / (up + down));
      const double next = rho - step;
      if (abs(step) <= 1e-9) return clamp(next, low, high);
      if (high - low <= kEpsilon<double> * (1 + abs(rho))) return rho;
      rho = next > low && next < high && round < kNewtonRounds ? next : low / 2 + high / 2;
    }
  }

  static constexpr int kNewtonRounds = 100;

  Point x_;
  Region region_ = Region::Curved;
  Point ray_ = Point::Zero();
};

}  // namespace proxbase::detail
