// The total variation of an image that is an Eigen matrix.

#include <gtest/gtest.h>

#include "proxbase/images.hpp"

namespace {

namespace pb = proxbase;

TEST(Images, AnEdgeShrinksByItsLengthOverTheArea) {
  const Eigen::MatrixXd edge{{0, 0, 4, 4}, {0, 0, 4, 4}, {0, 0, 4, 4}};
  const Eigen::MatrixXd expected = 0.5 + 0.75 * edge.array();
  for (const bool isotropic : {false, true})
    EXPECT_TRUE(pb::TotalVariation2D(1, isotropic, 1e-12).prox(edge).isApprox(expected, 1e-5));
}

}  // namespace
