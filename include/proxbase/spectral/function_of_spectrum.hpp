#pragma once

#include "proxbase/core/function.hpp"
#include "proxbase/spectral/derivative.hpp"
#include "proxbase/spectral/eigenvalue_map.hpp"
#include "proxbase/spectral/singular_value_map.hpp"

namespace proxbase::spectral {

/// The time of a decomposition, in copies of an entry.
inline constexpr double kCost = 200;

/// One `State<T>` for each precision, which a copy of the function does not inherit.
template <template <class> class State>
class PerPrecision {
 public:
  template <class T>
  [[nodiscard]] State<T>& in() const {
    auto& state = std::get<std::unique_ptr<State<T>>>(*states_);
    if (!state) state = std::make_unique<State<T>>();
    return *state;
  }

 private:
  Cold<std::tuple<std::unique_ptr<State<float>>, std::unique_ptr<State<double>>>> states_;
};

/// What a function of a separable f with f(0) = 0 may know in advance.
struct Truncation {
  /// The prox of f is zero up to the step times this.
  double level = -kInfinity;
  /// The function is infinite on matrices of higher rank.
  Index rank = Cut::kAnyRank;
  bool partial = false;
};

/// f of the eigenvalues or of the singular values, as `Map` finds them. Its prox applies that of f
/// to them and keeps the vectors (Lewis).
template <class Derived, template <class> class Map, FunctionType F>
class FunctionOfSpectrum : public Function<Derived> {
  static constexpr bool kIsSymmetric = Map<double>::kIsSymmetric;

 public:
  /// The function of the values.
  [[nodiscard]] const F& f() const { return f_; }

  void check(const Layout& x) const {
    const Shape& shape = x.shape;
    if (shape.rank() != 2 || (kIsSymmetric && shape[0] != shape[1])) {
      fail(this->name(), "x must be a ", kIsSymmetric ? "square " : "", "matrix, got shape ",
           shape);
    }
    f_.check(Layout{{std::min(shape[0], shape[1])}});
  }

  template <class T>
  double do_value(View<const T> x, double slack) const {
    const MatrixView<const T> matrix = matrix_of(x);
    if (kIsSymmetric && !is_symmetric(matrix, slack, this->name())) return kInfinity;
    const auto longer = static_cast<double>(std::max(matrix.rows, matrix.cols));
    const double rounding = (16 + longer) * kEpsilon<T>;
    if constexpr (kIsSymmetric) {
      reserve_values(x);
      if (is_linear_on_cone() && maps_.template in<T>().is_semidefinite(matrix, rounding)) {
        double trace = 0;
        for (Index j = 0; j < matrix.rows; ++j) trace += matrix(j, j);
        return truncation_.level * trace;
      }
    }
    const auto values = maps_.template in<T>().values(matrix, this->name());
    const double largest = values.empty() ? 0 : max(abs(values.front()), abs(values.back()));
    const double given = slack * std::sqrt(static_cast<double>(x.size));

    // The value is taken to rounding, and only membership of the domain to √ε.
    const double value = value_within(values, given + rounding * largest);
    if (value < kInfinity) return value;
    return value_within(values, given + max(rounding, std::sqrt(kEpsilon<T>)) * largest);
  }

  template <class T>
  double prox_kernel(const Input<T>& x, Step<T> gamma, const View<T>& out, bool with_value) const {
    return map_spectrum(x, gamma, out, with_value);
  }

  template <class T>
  void do_prox_jvp(View<const T> x, View<const T> v, Step<T> gamma, View<T> out) const {
    if (x.size == 0) return;
    const auto truncate = [&](View<T> values) {
      std::fill(values.data + std::min(truncation_.rank, values.size), values.end(), 0);
    };
    const auto replace = [&](View<T> values) {
      this->self().prox_of_values(values, gamma, false);
      truncate(values);
    };
    const auto derivative = [&](View<const T> values, View<const T> along, View<T> rates) {
      this->self().prox_jvp_of_values(values, along, gamma, rates);
      truncate(rates);
    };
    SpectralDerivative<T>& chain = derivatives_.template in<T>();
    const SpectrumMap<T> map{replace, derivative, this->name(), cut_at(gamma.scalar)};
    if constexpr (kIsSymmetric) {
      chain.of_eigenvalues(matrix_of(x), matrix_of(v), map, matrix_of(out));
    } else {
      chain.of_singular_values(matrix_of(x), matrix_of(v), map, matrix_of(out));
    }
  }

