#pragma once

#include "proxbase/calculus.hpp"
#include "proxbase/core/any_function.hpp"
#include "proxbase/core/gradient_mapping.hpp"
#include "proxbase/groups.hpp"
#include "proxbase/iterates.hpp"
#include "proxbase/norms.hpp"
#include "proxbase/ordered.hpp"
#include "proxbase/separable.hpp"
#include "proxbase/sets.hpp"
#include "proxbase/smooth.hpp"
#include "proxbase/spectral.hpp"
