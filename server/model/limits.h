// The stated limits on a model. Input past one is refused before anything is allocated for it.
#pragma once

#include <cstddef>
#include <cstdint>

namespace bellman {

inline constexpr uint32_t kMaxStates = 1'000'000'000;
inline constexpr uint64_t kMaxChoices = 3'000'000'000;  // graphs number them in 32 bits
inline constexpr uint64_t kMaxOutcomes = 100'000'000'000;
// Choices, and likewise outcomes, in the 1,024 consecutive states of one block.
inline constexpr uint32_t kMaxBlockSize = 2'000'000'000;
inline constexpr uint32_t kMaxActionNumber = 2'000'000'000;
// Of a state's or an action's name, or a label.
inline constexpr size_t kMaxNameBytes = 1024;
inline constexpr size_t kMaxLabels = 100'000;
inline constexpr uint32_t kMaxHorizon = 10'000'000;
// Of a reward or a given value. It leaves room for any discount, and for the squares of values.
inline constexpr double kMaxMagnitude = 1e100;
// Probabilities that sum to within this of 1 are rescaled; any others are refused.
inline constexpr double kSumTolerance = 0.002;

}  // namespace bellman
