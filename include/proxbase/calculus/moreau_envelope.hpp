#pragma once

// An envelope uses the conjugate of its function, and some conjugates are envelopes, so the two are
// defined apart and included together.

#include "proxbase/calculus/conjugate.hpp"
#include "proxbase/calculus/detail/conjugate/envelope.hpp"
