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
};

}  // namespace proxbase
