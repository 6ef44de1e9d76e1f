#pragma once

#include "proxbase/core/any_function.hpp"
#include "proxbase/core/function.hpp"

namespace proxbase {

/// The function z ↦ f(x), where x is z at the flat indices S and zero elsewhere.
///
/// `restrict` gives one for a loss with a matrix of coefficients. f is smooth and has a shape. It
/// has the prox of f if S holds every index.
class Embedded : public Function<Embedded> {
 public:
  Embedded(AnyFunction f, std::vector<Index> S)
      : Function("Embedded", {}), f_(std::move(f)), S_(std::move(S)) {
    expect(f_.is_smooth() && f_.shape(), "f", f_, "smooth and of a known shape");
    whole_.shape = f_.shape().value_or(Shape());
    std::vector<bool> is_taken(whole_.shape.size());
    for (const Index i : S_) {
      check_index(name(), "S", i, whole_.shape.size(), "entries");
      if (is_taken[i]) fail(name(), "S must hold distinct indices, but ", i, " occurs twice");
      is_taken[i] = true;
    }
    declare_part(f_);
    keep(f_, {&Traits::smooth, &Traits::convex});
    if (holds_all()) keep(f_, {&Traits::proximable, &Traits::differentiable_prox});
    declare_shape({std::ssize(S_)});
    declare_predictor(f_.predictor_shape());
  }

  /// A function of a matrix, at the entries in `kept`. `on_rows(rows)` must give it on whole rows.
  static Embedded in_rows(const Entries& kept,
                          FunctionRef<AnyFunction(std::span<const Index>)> on_rows) {
    const Index width = kept.shape()[1];
    std::vector<Index> rows;
    std::vector<Index> place_of_row(kept.shape()[0], -1);
    std::vector<Index> S;
    for (const Index i : kept.listed_indices()) {
      Index& place = place_of_row[i / width];
      if (place < 0) {
        place = std::ssize(rows);
        rows.push_back(i / width);
      }
      S.push_back(place * width + i % width);
    }
    return {on_rows(rows), std::move(S)};
  }

  [[nodiscard]] const AnyFunction& f() const { return f_; }
  [[nodiscard]] const std::vector<Index>& S() const { return S_; }
  /// Whether z is just x in C order.
  [[nodiscard]] bool is_flattening() const { return holds_all() && std::ranges::is_sorted(S_); }

  template <class T>
  double do_value(View<const T> z, double slack) const {
    return f_.do_value<T>(placed<T>(z, 0), slack);
  }

  template <class T>
  double gradient_kernel(const Input<T>& z, const View<T>& out, bool with_value) const {
    const View<T> x = placed<T>(z, 0);
    const double value = gradient_of<T>(f_, x, x, with_value);
    pick(x, out);
    return value;
  }

  template <class T>
  void do_gradient_entries(View<const T> z, View<T> out) const {
    f_.do_gradient_entries<T>(placed<T>(z, 0), {out.data, within_x(out)});
  }

  template <class T>
  void do_hessian_vec(View<const T> z, View<const T> v, View<T> out) const {
    f_.do_hessian_vec<T>(placed<T>(z, 0), placed<T>(v, 1), space<T>(2));
    pick(space<T>(2), out);
  }

  template <class T>
  void do_predictor(View<const T> z, View<T> out) const {
    f_.do_predictor<T>(placed<T>(z, 0), out);
  }

  template <class T>
  void do_prox(View<const T> z, Step<T> gamma, View<T> out) const {
    const View<T> x = placed<T>(z, 0);
    prox_of<T>(f_, x, gamma, x, false);
    pick(x, out);
  }

  template <class T>
  void do_prox_jvp(View<const T> z, View<const T> v, Step<T> gamma, View<T> out) const {
    f_.do_prox_jvp<T>(placed<T>(z, 0), placed<T>(v, 1), gamma, space<T>(2));
    pick(space<T>(2), out);
  }

  [[nodiscard]] double do_lipschitz() const { return f_.do_lipschitz(); }

  void do_coordinate_lipschitz(View<double> out) const {
    f_.do_coordinate_lipschitz(space<double>(0));
    pick(space<double>(0), out);
  }

  [[nodiscard]] AnyFunction do_restrict(const Entries& kept) const {
    return f_.do_restrict(within_x(kept));
  }

  [[nodiscard]] double do_omitted_terms(const Entries& kept) const {
    return f_.do_omitted_terms(within_x(kept));
  }

 private:
  [[nodiscard]] bool holds_all() const { return std::ssize(S_) == whole_.shape.size(); }

  /// One of three arrays of the shape of x.
  template <class T>
  View<T> space(Index k) const {
    return {arrays_.take<T>(3 * whole_.shape.size()) + k * whole_.shape.size(), whole_};
  }

  template <class T>
  View<T> placed(const Input<T>& z, Index k) const {
    const View<T> x = space<T>(k);
    if (!holds_all()) std::ranges::fill(x, 0);
    for (Index i = 0; i < z.size; ++i) x[S_[i]] = z[i];
    return x;
  }

  template <class T>
  void pick(const View<T>& x, const View<T>& out) const {
    for (Index i = 0; i < out.size; ++i) out[i] = x[S_[i]];
  }

  /// The entries of x that some listed ones of z are.
  [[nodiscard]] Entries within_x(const Entries& listed) const {
    const std::span<Index> indices(indices_.take<Index>(listed.size), listed.size);
    for (Index i = 0; i < listed.size; ++i) indices[i] = S_[listed.indices[i]];
    return Entries::listed(whole_, indices);
  }

  AnyFunction f_;
  std::vector<Index> S_;
  Layout whole_;
  Workspace arrays_;
  Workspace indices_;
};

}  // namespace proxbase
