#pragma once

#include "proxbase/core/array/bundle.hpp"
#include "proxbase/core/function/description.hpp"

namespace proxbase {

enum class Side : std::uint8_t { Left, Right };

enum class Oracle : std::uint8_t {
  // Tuples and complex arrays have these five.
  Value,
  Prox,
  ValueAndProx,
  Gradient,
  ValueAndGradient,
  ProxJvp,
  GradientEntries,
  HessianVec,
  Curvature,
  CoordinateLipschitz,
  Predictor,
  LeftSlope,
  RightSlope,
  KktViolation,
  GroupDescent,
  LlaWeights,
};

inline bool gives_value_and_array(Oracle oracle) {
  return oracle == Oracle::ValueAndProx || oracle == Oracle::ValueAndGradient;
}

inline Oracle prox_oracle(bool with_value) {
  return with_value ? Oracle::ValueAndProx : Oracle::Prox;
}

inline Oracle gradient_oracle(bool with_value) {
  return with_value ? Oracle::ValueAndGradient : Oracle::Gradient;
}

inline void require_offered(const Description& f, Oracle oracle) {
  if (oracle == Oracle::Prox || oracle == Oracle::ValueAndProx) f.require_prox("prox");
  if (oracle == Oracle::Gradient || oracle == Oracle::ValueAndGradient)
    f.require_oracle(f.is_smooth(), "gradient", "a smooth function");
}

/// The prox of f, and its value there if that is wanted.
template <class T, class F>
PROXBASE_INLINE double prox_of(const F& f, const Input<T>& x, Step<T> gamma, const View<T>& out,
                               bool with_value) {
  return f.template prox_kernel<T>(x, gamma, out, with_value);
}

template <class T, class F>
PROXBASE_INLINE double gradient_of(const F& f, const Input<T>& x, const View<T>& out,
                                   bool with_value) {
  return f.template gradient_kernel<T>(x, out, with_value);
}

/// Runs one of the first five oracles, without the time that a KernelCall takes to fill.
template <class T, class F>
PROXBASE_INLINE double run_oracle(const F& f, Oracle oracle, const Input<T>& x, Step<T> gamma,
                                  const View<T>& out) {
  if (oracle == Oracle::Value) return f.do_value(Input<T>(x.data, x), 0);
  if (oracle == Oracle::Prox || oracle == Oracle::ValueAndProx)
    return prox_of<T>(f, x, gamma, out, gives_value_and_array(oracle));
  return gradient_of<T>(f, x, out, gives_value_and_array(oracle));
}

/// The same on a vector of at most kShortVector entries, by the kernels of any array.
template <Oracle O, class T, class F>
PROXBASE_NOINLINE double run_short_apart(const F& f, const T* x, Index n, double gamma, T* out) {
  const Entries all{&kShortLayouts[n], n};
  return run_oracle<T>(f, O, {x, all}, {gamma}, {out, all});
}

/// A function may also have `on_short_vector`, for a caller who knows its type.
template <Oracle O, class T, class F>
PROXBASE_INLINE double run_short(const F& f, const T* x, Index n, double gamma, T* out) {
  if constexpr (requires { f.template on_short_vector<O>(x, n, gamma, out); }) {
    return f.template on_short_vector<O>(x, n, gamma, out);
  } else {
    const Entries all{&kShortLayouts[n], n};
    return run_oracle<T>(f, O, {x, all}, {gamma}, {out, all});
  }
}

/// What a kernel writes, which is all that most wrappers need to know of it.
enum class Writes : std::uint8_t {
  Nothing,
  Point,
  /// The derivative of a proximal point.
  Tangent,
  /// First derivatives of the function, and then second ones or bounds on them.
  Slopes,
  Curvatures,
  /// A slope for each entry or group.
  PerCoordinate,
  Predictor,
};

/// The call of any kernel as data, so that one routine can pass all of them on.
template <class T>
struct KernelCall {
  Oracle oracle;
  View<const T> x;
  View<T> out;
  Step<T> gamma = {};
  /// A direction, laid out like x.
  const T* v = nullptr;
  double slack = 0;

  [[nodiscard]] Writes writes() const {
    using enum Oracle;
    if (oracle == Value) return Writes::Nothing;
    if (oracle == Prox || oracle == ValueAndProx) return Writes::Point;
    if (oracle == ProxJvp) return Writes::Tangent;
    if (oracle == HessianVec || oracle == Curvature || oracle == CoordinateLipschitz)
      return Writes::Curvatures;
    if (oracle == KktViolation || oracle == GroupDescent || oracle == LlaWeights)
      return Writes::PerCoordinate;
    return oracle == Predictor ? Writes::Predictor : Writes::Slopes;
  }

  template <class F>
  PROXBASE_INLINE double run(const F& f) const {
    if (oracle == Oracle::Value) return f.do_value(x, slack);
    if (oracle <= Oracle::ValueAndGradient) return run_oracle<T>(f, oracle, x, gamma, out);
    run_other(f);
    return 0;
  }

  /// For an oracle that is none of the first five.
  template <class F>
  void run_other(const F& f) const {
    switch (oracle) {
      case Oracle::ProxJvp:
        f.template do_prox_jvp<T>(x, {v, x}, gamma, out);
        break;
      case Oracle::GradientEntries:
        f.do_gradient_entries(x, out);
        break;
      case Oracle::HessianVec:
        f.template do_hessian_vec<T>(x, {v, x}, out);
        break;
      case Oracle::CoordinateLipschitz:
        if constexpr (std::same_as<T, double>) f.do_coordinate_lipschitz(out);
        break;
      case Oracle::Predictor:
        f.do_predictor(x, out);
        break;
      case Oracle::Curvature:
        f.do_curvature(x, out);
        break;
      case Oracle::LeftSlope:
      case Oracle::RightSlope:
        f.do_slope(x, oracle == Oracle::LeftSlope ? Side::Left : Side::Right, out);
        break;
      case Oracle::KktViolation:
        f.do_kkt_violation(x, out.data);
        break;
      case Oracle::GroupDescent:
        f.template do_group_descent<T>(x, {v, x}, out.data);
        break;
      default:
        f.do_lla_weights(x, out.data);
    }
  }
};

/// The call of the value or the prox on each of at most kMostFibers short vectors.
template <class T>
struct FibersCall {
  Oracle oracle;
  Fibers<T> fibers;
  double gamma = 1;
  double slack = 0;
};

/// A call at an array that is zero except at the entries that x lists, as an iterate stores it.
/// Elsewhere a view stands for its entries alone, so only a kernel written for this type gets it.
template <class T>
struct AtNonzeros {
  KernelCall<T> call;
};

/// What the oracles of Function do with an argument that is not a real array. Tuples, complex
/// arrays and iterates each specialize it, beside their own code, with
///
///     double value(f, x)
///     double map(f, oracle, x, gamma, out)      for a prox or a gradient
template <class X>
struct OraclesAt;

}  // namespace proxbase
