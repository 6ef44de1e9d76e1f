#pragma once

#include "proxbase/smooth/glm_loss.hpp"
#include "proxbase/smooth/least_squares_loss.hpp"
#include "proxbase/smooth/smoothed.hpp"
