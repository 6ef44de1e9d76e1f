#pragma once

#include "proxbase/calculus/reshape.hpp"
#include "proxbase/linalg/operators/affine_set.hpp"
#include "proxbase/linalg/operators/complex_operator.hpp"
#include "proxbase/separable/rule.hpp"
#include "proxbase/smooth/embedded.hpp"
#include "proxbase/smooth/matrix_arguments.hpp"

namespace proxbase {

/// f(A x), for a dense or sparse matrix A or a LinearOperator, real or complex, or for Differences.
///
/// Its gradient is Aᵀ∇f(A x), and with a smooth f it has the oracles of a regression loss. It has a
/// prox only with `mu`, which says that A Aᵀ is mu times the identity. x is a vector, or a matrix
/// if f is known to take one. It may be either if f is written in Python and declares no shape.
/// With Differences(shape), x has that shape.
template <FunctionType F>
class Precompose : public ReadsNonzeros<Precompose<F>> {
 public:
  Precompose(F f, const ComplexOperator& A, std::optional<double> mu = {})
      : Precompose(std::move(f), own_copy(A), mu, std::nullopt) {}

  /// With `shapes`, which are those of x and of A x, A is used as it is.
  Precompose(F f, const ComplexOperator& A, std::optional<double> mu,
             const std::optional<std::pair<Shape, Shape>>& shapes)
      : ReadsNonzeros<Precompose>("Precompose", {}),
        f_(std::move(f)),
        A_(A),
        mu_(mu),
        shapes_(shapes) {
    if (const auto map = A.storage().array_map(); map && !shapes)
      shapes_ = {map->domain, map->image};
    this->declare_part(f_);
    this->declare_properties({.takes_nonzeros = f_.is_smooth() && !f_.is_indicator(),
                              .calls_back = A.is_implicit(),
                              .cost = f_.traits().cost + cost_per_entry(A)});
    this->keep(f_, {&Traits::smooth, &Traits::convex, &Traits::indicator, &Traits::homogeneous,
                    &Traits::differentiable_prox});
    if (mu) this->keep(f_, {&Traits::proximable});
    if (f_.is_proximable()) {
      this->advise_for_prox(
          "pass mu= if A Aᵀ is mu times the identity; minimize takes it with any A");
    }
    const Shape known = f_.shape().value_or(f_.parameter_shape());
    const Shape usual = shapes_             ? shapes_->first
                        : known.rank() == 2 ? Shape{A.cols(), known[1]}
                                            : Shape{A.cols()};
    // Only a call shows which arrays the user's own code takes.
    const bool is_open = !shapes_ && known.rank() == 0 && f_.traits().calls_back;
    is_open ? this->declare_usual_shape(usual) : this->declare_shape(usual);
    const Layout image = image_of(usual);
    if (!is_open) f_.check(image);
    if (f_.is_smooth())
      this->declare_predictor(f_.predictor_shape(image.shape).value_or(image.shape));
    if (mu) frame_error_ = check_tight_frame(this->name(), real_matrix(), *mu);
    if (A.is_complex()) this->declare_complex_data();
  }

  [[nodiscard]] const F& f() const { return f_; }
  [[nodiscard]] const ComplexOperator& A() const { return A_; }
  [[nodiscard]] std::optional<double> mu() const { return mu_; }

  /// The layout of A x.
  [[nodiscard]] Layout image_of(const Shape& x) const {
    if (shapes_) return {shapes_->second};
    return {x.rank() == 2 ? Shape{A_.rows(), x[1]} : Shape{A_.rows()}};
  }

  void check(const Layout& x) const {
    if (this->shape()) return this->check_shape(x.shape);
    if (x.shape.rank() < 1 || x.shape.rank() > 2 || x.shape[0] != A_.cols()) {
      fail(this->name(), "x must have shape ", Shape{A_.cols()}, ", or be a matrix of ", A_.cols(),
           " rows, got shape ", x.shape);
    }
    f_.check(image_of(x.shape));
  }

