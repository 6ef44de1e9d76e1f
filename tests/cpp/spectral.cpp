// The spectral functions on matrices built from their spectrum, and what Python cannot see of the
// partial decomposition: that it succeeds without falling back.

#include "proxbase/spectral.hpp"

#include <gtest/gtest.h>

#include "matrices.hpp"

namespace {

namespace pb = proxbase;
using namespace pb::linalg;
using namespace matrices;

using Values = std::vector<double>;

/// Matrices that share their vectors.
struct Family {
  Family(Index rows, Index cols) : u(orthonormal(rows, cols)), v(orthonormal(cols, cols)) {}

  static Matrix<double> orthonormal(Index rows, Index cols) {
    Matrix<double> q = random<double>(rows, cols);
    QR<double> qr;
    qr.compute(view(q));
    qr.write_q(view(q));
    return q;
  }

  [[nodiscard]] Matrix<double> with(const Values& values) const {
    return composed<double>(u, values, v);
  }

  /// The given values, and then noise from −0.2 to 0.2.
  [[nodiscard]] Matrix<double> led_by(Values values) const {
    while (std::ssize(values) < v.cols()) values.push_back(0.2 * std::sin(values.size()));
    return with(values);
  }

  Matrix<double> u;
  Matrix<double> v;
};

template <class Change>
Values evenly(Index n, double first, double last, Change change) {
  Values values(n);
  for (Index j = 0; j < n; ++j) values[j] = change(std::lerp(first, last, j / (n - 1.0)));
  return values;
}

template <class F, class Change>
void expect_maps(const F& f, Index rows, Index cols, double last, Change change) {
  const Family family(rows, cols);
  const Matrix<double> x = family.with(evenly(cols, 3, last, std::identity()));
  const Matrix<double> expected = family.with(evenly(cols, 3, last, change));
  expect_close<double>(f.prox(x), expected);
  expect_close<double>(f.prox(x.transpose()), expected.transpose());
}

TEST(Spectral, MapsTheSpectrum) {
  const auto lowered = [](double v) { return std::max(v - 1, 0.0); };
  for (const Index n : {2, 9, 70, 170}) {
    expect_maps(pb::NuclearNorm(1), n + 5, n, 0, lowered);
    expect_maps(pb::SingularValue(pb::IndBox(1, 2)), 2 * n, n, 0.5,
                [](double v) { return std::clamp(v, 1.0, 2.0); });
    expect_maps(pb::TracePSD(1), n, n, -3, lowered);
    expect_maps(pb::Spectral(pb::IndBox(-1, 2.5)), n, n, -1.5,
                [](double v) { return std::clamp(v, -1.0, 2.5); });
  }
}

TEST(Spectral, LogDetLossIsStationaryAtTheInverse) {
  const Family family(40, 40);
  const pb::LogDetLoss f(family.with(evenly(40, 1, 2, std::identity())));
  const Matrix<double> inverse = family.with(evenly(40, 1, 2, [](double v) { return 1 / v; }));
  EXPECT_LT(f.gradient(inverse).norm(), 1e-13);
  expect_close<double>(f.prox(inverse), inverse);
}

void expect_found(SubspaceIteration<double>& leading, const Matrix<double>& x, const Cut& cut,
                  const Values& expected) {
  ASSERT_TRUE(leading.compute(view(x), cut, "test")) << testing::PrintToString(expected);
  ASSERT_EQ(leading.rank(), std::ssize(expected));
  for (Index j = 0; j < leading.rank(); ++j)
    EXPECT_NEAR(leading.value(j), expected[j], 1e-12 * expected[0]);
}

TEST(SubspaceIteration, FollowsTheRankWithoutFallingBack) {
  for (const Spectrum spectrum : {Spectrum::Eigenvalues, Spectrum::SingularValues}) {
    const Family family(spectrum == Spectrum::Eigenvalues ? 200 : 230, 200);
    SubspaceIteration<double> leading(spectrum);
    for (const Values& values : std::vector<Values>{
             {20, 10}, {20, 10}, {20, 10, 1.5}, {20, 10, 1.5, 1.001}, {20}, {}, Values(20, 5.0)}) {
      expect_found(leading, family.led_by(values), {1}, values);
    }
    expect_found(leading, family.led_by({20, 10, 0.999}), {1}, {20, 10});
    expect_found(leading, family.led_by({20, 10, 0, 15}), {0, 2}, {20, 15});
    expect_found(leading, family.led_by({20, 10, 0, 9.5}), {0, 2}, {20, 10});

    Values exactly_low_rank(200, 0.0);
    exactly_low_rank[7] = 3;
    expect_found(leading, family.with(exactly_low_rank), {0, 2}, {3});
  }
}

TEST(SubspaceIteration, ShiftsPastLargeNegativeEigenvalues) {
  Values values(60, -40.0);
  values.insert(values.end(), {20, 10});
  SubspaceIteration<double> leading(Spectrum::Eigenvalues);
  expect_found(leading, Family(300, 300).led_by(values), {1}, {20, 10});
}

TEST(Lanczos, NeverPassesAValueJustAboveTheLevel) {
  constexpr Index n = 300;
  Lanczos<double> lanczos;
  lanczos.reserve(n, n);
  NormalSource random;
  Values diagonal = evenly(n, -3, 0.9, std::identity());
  const auto apply = [&](const double* x, double* y) {
    std::transform(x, x + n, diagonal.begin(), y, std::multiplies());
  };
  for (Index steps = 1; steps < 200; ++steps) {
    diagonal.back() = 1.001;
    EXPECT_EQ(lanczos.bound_below(1, apply, {nullptr, n, 0}, steps, random), pb::kInfinity);
    diagonal.back() = 0.9;
    const double bound = lanczos.bound_below(1, apply, {nullptr, n, 0}, steps, random);
    EXPECT_GE(bound, 0.9);
    EXPECT_TRUE(steps < 100 || bound <= 1);
  }
}

}  // namespace
