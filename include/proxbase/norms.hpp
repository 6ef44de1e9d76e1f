#pragma once

#include "proxbase/norms/cube_norm_l2.hpp"
#include "proxbase/norms/norm.hpp"
#include "proxbase/norms/norm_l2.hpp"
#include "proxbase/norms/norm_linf.hpp"
