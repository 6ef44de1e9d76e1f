#pragma once

#include "proxbase/complex/oracles.hpp"
