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

TEST(Images, ChannelsShareAnEdge) {
  const Eigen::MatrixXd edge{{0, 3}, {0, 4}};
  const pb::TotalVariation f(1, true, 0, 1e-12);
  EXPECT_DOUBLE_EQ(f(edge), 5);
  EXPECT_TRUE(f.prox(edge).isApprox(Eigen::MatrixXd{{0.6, 2.4}, {0.8, 3.2}}, 1e-5));
}

}  // namespace
