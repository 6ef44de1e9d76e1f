#pragma once

#include "proxbase/core/function.hpp"
#include "proxbase/linalg/dense/vectors.hpp"
#include "proxbase/linalg/operators/in_double.hpp"

namespace proxbase {

/// The value and the gradient of ⟨x, H x⟩ / 2 + ⟨b, x⟩ + c. `Derived` has
///
///     void multiply(const Argument& x, double* out)     writes H x
///     void adjust(const Layout& x, double* gradient)    optional: the last step of a gradient
template <class Derived>
class QuadraticForm : public ReadsNonzeros<Derived> {
 public:
  static constexpr bool kOmitsNothing = true;

  template <class T>
  double gradient_kernel(const Input<T>& x, const View<T>& out, bool with_value) const {
    double value = 0;
    write(out, [&](double* gradient) { value = evaluate(widened(x), with_value, gradient); });
    return value;
  }

  template <class T>
  double do_value(View<const T> x, double /*slack*/) const {
    return evaluate(widened(x), true, scratch(x.shape().size()));
  }

  template <class T>
  void do_hessian_vec(View<const T> x, View<const T> v, View<T> out) const {
    write(out, [&](double* product) {
      this->self().multiply(widened(v), product);
      this->self().adjust(*x.layout, product);
    });
  }

 protected:
  using Argument = Widened;

  QuadraticForm(std::string_view name, const Traits& traits, double c)
      : ReadsNonzeros<Derived>(name, traits), c_(this->require("c", c, kFinite)) {
    Traits& all = this->declared_traits();
    all.smooth = all.convex = true;
  }

  /// Declares the shape of x, and b with an entry for each of x.
  void declare_linear_term(const Shape& shape, std::vector<double> b) {
    this->declare_shape(shape);
    b_ = Parameter(shape, std::move(b));
  }

  [[nodiscard]] std::span<const double> linear_term() const { return b_.values(); }
  [[nodiscard]] double constant_term() const { return c_; }
  [[nodiscard]] double* scratch(Index count) const { return result_.take<double>(count); }

  template <class T>
  Argument widened(const View<const T>& x) const {
    return widen(x, point_);
  }

  template <class T, class Compute>
  void write(const View<T>& out, const Compute& compute) const {
    write_from_double(out, result_, compute);
  }

  /// The value at stored entries, given the entry of H x that meets each.
  template <class Product>
  [[nodiscard]] double value_at_stored(const Argument& x, const Product& product) const {
    double value = c_;
    for (Index e = 0; e < x.size; ++e)
      value += x[e] * (product(e) / 2 + linear_term()[x.indices[e]]);
    return value;
  }

  static void adjust(const Layout& /*x*/, double* /*gradient*/) {}

 private:
  /// Writes the gradient and returns the value if `with_value`.
  PROXBASE_NOINLINE double evaluate(const Argument& x, bool with_value, double* gradient) const {
    const double* const b = linear_term().data();
    this->self().multiply(x, gradient);
    double value = 0;
    if (with_value) {
      value = x.indices
                  ? value_at_stored(x, [&](Index e) { return gradient[x.indices[e]]; })
                  : linalg::dot(x.size, x.data, gradient) / 2 + linalg::dot(x.size, x.data, b) + c_;
    }
    linalg::axpy<double>(x.shape().size(), 1, b, gradient);
    this->self().adjust(*x.layout, gradient);
    return value;
  }

  Parameter b_;
  double c_;
  Workspace point_;
  Workspace result_;
};

}  // namespace proxbase
