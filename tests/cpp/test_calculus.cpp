// Static compositions and a user's own types, under the public laws.

#include <gtest/gtest.h>

#include "proxbase/calculus.hpp"
#include "proxbase/sets/ind_polyhedron.hpp"
#include "proxbase/testing/laws.hpp"

namespace {

namespace pb = proxbase;
using Eigen::Vector2d;
using Laws = std::vector<std::string>;

/// The Huber function, as a rule.
struct HuberRule {
  double delta;

  template <pb::Real V>
  V value(V x) const {
    const V inner = pb::min(pb::abs(x), delta);
    return inner * (pb::abs(x) - inner / 2);
  }

  template <pb::Real V>
  V prox(V x, V gamma) const {
    return x - gamma * pb::clamp(x / (1 + gamma), -delta, delta);
  }
};

/// The indicator of the constant vectors, as a type. With `mistake` its prox is wrong.
class Constant : public pb::Function<Constant> {
 public:
  explicit Constant(double mistake = 0)
      : Function("Constant", {.proximable = true, .convex = true, .indicator = true}),
        mistake_(mistake) {}

  template <class T>
  double do_value(pb::View<const T> x, double slack) const {
    const auto [low, high] = std::ranges::minmax(x);
    return pb::indicator_of(high - low - 2 * slack);
  }

  template <class T>
  void do_prox(pb::View<const T> x, pb::Step<T> /*gamma*/, pb::View<T> out) const {
    std::ranges::fill(out, std::accumulate(x.begin(), x.end(), mistake_) / x.size);
  }

 private:
  double mistake_;
};

const pb::SeparableFunction kHuber(HuberRule{0.5}, {.convex = true, .preserves_zeros = true});

TEST(Laws, HoldForOwnTypesInsideWrappers) {
  EXPECT_EQ(pb::violated_laws(kHuber, {3, 4}), Laws());
  EXPECT_EQ(pb::violated_laws<float>(pb::Translate(2 * kHuber, {1, 2, 3}), {3}), Laws());
  EXPECT_EQ(pb::violated_laws(pb::MoreauEnvelope(pb::Tilt(Constant(), 0.5), 2), {5}), Laws());
  EXPECT_EQ(pb::violated_laws(pb::Constrained(kHuber, pb::IndHyperplane(1.0, 2)), {6}), Laws());
}

TEST(Laws, CatchAWrongProx) {
  EXPECT_EQ(pb::violated_laws(Constant(0.5), {4}), Laws{"no other point beats the prox"});
}

TEST(Calculus, ComposesStatically) {
  static_assert(std::same_as<decltype(2 * pb::MCP(1)), pb::Scaled<pb::MCP>>);
  const Vector2d x(3, -0.5);
  EXPECT_EQ(pb::Conjugate(2 * pb::NormL1()).prox(x), Vector2d(2, -0.5));
  EXPECT_TRUE((pb::Conjugate(kHuber).prox(x) + kHuber.prox(x)).isApprox(x));
  EXPECT_EQ((pb::SqrNormL2() + pb::LinearFunction(1.0)).gradient(x), Vector2d(4, 0.5));

  const pb::IndIntersection both(pb::IndBox(0.0, 1.0), Constant());
  EXPECT_TRUE(both.prox(x).isApprox(Vector2d(1, 1), 1e-9));
  EXPECT_TRUE(both.convergence().converged);
}

TEST(Calculus, FoldsAffineWrappersStatically) {
  const pb::Regularize chain(pb::Translate(2 * pb::Tilt(pb::MCP(1, 9), 0.5), {1, 2, 3}), 0.5);
  static_assert(std::same_as<decltype(chain)::Core, pb::MCP>);
  EXPECT_EQ(pb::violated_laws(chain, {3}), Laws());
  EXPECT_EQ(pb::violated_laws(pb::Constrained(chain, pb::IndBox(0.0, 1.0)), {3}), Laws());
  EXPECT_EQ(pb::violated_laws(pb::PrecomposeDiagonal(kHuber, {1, -2, 3}, 0.5), {3}), Laws());
  EXPECT_THROW(1e200 * (1e200 * pb::NormL1()), pb::ValueError);
}

/// 2 f(x), by an author who has stated nothing.
struct Twice : pb::Wrapper<Twice, pb::IndBox, pb::Function> {
  explicit Twice(const pb::IndBox& f) : Wrapper("Twice", f) {}

  template <class T>
  double do_value(pb::View<const T> x, double slack) const {
    return 2 * f().do_value(x, slack);
  }
};

TEST(Calculus, AWrapperInheritsNoProperty) {
  const Twice f(pb::IndBox(-1.0, 1.0));
  EXPECT_FALSE(f.is_convex() || f.is_separable() || f.is_indicator() || f.preserves_zeros());
  EXPECT_THROW(static_cast<void>(f.prox(Vector2d(3, 0))), pb::NotImplementedError);
}

TEST(Calculus, ReportsAnIterationAtItsCapThroughWrappers) {
  const pb::IndIntersection both(std::tuple(pb::IndBox(0.0, 1.0), Constant()), 1e-10, 1);
  const pb::Conjugate f(pb::Translate(both, 0.5));
  EXPECT_TRUE(f.prox(Vector2d(3, -5)).allFinite());
  EXPECT_FALSE(f.convergence().converged);
}

TEST(Calculus, RestrictsWithTheTermsOfTheZeros) {
  const std::array<pb::Index, 1> first{0};
  EXPECT_EQ(pb::SqrNormL2(1, {1, -2, 3}).restrict(first)(std::array{1.0}), 6.5);
  static_assert(std::same_as<decltype(pb::NormL1().restrict(first)), pb::NormL1>);
}

TEST(Calculus, TakesTuples) {
  Vector2d a(3, -0.5);
  Eigen::Matrix2f b{{1, 2}, {3, 6}};
  const pb::SeparableSum f{pb::NormL1(), Constant()};
  EXPECT_EQ(f.value_and_prox(std::tie(a, b), 1.0, std::tie(a, b)), 2);
  EXPECT_EQ(a, Vector2d(2, 0));
  EXPECT_EQ(b, Eigen::Matrix2f::Constant(3));
}

TEST(Calculus, UnionsAndSetsInEitherOrder) {
  const pb::IndPolyhedron triangle(Eigen::Matrix<double, 3, 2>{{1, 0}, {0, 1}, {1, 1}}, 0.0, 1.0);
  EXPECT_EQ(pb::violated_laws(pb::PointwiseMinimum(triangle, pb::NormL1() / 2), {2}), Laws());
  const pb::Constrained segment(pb::IndHyperplane(1.0, 1), pb::IndBox(0.0, 0.75));
  EXPECT_TRUE(segment.prox(Vector2d(3, 0)).isApprox(Vector2d(0.75, 0.25)));
}

}  // namespace
