#include "proxbase/smooth.hpp"

#include "../registry.hpp"

namespace proxbase::python {
namespace {

/// Binds a loss whose arguments end with the options of GLMLoss.
template <class F, class... Fields>
void bind_glm(const char* name, const char* example, Fields... fields) {
  bind<F>(name, example, fields..., keyword<&F::weights>("weights", "None"),
          keyword<&F::offset>("offset", "None"), keyword<&F::intercept>("intercept", "False"));
}

}  // namespace

void bind_smooth() {
  bind<QuadraticFunction>("QuadraticFunction", "[[2, 1], [1, 2]], [1, 0] | [3.0, -0.5]",
                          arg<&QuadraticFunction::A>("A"), arg<&QuadraticFunction::b>("b", "None"),
                          arg<&QuadraticFunction::c>("c", "0.0"));
  bind<KronQuadratic>("KronQuadratic", "[[2, 1], [1, 2]], [[3]] | f.gradient([[1.0], [2.0]])",
                      arg<&KronQuadratic::A>("A"), arg<&KronQuadratic::B>("B"),
                      arg<&KronQuadratic::C>("C", "None"));
  bind<IndAffine>("IndAffine", "[[1, 1, 1], [1, 0, -1]], [1, 0]", arg<&IndAffine::A>("A"),
                  arg<&IndAffine::b>("b"), keyword<&IndAffine::mu>("mu", "None"));
  bind<LeastSquaresLoss>("LeastSquaresLoss",
                         "[1, 2], [[1, 0, 1], [0, 1, 1]] | f.gradient([3.0, -0.5, 2.0])",
                         arg<&LeastSquaresLoss::y>("y"), arg<&LeastSquaresLoss::X>("X"),
                         keyword<&LeastSquaresLoss::intercept>("intercept", "False"),
                         keyword<&LeastSquaresLoss::weights>("weights", "None"),
                         keyword<&LeastSquaresLoss::offset>("offset", "None"));
  bind_glm<GLMLoss>("GLMLoss",
                    "pb.losses.SquaredHinge(), [1, -1], [[1, 0], [1, 1]] | f.gradient([0.5, 2.0])",
                    arg<&GLMLoss::loss>("loss"), arg<&GLMLoss::y>("y"), arg<&GLMLoss::X>("X"));
  bind_glm<LogisticLoss>("LogisticLoss", "[1, 0], [[1, 0], [1, 1]] | f.gradient([0.5, 2.0])",
                         arg<&LogisticLoss::y>("y"), arg<&LogisticLoss::X>("X"));
  bind_glm<PoissonLoss>("PoissonLoss", "[3, 0], [[1, 0], [1, 1]] | f.gradient([0.5, 2.0])",
                        arg<&PoissonLoss::y>("y"), arg<&PoissonLoss::X>("X"));
  bind_glm<HuberLoss>("HuberLoss", "[3, 0], [[1, 0], [1, 1]], 1.0 | f.gradient([0.5, 2.0])",
                      arg<&HuberLoss::y>("y"), arg<&HuberLoss::X>("X"),
                      arg<&HuberLoss::delta>("delta"));
  bind<MultinomialLoss>("MultinomialLoss",
                        "[0, 2, 1], [[1], [2], [0]] | f.gradient([[0.5, 0.0, 2.0]])",
                        arg<&MultinomialLoss::y>("y"), arg<&MultinomialLoss::X>("X"),
                        keyword<&MultinomialLoss::weights>("weights", "None"),
                        keyword<&MultinomialLoss::intercept>("intercept", "False"));
  bind<CoxLoss>("CoxLoss",
                "[5, 3, 3], [0, 1, 1], [[1, 0], [1, 1], [0, 2]] | f.gradient([0.5, 2.0])",
                arg<&CoxLoss::time>("time"), arg<&CoxLoss::event>("event"), arg<&CoxLoss::X>("X"),
                keyword<&CoxLoss::ties>("ties", "'efron'"));
  bind<SqrtLeastSquaresLoss>("SqrtLeastSquaresLoss",
                             "[3, 0], [[1, 0], [1, 1]] | f.gradient([0.5, 2.0])",
                             arg<&SqrtLeastSquaresLoss::y>("y"), arg<&SqrtLeastSquaresLoss::X>("X"),
                             keyword<&SqrtLeastSquaresLoss::intercept>("intercept", "False"));
  bind<Embedded>("Embedded", "pb.LogisticLoss([1], [[1, 2, 3]]), [2, 0] | f.gradient([0.5, 2.0])",
                 arg<&Embedded::f>("f"), arg<&Embedded::S>("S"));
  bind<Entrywise>("Entrywise", "pb.losses.Logistic(), [1, 0, 1]", arg<&Entrywise::loss>("loss"),
                  arg<&Entrywise::y>("y"), arg<&Entrywise::weights>("weights", "None"));
}

}  // namespace proxbase::python
