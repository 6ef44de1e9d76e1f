#pragma once

#include "proxbase/iterates/atom_iterate.hpp"
#include "proxbase/iterates/matvec.hpp"
#include "proxbase/iterates/oracles.hpp"
#include "proxbase/iterates/sparse_iterate.hpp"