  template <class T>
  double do_value(View<const T> x, double slack) const {
    // Only a proximal point must be found inside, and then the rows of A have the length √mu.
    const double rounding =
        mu_ ? std::sqrt(*mu_) *
                  (slack * std::sqrt(x.size) + 16 * (kEpsilon<T> + frame_error_) * norm_l2<T>(x))
            : 0;
    return f_.template do_value<T>(image<T>(x, 0), std::isfinite(rounding) ? rounding : 0) +
           indicator_at_projection<T>(x);
  }

  template <class T>
  double prox_kernel(const Input<T>& x, Step<T> gamma, const View<T>& out, bool with_value) const {
    double from = norm_l2<T>(x);
    const View<T> at = image<T>(x, 0);
    const View<T> target = space<T>(x, 2);
    const double value = prox_of<T>(f_, at, {gamma.scalar * *mu_}, target, with_value);
    follow<T>(x, at, target, out);
    // A move from afar leaves more rounding in A out than `do_value` allows for, enough to leave a
    // set or to turn zeros into nonzeros. Moving to the same target again removes it.
    double reached = norm_l2<T>(out);
    while (!is_square() && from > 4 * reached && reached > 0) {
      follow<T>(out, image<T>(out, 0), target, out);
      from = std::exchange(reached, norm_l2<T>(out));
    }
    return value;
  }

  template <class T>
  double gradient_kernel(const Input<T>& x, const View<T>& out, bool with_value) const {
    const View<T> at = image<T>(x, 0);
    const double value = gradient_of<T>(f_, at, at, with_value);
    A_.apply<T>(Direction::Transposed, at, out);
    return value;
  }

  template <class T>
  void do_gradient_entries(View<const T> x, View<T> out) const {
    const View<T> slopes = image<T>(x, 0);
    gradient_of<T>(f_, slopes, slopes, false);
    write_from_double(out, lifted_, [&](double* entries) {
      A_.multiply_at(out.listed_indices(), in_double<T>(slopes, widened_), entries,
                     width_of(out.shape()));
    });
  }

  template <class T>
  void do_hessian_vec(View<const T> x, View<const T> v, View<T> out) const {
    const View<T> product = space<T>(x, 2);
    f_.template do_hessian_vec<T>(image<T>(x, 0), image<T>(v, 1), product);
    A_.apply<T>(Direction::Transposed, product, out);
  }

  /// A x, or the predictor of f there if f has one of its own.
  template <class T>
  void do_predictor(View<const T> x, View<T> out) const {
    if (f_.predictor_shape()) return f_.template do_predictor<T>(image<T>(x, 0), out);
    A_.apply<T>(Direction::Forward, x, out);
  }

  [[nodiscard]] double do_lipschitz() const {
    if (const auto map = A_.storage().array_map())
      return weigh(map->squared_norm, f_.do_lipschitz());
    const LinearOperator A = real_matrix();
    std::vector<double> between(A.cols());
    const auto gram = [&](const double* v, double* out) {
      A.multiply(Direction::Transposed, v, between.data());
      A.multiply(Direction::Forward, between.data(), out);
    };
    return weigh(mu_ ? *mu_ : largest_eigenvalue(A.rows(), gram), f_.do_lipschitz());
  }

  /// A real matrix acts on the two parts as on two columns.
  [[nodiscard]] AnyFunction do_on_pairs(ToPairs convert) const {
    const Shape& x = this->usual_shape();
    const LinearOperator A = A_.is_complex() ? A_.on_pairs(width_of(x)) : LinearOperator(A_);
    return Precompose<AnyFunction>(convert(f_), A, mu_,
                                   std::pair(with_pairs(x), with_pairs(image_of(x).shape)));
  }

