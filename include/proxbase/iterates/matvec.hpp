#pragma once

#include "proxbase/core/function.hpp"
#include "proxbase/linalg/operators/linear_operator.hpp"

namespace proxbase {

/// The shape of A x, for a vector or a matrix x.
inline Shape product_shape(const LinearOperator& A, const Shape& x) {
  if (x.rank() < 1 || x.rank() > 2 || x[0] != A.cols()) {
    fail("matvec", "x must be a vector or a matrix with a row for each column of A, of shape ",
         A.shape(), ", got shape ", x);
  }
  return x.rank() == 1 ? Shape{A.rows()} : Shape{A.rows(), x[1]};
}

/// Writes A x. For an iterate, and an A that is dense or in compressed columns, it reads only the
/// columns of the stored entries. `staging` is memory to reuse.
template <Point X, class Out>
void matvec(const LinearOperator& A, const X& x, Out&& out, const Staging& staging = {}) {
  const auto multiply = [&]<class T>(const View<const T>& in) {
    const Layout layout{product_shape(A, in.shape())};
    const Strided<T> target = writable<T>(out, layout.shape);
    if (target.shape != layout.shape)
      fail("matvec", "out must have shape ", layout.shape, ", got ", target.shape);
    A.validate_structure("matvec", "A", in);
    const StagedOutput<T> output(target, layout, staging.output);
    A.apply<T>(Direction::Forward, in, output.view());
    output.commit();
  };
  if constexpr (IterateType<X>) {
    multiply(x.stored_entries(staging));
  } else {
    const auto& source = stored(x);
    const auto array = real_input(source);
    const Layout layout = layout_of(array);
    multiply(staged_input(array, layout, staging.input));
  }
}

/// The same for an Eigen matrix, which lives until the product ends even if it is a temporary.
template <EigenMatrix Matrix, Point X, class Out>
void matvec(const Matrix& A, const X& x, Out&& out, const Staging& staging = {}) {
  matvec(LinearOperator(A), x, out, staging);
}

}  // namespace proxbase
