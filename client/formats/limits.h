// What the readers refuse outright. The server applies its own limits as well.
#pragma once

#include <cstddef>
#include <cstdint>

namespace bellman::formats {

inline constexpr uint64_t kMaxStates = 1'000'000'000;
inline constexpr uint64_t kMaxOutcomes = 100'000'000'000;
// For a UMB file, whose columns are all read before any is sent.
inline constexpr uint64_t kMaxHeldOutcomes = 2'000'000'000;
inline constexpr uint64_t kMaxGridCells = uint64_t{1} << 24;
inline constexpr size_t kMaxRewardStructures = 1000;
inline constexpr size_t kMaxLineBytes = size_t{64} << 20;
inline constexpr size_t kMaxJsonBytes = size_t{256} << 20;
// What a dense array, the wildcards of a Cassandra file, or what a file leaves out may stand for.
inline constexpr uint64_t kMaxExpandedChoices = 10'000'000;
inline constexpr uint64_t kMaxExpandedOutcomes = 100'000'000;

}  // namespace bellman::formats
