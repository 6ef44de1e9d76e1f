#pragma once

#include "proxbase/core/any_function.hpp"
#include "proxbase/core/gradient_mapping.hpp"
#include "proxbase/separable.hpp"
#include "proxbase/smooth.hpp"
#include "proxbase/spectral.hpp"
