#include "proxbase/iterates.hpp"

#include "proxbase/separable/norm_l1.hpp"
#include "timing.hpp"

namespace {

namespace pb = proxbase;

/// Stores one entry in ten.
pb::SparseIterate<> thinned(pb::Index n) {
  pb::SparseIterate x(n);
  for (pb::Index i = 0; i < n; i += 10) x[i] = 1;
  return x;
}

const bool registered = [] {
  bench::add("SparseIterate x[i] and prox_entry", [](pb::Index n) {
    return [f = pb::NormL1(0.5), z = thinned(n)](const auto& x, auto& out) {
      for (pb::Index i = 0; i < x.size(); ++i) out[i] = f.prox_entry(z[i] - x[i], i, 1.0);
    };
  });
  return true;
}();

}  // namespace
