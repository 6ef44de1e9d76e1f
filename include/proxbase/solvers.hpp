#pragma once

#include "proxbase/solvers/coordinate_descent.hpp"
#include "proxbase/solvers/minimize.hpp"
#include "proxbase/solvers/minimize_path.hpp"
