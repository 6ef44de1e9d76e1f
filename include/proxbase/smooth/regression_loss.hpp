#pragma once

#include "proxbase/smooth/embedded.hpp"
#include "proxbase/smooth/regression.hpp"

namespace proxbase {

/// The kernels of a loss of a design matrix, which hand its model doubles in C order. That is a
/// Regression or a CoupledRegression.
template <class Derived, class Model = Regression>
class RegressionLoss : public ReadsNonzeros<Derived> {
 public:
  static constexpr bool kOmitsNothing = true;

  [[nodiscard]] const Parameter& y() const { return model_.y(); }
  [[nodiscard]] LinearOperator X() const { return model_.X().current(); }
  [[nodiscard]] const Parameter& weights() const { return model_.options().weights; }
  [[nodiscard]] const Parameter& offset() const { return model_.options().offset; }
  [[nodiscard]] bool intercept() const { return model_.has_intercept(); }
  [[nodiscard]] const Model& model() const { return model_; }

  template <class T>
  double do_value(View<const T> x, double /*slack*/) const {
    return model_.evaluate(widened(x), true, nullptr);
  }

  template <class T>
  double gradient_kernel(const Input<T>& x, const View<T>& out, bool with_value) const {
    double value = 0;
    write(out,
          [&](double* gradient) { value = model_.evaluate(widened(x), with_value, gradient); });
    return value;
  }

  template <class T>
  void do_gradient_entries(View<const T> x, View<T> out) const {
    write(out, [&](double* entries) {
      model_.gradient_entries(widened(x), out.listed_indices(), entries);
    });
  }

  template <class T>
  void do_hessian_vec(View<const T> x, View<const T> v, View<T> out) const {
    write(out,
          [&](double* product) { model_.hessian_vec(widened(x), widen(v, direction_), product); });
  }

  template <class T>
  void do_predictor(View<const T> x, View<T> out) const {
    from_double(model_.predictor(widened(x)), out);
  }

  [[nodiscard]] double do_lipschitz() const { return model_.lipschitz(); }

  void do_coordinate_lipschitz(View<double> out) const {
    write(out, [&](double* bounds) { model_.coordinate_lipschitz(bounds); });
  }

  [[nodiscard]] AnyFunction do_restrict(const Entries& kept) const {
    const auto on_rows = [&](std::span<const Index> rows) -> AnyFunction {
      return Derived(model_.on_columns(this->name(), rows));
    };
    if (kept.shape().rank() == 1) return on_rows(kept.listed_indices());
    // Parts of rows become a regression of their own, which keeps its prox and its tight bounds.
    if constexpr (std::same_as<Model, Regression>) {
      if (!fills_rows(kept)) return Derived(model_.on_entries(this->name(), kept.listed_indices()));
    }
    return Embedded::in_rows(kept, on_rows);
  }

 protected:
  RegressionLoss(std::string_view name, Model model)
      : ReadsNonzeros<Derived>(name, {.smooth = true, .convex = true}), model_(std::move(model)) {
    const LinearOperator& X = *model_.X();
    Shape shape{model_.features()};
    if (model_.predictor_shape().rank() == 2) shape.push_back(model_.width());
    this->declare_shape(shape);
    this->declare_predictor(model_.predictor_shape());
    Traits& traits = this->declared_traits();
    traits.intercept = intercept();
    traits.calls_back = X.is_implicit() || model_.calls_back();
    traits.depth = checked_depth(name, model_.depth());
    traits.cost = cost_per_entry(X);
  }

  template <class T>
  LinearPredictor::Coefficients widened(const View<const T>& x) const {
    return widen(x, point_);
  }

  template <class T, class Compute>
  void write(const View<T>& out, const Compute& compute) const {
    write_from_double(out, result_, compute);
  }

 private:
  [[nodiscard]] bool fills_rows(const Entries& kept) const {
    std::vector<bool> is_met(model_.features());
    for (const Index i : kept.listed_indices()) is_met[i / model_.width()] = true;
    return std::ranges::count(is_met, true) * model_.width() == kept.size;
  }

  Model model_;
  Workspace point_;
  Workspace direction_;
  Workspace result_;
};

}  // namespace proxbase
