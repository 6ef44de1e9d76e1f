#pragma once

#include "proxbase/spectral/ind_ball_rank.hpp"
#include "proxbase/spectral/ind_psd.hpp"
#include "proxbase/spectral/ind_stiefel.hpp"
#include "proxbase/spectral/log_det_loss.hpp"
#include "proxbase/spectral/nuclear_norm.hpp"
#include "proxbase/spectral/singular_value.hpp"
#include "proxbase/spectral/spectral.hpp"
#include "proxbase/spectral/trace_psd.hpp"
