#pragma once

#include "proxbase/sets/ball.hpp"
#include "proxbase/sets/ind_ball_group_l0.hpp"
#include "proxbase/sets/ind_ball_l0.hpp"
#include "proxbase/sets/ind_ball_l1.hpp"
#include "proxbase/sets/ind_ball_l2.hpp"
#include "proxbase/sets/ind_exp_primal.hpp"
#include "proxbase/sets/ind_polyhedron.hpp"
#include "proxbase/sets/ind_simplex.hpp"
#include "proxbase/sets/ind_soc.hpp"
#include "proxbase/sets/ind_sphere_l2.hpp"
#include "proxbase/sets/ind_toeplitz.hpp"
#include "proxbase/sets/slab.hpp"
