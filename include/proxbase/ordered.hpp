#pragma once

#include "proxbase/ordered/fused_lasso.hpp"
#include "proxbase/ordered/ind_isotonic.hpp"
#include "proxbase/ordered/norm_l1_fused.hpp"
#include "proxbase/ordered/ordered.hpp"
#include "proxbase/ordered/slope.hpp"
#include "proxbase/ordered/sorted_sum.hpp"
#include "proxbase/ordered/total_variation_1d.hpp"
