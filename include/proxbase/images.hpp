#pragma once

#include "proxbase/images/total_variation.hpp"
#include "proxbase/images/total_variation_2d.hpp"
#include "proxbase/linalg/operators/differences.hpp"
