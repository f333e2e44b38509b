#include "client/formats/model_checker.h"

#include <algorithm>

#include "client/formats/messages.h"
#include "client/formats/numbers.h"

namespace bellman::formats {

uint32_t ChoiceNames::Number(uint32_t state, uint32_t position, std::string_view name) {
  uint32_t number = name.empty() ? OfPosition(position) : names_.Intern(name);
  while (number < last_used_in_.size() && last_used_in_[number] == state) {
    number = names_.Intern(fmt::format("{}#{}", names_[number], position));
  }
  last_used_in_.resize(names_.size());
  last_used_in_[number] = state;
  return number;
}

uint32_t ChoiceNames::OfPosition(uint32_t position) {
  if (position >= by_position_.size()) by_position_.resize(position + 1);
  std::optional<uint32_t>& number = by_position_[position];
  if (!number) number = names_.Intern(std::to_string(position));
  return *number;
}

absl::Status ChoiceNames::Send(Upload& upload) const {
  return upload.SendActionNames(names_.size(), [&](uint32_t number) { return names_[number]; });
}

bool IsWantedReward(const ReadOptions& options, std::string_view name, size_t index) {
  if (!options.reward) return index == 0;
  return *options.reward == name || ParseCount(*options.reward) == index + 1;
}

absl::StatusOr<std::optional<size_t>> ChooseReward(std::span<const std::string> names,
                                                   Upload& upload) {
  const ReadOptions& options = upload.options();
  std::vector<std::string> shown(names.begin(), names.end());
  std::optional<size_t> chosen;
  for (size_t index = 0; index < names.size(); ++index) {
    if (shown[index].empty()) shown[index] = std::to_string(index + 1);
    if (IsWantedReward(options, names[index], index) &&
        (!chosen || names[index] == options.reward)) {
      chosen = index;
    }
  }
  if (options.reward && !chosen) {
    return FaultIn(upload.path(), "there is no reward structure {}; the model has {}",
                   Quote(*options.reward), names.empty() ? "none" : QuoteList(shown));
  }
  if (options.reward || !options.criterion.reach().empty()) return chosen;
  if (names.empty()) upload.Note("The model has no reward structure, so every reward is 0.");
  if (names.size() > 1) {
    upload.Note(fmt::format("The rewards are {}, the first of {}; --reward picks another.",
                            Quote(shown[0]), QuoteList(shown)));
  }
  return chosen;
}

void AddDeadlockLoop(uint32_t state, double reward, ChoiceNames& names, v1::ChoiceChunk& rows) {
  rows.add_outcome_counts(1);
  rows.add_choice_rewards(reward);
  rows.add_actions(names.Number(state, 0, ""));
  rows.add_next_states(state);
  rows.add_probabilities(1);
}

}  // namespace bellman::formats
