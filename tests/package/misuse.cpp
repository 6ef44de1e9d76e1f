// Calls that must not compile. Each macro turns one of them on.

#include <proxbase/core/gradient_mapping.hpp>
#include <proxbase/separable/sqr_norm_l2.hpp>

void misuse() {
  const proxbase::SqrNormL2 f;
  const Eigen::VectorXd x = Eigen::VectorXd::Ones(3);
  const Eigen::VectorXi integers = Eigen::VectorXi::Ones(3);
  Eigen::VectorXf single(3);
#if defined(VALUE_OF_INTEGERS)
  f(integers);
#elif defined(PROX_OF_INTEGERS)
  (void)f.prox(integers);
#elif defined(VIOLATION_OF_INTEGERS)
  (void)f.kkt_violation(integers, 0);
#elif defined(CONST_OUT)
  f.prox(x, 1.0, x);
#elif defined(OUT_OF_ANOTHER_PRECISION)
  f.hessian_vec(x, x, single);
#endif
}
