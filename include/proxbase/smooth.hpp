#pragma once

#include "proxbase/smooth/cox_loss.hpp"
#include "proxbase/smooth/entrywise.hpp"
#include "proxbase/smooth/glm_loss.hpp"
#include "proxbase/smooth/ind_affine.hpp"
#include "proxbase/smooth/kron_quadratic.hpp"
#include "proxbase/smooth/least_squares_loss.hpp"
#include "proxbase/smooth/multinomial_loss.hpp"
#include "proxbase/smooth/quadratic_function.hpp"
#include "proxbase/smooth/smoothed.hpp"
#include "proxbase/smooth/sqrt_least_squares_loss.hpp"
