// The states, choices and outcomes that a grid stands for.
#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "server/model/allowance.h"
#include "server/model/grid_world.h"
#include "server/model/parts.h"

namespace bellman {

// Checks a grid, and sets all the parts that follow from it.
absl::Status ExpandGrid(const Grid& grid, std::string_view source, Allowance& allowance,
                        ModelParts& parts);

// The blocks with these numbers, as the cells alone give them.
absl::StatusOr<std::vector<ModelBlock>> GridBlocks(const GridWorld& grid,
                                                   std::span<const uint32_t> numbers,
                                                   Allowance& allowance);

// Even among the start cells; null if there are none.
std::shared_ptr<const std::vector<StartShare>> GridStart(const GridWorld& grid);

}  // namespace bellman
