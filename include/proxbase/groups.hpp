#pragma once

#include "proxbase/groups/batches.hpp"
#include "proxbase/groups/group_mcp.hpp"
#include "proxbase/groups/group_norm_l2.hpp"
#include "proxbase/groups/group_norm_linf.hpp"
#include "proxbase/groups/group_penalty.hpp"
#include "proxbase/groups/group_scad.hpp"
#include "proxbase/groups/radial.hpp"
#include "proxbase/groups/sparse_group_norm_l2.hpp"