  /// Along entry j the curvature is aⱼᵀ H aⱼ, for column j of A and the Hessian H of f.
  void do_coordinate_lipschitz(View<double> out) const {
    const Index width = width_of(out.shape());
    const double largest = f_.do_lipschitz();
    const View<double> bounds = space<double>(out, 0);
    // Only a diagonal H is bounded by the bounds on its diagonal.
    const bool is_diagonal = f_.is_separable() && largest < kInfinity;
    is_diagonal ? f_.do_coordinate_lipschitz(bounds) : void(std::ranges::fill(bounds, 1));
    std::vector<double> weights(A_.rows());
    for (Index c = 0; c < width; ++c) {
      for (Index i = 0; i < A_.rows(); ++i) weights[i] = bounds[i * width + c];
      std::vector<double> squares(A_.cols());
      A_.storage().add_column_squares(weights.data(), squares.data());
      for (Index j = 0; j < A_.cols(); ++j)
        out[out.layout->position(j * width + c)] = weigh(squares[j], is_diagonal ? 1 : largest);
    }
  }

  template <class T>
  void do_prox_jvp(View<const T> x, View<const T> v, Step<T> gamma, View<T> out) const {
    const View<T> along = image<T>(v, 1);
    const View<T> rate = space<T>(x, 2);
    f_.template do_prox_jvp<T>(image<T>(x, 0), along, {gamma.scalar * *mu_}, rate);
    follow<T>(v, along, rate, out);
  }

  /// It copies the columns of A that meet a kept entry, each once.
  [[nodiscard]] AnyFunction do_restrict(const Entries& kept) const {
    using Composed = Precompose<AnyFunction>;
    if (!this->is_smooth()) this->lacks("restrict, since f is not smooth");
    if (shapes_ && width_of(kept.shape()) != 1) this->lacks("restrict");
    if (shapes_) {
      return Composed(Reshape<AnyFunction>(f_, shapes_->second),
                      A_.copy_columns(kept.listed_indices()));
    }
    if (kept.shape().rank() == 1) return Composed(f_, A_.copy_columns(kept.listed_indices()));
    return Embedded::in_rows(kept, [&](std::span<const Index> rows) -> AnyFunction {
      // Reshape tells a function that takes any shape which one it gets.
      return Reshape<AnyFunction>(Composed(f_, A_.copy_columns(rows)),
                                  {std::ssize(rows), kept.shape()[1]});
    });
  }

 private:
  static ComplexOperator own_copy(const ComplexOperator& A) {
    A.validate_parts("Precompose", "A");
    return A.is_implicit() || A.is_complex() ? A : ComplexOperator(A.copy());
  }

  /// One with the singular values of A.
  [[nodiscard]] LinearOperator real_matrix() const {
    return A_.is_complex() ? A_.on_pairs(1) : LinearOperator(A_);
  }

  [[nodiscard]] Index width_of(const Shape& x) const {
    return A_.width_for(x.size() + image_of(x).shape.size());
  }

  /// One of three arrays of the shape of A x.
  template <class T>
  View<T> space(const Entries& x, Index k) const {
    *image_ = image_of(x.shape());
    const Index size = image_->shape.size();
    return {images_.take<T>(3 * size) + k * size, *image_};
  }

  template <class T>
  View<T> image(const Input<T>& x, Index k) const {
    const View<T> result = space<T>(x, k);
    A_.apply<T>(Direction::Forward, x, result);
    return result;
  }

  [[nodiscard]] bool is_square() const { return A_.rows() == A_.cols(); }

  /// Moves x as little as takes its image from `at`, which it spoils, to `target`.
  template <class T>
  void follow(const Input<T>& x, const View<T>& at, const Input<T>& target,
              const View<T>& out) const {
    // A square matrix leaves no part of x, and so none of its rounding.
    if (is_square()) {
      transform(at, std::divides<>(), target, *mu_);
      return A_.apply<T>(Direction::Transposed, at, out);
    }
    const View<T> lifted(lifted_.take<T>(x.size), x);
    transform(at, [mu = *mu_](auto to, auto from) { return (to - from) / mu; }, target, at);
    A_.apply<T>(Direction::Transposed, at, lifted);
    combine<T>(out, 1, x, 1, lifted);
  }

  F f_;
  ComplexOperator A_;
  std::optional<double> mu_;
  std::optional<std::pair<Shape, Shape>> shapes_;
  double frame_error_ = 0;
  Cold<Layout> image_;
  Workspace images_;
  Workspace lifted_;
  Workspace widened_;
};

}  // namespace proxbase
