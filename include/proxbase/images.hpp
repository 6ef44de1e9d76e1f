#pragma once

#include "proxbase/images/total_variation_2d.hpp"
