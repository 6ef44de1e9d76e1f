#pragma once

#include "proxbase/separable/ind_box.hpp"
#include "proxbase/spectral/function_of_spectrum.hpp"

namespace proxbase {

/// The indicator of the matrices with orthonormal columns, which is not convex.
///
/// Its prox is the polar factor: it sets every singular value to 1. x has no more columns than
/// rows.
class IndStiefel : public spectral::OfSingularValues<IndStiefel, IndBox> {
 public:
  IndStiefel() : FunctionOfSpectrum("IndStiefel", IndBox(1.0, 1.0)) {
    declared_traits().convex = false;
  }

  void check(const Layout& x) const {
    FunctionOfSpectrum::check(x);
    if (x.shape[0] < x.shape[1])
      fail(name(), "the set is empty: x has more columns than rows, with shape ", x.shape);
  }

  /// One product settles a matrix well within the set, without its singular values.
  template <class T>
  double do_value(View<const T> x, double slack) const {
    const Index n = x.shape()[1];
    const linalg::Operand<T> stored = spectral::matrix_of(x);
    const linalg::MatrixView<T> gram{gram_.take<T>(n * n), n, n};
    linalg::multiply_by_transpose(gram, x.layout->order == Order::C ? stored : transposed(stored));
    for (Index j = 0; j < n; ++j) gram(j, j) -= 1;
    const bool is_inside = linalg::dot(n * n, gram.data, gram.data) <= kEpsilon<T>;
    reserve_values<T>(x);
    return is_inside ? 0 : FunctionOfSpectrum::do_value(x, slack);
  }

 private:
  Workspace gram_;
};

}  // namespace proxbase