  /// Replaces the values by their proximal point, and returns f there if that is asked for.
  template <class T>
  double prox_of_values(View<T> values, Step<T> gamma, bool with_value) const {
    return prox_of<T>(f_, values, gamma, values, with_value);
  }

  template <class T>
  void prox_jvp_of_values(View<const T> values, View<const T> along, Step<T> gamma,
                          View<T> rates) const {
    f_.do_prox_jvp(values, along, gamma, rates);
  }

 protected:
  FunctionOfSpectrum(std::string_view name, F f, const Truncation& truncation = {})
      : Function<Derived>(name, {.proximable = true,
                                 .convex = f.is_convex() && truncation.rank == Cut::kAnyRank,
                                 .indicator = f.is_indicator(),
                                 .homogeneous = f.is_homogeneous(),
                                 .of_singular_values = !kIsSymmetric,
                                 .warm_started = truncation.partial,
                                 .may_throw = true,
                                 .differentiable_prox = f.traits().differentiable_prox,

                                 .cost = kCost}),
        f_(std::move(f)),
        truncation_(truncation) {
    this->declare_part(f_);
    if (!f_.is_proximable())
      fail<TypeError>(name, "f must have a prox, but ", f_.name(), " has none");
    if (!f_.is_permutation_invariant()) {
      fail<TypeError>(name, "f must not depend on the order of its entries, but this ", f_.name(),
                      " is not known to be permutation invariant");
    }
  }

  [[nodiscard]] const Truncation& truncation() const { return truncation_; }

  /// Takes the memory of `do_value`, for a function that may answer without it until a later call.
  template <class T>
  void reserve_values(const View<const T>& x) const {
    maps_.template in<T>().reserve_values(matrix_of(x));
    cleaned_.take<T>(std::min(x.shape()[0], x.shape()[1]));
  }

  static Index checked_rank(std::string_view who, std::string_view argument, Index rank) {
    if (rank < 0) fail(who, argument, " must not be negative, got ", rank);
    return rank;
  }

 private:
  [[nodiscard]] Cut cut_at(double step) const {
    return {step * truncation_.level, truncation_.rank};
  }

  /// Of eigenvalues, a function with a level is that times the trace on the semidefinite cone.
  [[nodiscard]] bool is_linear_on_cone() const {
    return truncation_.level > -kInfinity && truncation_.rank == Cut::kAnyRank;
  }

  /// f at values that are known to within `noise`. Those below it count as zero, unless f is a
  /// convex function of their magnitudes, and so cannot jump there.
  template <class T>
  double value_within(std::span<const T> values, double noise) const {
    const Layout layout{{std::ssize(values)}};
    const View<T> cleaned(cleaned_.take<T>(std::ssize(values)), layout);
    const bool is_continuous = f_.is_convex() && f_.is_sign_invariant();
    Index rank = 0;
    for (Index j = 0; j < cleaned.size; ++j) {
      const bool is_zero = abs(values[j]) <= noise;
      cleaned[j] = is_zero && !is_continuous ? 0 : values[j];
      rank += !is_zero;
    }
    return rank > truncation_.rank ? kInfinity : f_.template do_value<T>(cleaned, noise);
  }

  template <class T>
  double map_spectrum(View<const T> x, Step<T> gamma, View<T> out, bool with_value) const {
    double value = 0;
    const auto replace = [&](View<T> values) {
      value = this->self().prox_of_values(values, gamma, with_value);
    };
    const Cut cut = cut_at(gamma.scalar);
    maps_.template in<T>().apply(matrix_of(x), {cut, truncation_.partial, replace, this->name()},
                                 matrix_of(out));
    return value;
  }

  F f_;
  Truncation truncation_;
  PerPrecision<Map> maps_;
  PerPrecision<SpectralDerivative> derivatives_;
  Workspace cleaned_;
};

template <class Derived, class F>
using OfEigenvalues = FunctionOfSpectrum<Derived, EigenvalueMap, F>;

template <class Derived, class F>
using OfSingularValues = FunctionOfSpectrum<Derived, SingularValueMap, F>;

}  // namespace proxbase::spectral
