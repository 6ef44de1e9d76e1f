#pragma once

#include "proxbase/core/array/parameter.hpp"

namespace proxbase {

/// The affine maps that a wrapper puts on either side of a prox, entry by entry:
///
///     x ↦ prox(slope · x + before · offset) + after · offset
struct Frame {
  struct Factors {
    double slope;
    double before;
    double after;

    template <Real V>
    V enter(V x, V offset) const {
      return multiply_add(x, slope, offset * before);
    }
    template <Real V>
    V leave(V z, V offset) const {
      return multiply_add(offset, after, z);
    }
  };

  Factors factors;
  const Parameter& offset;
};

}  // namespace proxbase
