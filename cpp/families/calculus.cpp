#include "proxbase/calculus.hpp"

#include "../registry.hpp"
#include "proxbase/solvers/detail/rewrite.hpp"

// For solvers.cpp, which would otherwise compile the wrappers again.
namespace proxbase::solvers {
template AnyFunction in_form<AnyFunction>(const AnyFunction&, const AffineForm&);
template void split_into<AnyFunction>(std::vector<AnyFunction>&, const AnyFunction&);
template void append_term<AnyFunction>(std::vector<Term>&, const AnyFunction&, const Layout&);
template void join_terms<AnyFunction>(std::vector<Term>&);
}  // namespace proxbase::solvers

namespace proxbase::python {

void bind_calculus() {
  using Any = AnyFunction;
  using List = std::vector<AnyFunction>;
  // The wrappers are compiled once, over the erased function.
  using Scaled = proxbase::Scaled<Any>;
  using Tilt = proxbase::Tilt<Any>;
  using Translate = proxbase::Translate<Any>;
  using Regularize = proxbase::Regularize<Any>;
  using MoreauEnvelope = proxbase::MoreauEnvelope<Any>;
  using Precompose = proxbase::Precompose<Any>;
  using PrecomposeDiagonal = proxbase::PrecomposeDiagonal<Any>;
  using Conjugate = proxbase::Conjugate<Any>;
  using Constrained = proxbase::Constrained<Any, Any>;
  using Reshape = proxbase::Reshape<Any>;
  using Distance = proxbase::Distance<Any>;
  using Sum = proxbase::Sum<List>;
  using SeparableSum = proxbase::SeparableSum<List>;
  using SliceSum = proxbase::SliceSum<List>;
  using FiberSum = proxbase::FiberSum<Any>;
  using IterativeSum = proxbase::IterativeSum<List>;
  using IndIntersection = proxbase::IndIntersection<List>;
  using PointwiseMinimum = proxbase::PointwiseMinimum<List>;

  bind<Scaled>("Scaled", "pb.NormL1(), 0.5", arg<&Scaled::f>("f"), arg<&Scaled::alpha>("alpha"));
  bind<Tilt>("Tilt", "pb.NormL1(), [1, 0, -1]", arg<&Tilt::f>("f"), arg<&Tilt::c>("c"),
             arg<&Tilt::d>("d", "0.0"));
  bind<PlusConstant>("PlusConstant", "pb.NormL1(), 2.0 | f([3.0, -0.5, 2.0])",
                     arg<&PlusConstant::f>("f"), arg<&PlusConstant::d>("d"));
  bind<Translate>("Translate", "pb.NormL1(), [1, 2, 3]", arg<&Translate::f>("f"),
                  arg<&Translate::b>("b"));
  bind<Regularize>("Regularize", "pb.NormL2(), 0.5", arg<&Regularize::f>("f"),
                   arg<&Regularize::rho>("rho"), arg<&Regularize::center>("center", "None"));
  bind<MoreauEnvelope>("MoreauEnvelope", "pb.NormL1(), 1.0 | f.gradient([3.0, -0.5, 2.0])",
                       arg<&MoreauEnvelope::f>("f"), arg<&MoreauEnvelope::mu>("mu"));
  bind<Precompose>("Precompose", "pb.NormL1(), [[1, 1, 0], [1, -1, 0]], mu=2",
                   arg<&Precompose::f>("f"), arg<&Precompose::A>("A"),
                   arg<&Precompose::mu>("mu", "None"));
  bind<PrecomposeDiagonal>("PrecomposeDiagonal", "pb.NormL1(), [1, 2, -1], 1",
                           arg<&PrecomposeDiagonal::f>("f"), arg<&PrecomposeDiagonal::a>("a"),
                           arg<&PrecomposeDiagonal::b>("b", "0.0"));
  bind<Conjugate>("Conjugate", "pb.NormL1()", arg<&Conjugate::f>("f"));
  bind<Constrained>("Constrained", "pb.NormL1(0.5), pb.IndHyperplane(1, 0)",
                    arg<&Constrained::f>("f"), arg<&Constrained::C>("C"));
  bind<Sum>("Sum", "pb.SqrNormL2(), pb.LinearFunction(1) | f.gradient([3.0, -0.5, 2.0])",
            variadic<&Sum::fs>("fs"));
  bind<SeparableSum>("SeparableSum", "pb.NormL1(), pb.NormL2() | ([3, -0.5], [3, 4])",
                     variadic<&SeparableSum::fs>("fs"));
  bind<SliceSum>("SliceSum", "pb.NormL1(), pb.NormL2(), axis=0 | [[3, -0.5], [3, 4]]",
                 variadic<&SliceSum::fs>("fs"), keyword<&SliceSum::axis>("axis", "-1"));
  bind<FiberSum>("FiberSum", "pb.IndSimplex() | [[1, 2], [3, 3]]", arg<&FiberSum::f>("f"),
                 keyword<&FiberSum::diagonal>("diagonal", "..."),
                 keyword<&FiberSum::symmetric>("symmetric", "False"),
                 keyword<&FiberSum::axis>("axis", "-1"));
  bind<IterativeSum>("IterativeSum", "pb.GroupNormL2(1, [[0, 1]]), pb.GroupNormL2(1, [[1, 2]])",
                     variadic<&IterativeSum::fs>("fs"), keyword<&IterativeSum::tol>("tol", "1e-10"),
                     keyword<&IterativeSum::maxiter>("maxiter", "10000"),
                     keyword<&IterativeSum::warmstart>("warmstart", "True"));
  bind<IndIntersection>("IndIntersection", "pb.IndBox(0, 1), pb.IndBallL2(1)",
                        variadic<&IndIntersection::sets>("sets"),
                        keyword<&IndIntersection::tol>("tol", "1e-10"),
                        keyword<&IndIntersection::maxiter>("maxiter", "10000"),
                        keyword<&IndIntersection::warmstart>("warmstart", "True"));
  bind<Reshape>("Reshape", "pb.NuclearNorm(), (2, 2) | [3, 0, 0, 2]", arg<&Reshape::f>("f"),
                arg<&Reshape::inner_shape>("shape"));
  bind<SlicedSum>("SlicedSum", "[(pb.NormL1(), [0]), (pb.IndNonnegative(), [1])]",
                  arg<&SlicedSum::terms>("terms"));
  bind<Distance>("Distance", "pb.IndBallL2(), 0.5", arg<&Distance::C>("C"),
                 arg<&Distance::lam>("lam", "1.0"));
  bind<SumLargest>("SumLargest", "2", arg<&SumLargest::k>("k"),
                   arg<&SumLargest::lam>("lam", "1.0"));
  bind<PointwiseMinimum>("PointwiseMinimum", "pb.IndBox(0, 1), pb.IndBox(2, 3)",
                         variadic<&PointwiseMinimum::fs>("fs"));
  bind<IndExpDual>("IndExpDual", "");
}

}  // namespace proxbase::python
