#pragma once

#include "proxbase/calculus/wrapper.hpp"
#include "proxbase/linalg/operators/affine_set.hpp"
#include "proxbase/separable/rule.hpp"
#include "proxbase/smooth/matrix_arguments.hpp"

namespace proxbase {

/// f(A x), for a dense or sparse matrix A or a LinearOperator.
///
/// Its gradient is Aᵀ∇f(A x). It has a prox only with `mu`, which says that A Aᵀ is mu times the
/// identity. x is a vector, or a matrix if f is known to take one.
template <FunctionType F>
class Precompose : public Function<Precompose<F>> {
 public:
  Precompose(F f, const LinearOperator& A, std::optional<double> mu = {})
      : Function<Precompose>("Precompose", {}), f_(std::move(f)), A_(own_copy(A)), mu_(mu) {
    this->declare_part(f_);
    this->declare_properties(
        {.calls_back = A.is_implicit(), .cost = f_.traits().cost + cost_per_entry(A)});
    this->keep(f_, {&Traits::smooth, &Traits::convex, &Traits::indicator, &Traits::homogeneous,
                    &Traits::differentiable_prox});
    if (mu) this->keep(f_, {&Traits::proximable});
    const Shape known = f_.shape().value_or(f_.parameter_shape());
    const bool is_matrix = known.rank() == 2;
    image_ = {is_matrix ? Shape{A.rows(), known[1]} : Shape{A.rows()}};
    this->declare_shape(is_matrix ? Shape{A.cols(), known[1]} : Shape{A.cols()});
    f_.check(image_);
    if (mu) frame_error_ = check_tight_frame(this->name(), A_, *mu);
  }

  [[nodiscard]] const F& f() const { return f_; }
  [[nodiscard]] const LinearOperator& A() const { return A_; }
  [[nodiscard]] std::optional<double> mu() const { return mu_; }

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
    const View<T> target = space<T>(2);
    const double value = prox_of<T>(f_, image<T>(x, 0), {gamma.scalar * *mu_}, target, with_value);
    follow<T>(x, space<T>(0), target, out);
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

  /// All of A x is needed, so the whole gradient costs at most twice as much as a part.
  template <class T>
  void do_gradient_entries(View<const T> x, View<T> out) const {
    const View<T> whole(lifted_.take<T>(x.size), x);
    gradient_kernel<T>(x, whole, false);
    detail::pick_entries<T>(whole, out);
  }

  template <class T>
  void do_hessian_vec(View<const T> x, View<const T> v, View<T> out) const {
    f_.template do_hessian_vec<T>(image<T>(x, 0), image<T>(v, 1), space<T>(2));
    A_.apply<T>(Direction::Transposed, space<T>(2), out);
  }

  [[nodiscard]] double do_lipschitz() const {
    std::vector<double> between(A_.cols());
    const auto gram = [&](const double* v, double* out) {
      A_.multiply(Direction::Transposed, v, between.data());
      A_.multiply(Direction::Forward, between.data(), out);
    };
    return weigh(mu_ ? *mu_ : largest_eigenvalue(A_.rows(), gram), f_.do_lipschitz());
  }

  /// Along entry j the curvature is aⱼᵀ H aⱼ, for column j of A and the Hessian H of f.
  void do_coordinate_lipschitz(View<double> out) const {
    const Index width = image_.shape.rank() == 2 ? image_.shape[1] : 1;
    const double largest = f_.do_lipschitz();
    const View<double> bounds = space<double>(0);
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
    f_.template do_prox_jvp<T>(image<T>(x, 0), image<T>(v, 1), {gamma.scalar * *mu_}, space<T>(2));
    follow<T>(v, space<T>(1), space<T>(2), out);
  }

 private:
  [[nodiscard]] LinearOperator own_copy(const LinearOperator& A) const {
    A.validate(this->name(), "A");
    return A.is_implicit() ? A : A.copy();
  }

  /// One of three arrays of the shape of A x.
  template <class T>
  View<T> space(Index k) const {
    return {images_.take<T>(3 * image_.shape.size()) + k * image_.shape.size(), image_};
  }

  template <class T>
  View<T> image(const Input<T>& x, Index k) const {
    A_.apply<T>(Direction::Forward, x, space<T>(k));
    return space<T>(k);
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
  LinearOperator A_;
  std::optional<double> mu_;
  double frame_error_ = 0;
  Layout image_;
  Workspace images_;
  Workspace lifted_;
};

}  // namespace proxbase
