#pragma once

#include <cstdint>
#include <vector>

namespace bellman {

// 1 for each member, by the choice's model-wide number (Mdp::first_choice).
using ChoiceSet = std::vector<uint8_t>;

// 1 for each member, by state, with a last entry for Mdp::end().
using StateSet = std::vector<uint8_t>;

}  // namespace bellman
