#pragma once

// An array of the wrong type stops the build with one message. After it, these helpers give a
// stand-in of the right type, so that the kernels add no errors of their own.

#include "proxbase/core/array/strided.hpp"

namespace proxbase {

/// The precision of an array that must be real, or double as a stand-in.
template <Array X>
using RealIn = std::conditional_t<Precision<ScalarIn<X>>, ScalarIn<X>, double>;

/// `strided(x)` for an array that must be real.
template <Array X>
Strided<const RealIn<X>> real_input(const X& x) {
  if constexpr (Precision<ScalarIn<X>>) {
    return strided(x);
  } else {
    static_assert(
        std::is_same_v<ScalarIn<X>, RealIn<X>>,
        "proxbase: this array must hold float or double; convert it with .cast<double>()");
    return {};
  }
}

/// The shape of an array or an iterate. An expression is not evaluated for it.
template <class X>
Shape shape_of(const X& x) {
  if constexpr (EigenExpression<X>) {
    return X::IsVectorAtCompileTime ? Shape{x.size()} : Shape{x.rows(), x.cols()};
  } else if constexpr (!Array<X>) {
    return x.shape();
  } else {
    return strided(x).shape;
  }
}

/// An Eigen vector or matrix, or a std::vector, that owns its entries and may be changed.
template <class Out>
concept Resizable =
    !std::is_const_v<Out> && (std::derived_from<Out, Eigen::PlainObjectBase<Out>> ||
                              (!EigenExpression<Out> && requires(Out out) { out.resize(0); }));

/// Gives an empty `out` the shape of the result, if its type can have that shape.
template <Resizable Out>
void resize_if_empty(Out& out, const Shape& shape) {
  if (out.size() != 0 || shape.rank() != strided(out).shape.rank()) return;
  if constexpr (EigenExpression<Out>) {
    const auto allows = [](Index fixed, Index n) { return fixed == Eigen::Dynamic || fixed == n; };
    const bool is_row = shape.rank() == 1 && Out::RowsAtCompileTime == 1;
    const Index rows = is_row ? 1 : shape[0];
    const Index cols = shape.rank() == 2 ? shape[1] : is_row ? shape[0] : 1;
    if (allows(Out::MaxRowsAtCompileTime, rows) && allows(Out::MaxColsAtCompileTime, cols))
      out.resize(rows, cols);
  } else {
    out.resize(shape.size());
  }
}

template <class Out, class T>
concept WritableAs = std::same_as<decltype(strided(std::declval<Out&>()).data), T*>;

/// `strided(out)` for a result that holds T.
template <class T, class Out>
Strided<T> writable(Out& out) {
  if constexpr (WritableAs<Out, T>) {
    return strided(out);
  } else {
    static_assert(WritableAs<Out, T>,
                  "proxbase: out must not be const, and must have the scalar type of x");
    return {};
  }
}

/// The same, with an empty `out` resized first.
template <class T, class Out>
Strided<T> writable(Out& out, const Shape& shape) {
  if constexpr (Resizable<Out>) resize_if_empty(out, shape);
  return writable<T>(out);
}

}  // namespace proxbase
