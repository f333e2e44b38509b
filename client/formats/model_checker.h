// What the readers of PRISM's, Storm's and UMB files share.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "client/formats/name_table.h"
#include "client/formats/upload.h"

namespace bellman::formats {

// Why a kind of model is refused, and what to export in its place.
inline constexpr std::string_view kIntervalRefusal =
    "interval models are not read; export the model with one probability for each transition";
inline constexpr std::string_view kParametricRefusal =
    "parametric models are not read; export the model with a value for each parameter "
    "(Storm's --constants, PRISM's -const)";
inline constexpr std::string_view kContinuousTimeRefusal =
    "continuous-time models (CTMCs and Markov automata) are not read; export a DTMC or an MDP, "
    "such as the embedded or uniformised chain";
inline constexpr std::string_view kGameRefusal =
    "games are not read; fix the other players' strategies and export the MDP that remains";

inline constexpr const char* kPomdpNote =
    "This is a POMDP, solved as its underlying MDP: the policy sees the true state, so no policy "
    "that sees only observations does better.";

// Numbers actions so that no two choices of a state have the same name: a choice with no name is
// called by its position, and a repeated name gets "#" and its position.
class ChoiceNames {
 public:
  // States ascend.
  uint32_t Number(uint32_t state, uint32_t position, std::string_view name);

  absl::Status Send(Upload& upload) const;

 private:
  uint32_t OfPosition(uint32_t position);

  NameTable names_;
  std::vector<std::optional<uint32_t>> by_position_;
  std::vector<uint32_t> last_used_in_;
};

// Whether --reward asks for this structure, by name or by its number from 1; unset, for the first.
bool IsWantedReward(const ReadOptions& options, std::string_view name, size_t index);

// The structure that --reward asks for, which the user is told if there is a choice; nothing if
// there is none and none is asked for.
absl::StatusOr<std::optional<size_t>> ChooseReward(std::span<const std::string> names,
                                                   Upload& upload);

// Adds the one choice of a state that the file gives none: it stays where it is.
void AddDeadlockLoop(uint32_t state, double reward, ChoiceNames& names, v1::ChoiceChunk& rows);

}  // namespace bellman::formats
