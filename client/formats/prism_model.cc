// PRISM's explicit files: finds the companions of a .tra, and joins the rewards to the branches.
#include <absl/strings/ascii.h>

#include <algorithm>
#include <filesystem>
#include <numeric>

#include "client/formats/limits.h"
#include "client/formats/model_checker.h"
#include "client/formats/prism_text.h"
#include "client/formats/readers.h"
#include "client/formats/text.h"
#include "server/base/status.h"

namespace bellman::formats {
namespace {

// The file BASE.EXTENSION, perhaps compressed; empty if there is none.
std::string FindFile(const std::string& base, const std::string& extension) {
  for (const std::string& spelling : {extension, absl::AsciiStrToUpper(extension)}) {
    for (const char* packing : {"", ".gz", ".xz", ".bz2", ".zst", ".zip"}) {
      std::string path = fmt::format("{}.{}{}", base, spelling, packing);
      std::error_code ignored;
      if (std::filesystem::exists(path, ignored)) return path;
    }
  }
  return "";
}

absl::Status ReadCompanions(PrismModel& model, Upload& upload) {
  const std::string_view name = WithoutPacking(upload.path());
  if (Extension(name) == "pexp") return absl::OkStatus();
  const std::string base = std::filesystem::path(name).replace_extension();
  if (const std::string path = FindFile(base, "lab"); !path.empty() && model.labels.empty()) {
    BELLMAN_RETURN_IF_ERROR(ReadPrismFile(path, PrismFile::kLabels, model, upload));
  }
  for (size_t number = 0; number < kMaxRewardStructures; ++number) {
    const std::string stem = number == 0 ? base : base + std::to_string(number);
    const std::string of_states = FindFile(stem, "srew");
    const std::string of_branches = FindFile(stem, "trew");
    // Beside robot1.tra, robot1.srew belongs to that model and not to robot.tra.
    if (number > 0 && !FindFile(stem, "tra").empty()) break;
    if (of_states.empty() && of_branches.empty()) {
      if (number > 0) break;
      continue;
    }
    model.rewards.emplace_back();
    if (!of_states.empty()) {
      BELLMAN_RETURN_IF_ERROR(ReadPrismFile(of_states, PrismFile::kStateRewards, model, upload));
    }
    if (!of_branches.empty()) {
      BELLMAN_RETURN_IF_ERROR(ReadPrismFile(of_branches, PrismFile::kBranchRewards, model, upload));
    }
  }
  return absl::OkStatus();
}

// Looks up the rewards of one file, and finds those that nothing looked up.
class RewardIndex {
 public:
  explicit RewardIndex(PrismRewardFile file) : file_(std::move(file)), used_(file_.entries.size()) {
    const auto key = [](const PrismEntry& entry) { return std::pair(entry.key(), entry.line); };
    if (!std::ranges::is_sorted(file_.entries, {}, key)) std::ranges::sort(file_.entries, {}, key);
  }

  bool empty() const { return used_.empty(); }

  // The keys' states and choices ascend from call to call.
  double At(const PrismEntry& place) {
    const std::vector<PrismEntry>& entries = file_.entries;
    const auto choice_is_before = [&](size_t i, uint64_t choice) {
      return i < entries.size() && std::pair(entries[i].state, uint64_t{entries[i].choice}) <
                                       std::pair(place.state, choice);
    };
    while (choice_is_before(begin_, place.choice)) ++begin_;
    while (choice_is_before(end_, place.choice + 1)) ++end_;
    const auto choice = std::span(entries).subspan(begin_, end_ - begin_);
    const auto found = std::ranges::lower_bound(choice, place.target, {}, &PrismEntry::target);
    if (found == choice.end() || found->target != place.target) return 0;
    used_[begin_ + (found - choice.begin())] = true;
    return found->value;
  }

  absl::Status CheckAllUsed() const {
    for (size_t i = 0; i < used_.size(); ++i) {
      const PrismEntry& entry = file_.entries[i];
      const bool repeated = i > 0 && entry.key() == file_.entries[i - 1].key();
      if (used_[i] || (repeated && entry.value == file_.entries[i - 1].value)) continue;
      return FaultAt(file_.path, entry.line, "{}",
                     repeated ? "an earlier line gives another reward for the same thing"
                              : "the model has no such transition");
    }
    return absl::OkStatus();
  }

 private:
  PrismRewardFile file_;
  std::vector<bool> used_;
  size_t begin_ = 0;  // The entries of the current choice.
  size_t end_ = 0;
};

absl::Status CheckOrder(const PrismModel& model, const std::string& path) {
  uint64_t choices = 0;
  const PrismEntry* last = nullptr;
  for (const PrismEntry& branch : model.branches) {
    const auto choice = std::pair(branch.state, branch.choice);
    if (last != nullptr && choice < std::pair(last->state, last->choice)) {
      return FaultAt(path, branch.line, "the lines must be sorted by state, then by choice");
    }
    choices += last == nullptr || choice != std::pair(last->state, last->choice);
    last = &branch;
  }
  if (model.is_chain || choices == model.choices) return absl::OkStatus();
  return FaultIn(path, "the size line declares {} choices, but {} follow", model.choices, choices);
}

absl::Status SendBranches(const PrismModel& model, PrismRewards rewards, Upload& upload) {
  RewardIndex state_rewards(std::move(rewards.of_states));
  RewardIndex branch_rewards(std::move(rewards.of_branches));
  const std::vector<PrismEntry>& branches = model.branches;
  ChoiceNames names;
  v1::ChoiceChunk rows;
  size_t at = 0;
  for (uint32_t state = 0; state < model.states; ++state) {
    const double reward = state_rewards.At({.state = state});
    const auto in_state = [&] { return at < branches.size() && branches[at].state == state; };
    uint32_t position = 0;
    for (; in_state(); ++position) {
      const size_t first = at;
      for (; in_state() && branches[at].choice == branches[first].choice; ++at) {
        rows.add_next_states(branches[at].target);
        rows.add_probabilities(branches[at].value);
        rows.add_outcome_lines(branches[at].line);
        if (!branch_rewards.empty()) rows.add_outcome_rewards(branch_rewards.At(branches[at]));
      }
      rows.add_outcome_counts(at - first);
      rows.add_choice_rewards(reward);
      rows.add_actions(names.Number(state, position, model.actions[model.branch_actions[first]]));
    }
    if (position == 0) {
      AddDeadlockLoop(state, reward, names, rows);
      rows.add_outcome_lines(0);
      if (!branch_rewards.empty()) rows.add_outcome_rewards(branch_rewards.At({state, 0, state}));
    }
    rows.add_choice_counts(std::max(position, 1U));
    BELLMAN_RETURN_IF_ERROR(upload.SendRowsIfFull(rows));
  }
  BELLMAN_RETURN_IF_ERROR(state_rewards.CheckAllUsed());
  BELLMAN_RETURN_IF_ERROR(branch_rewards.CheckAllUsed());
  BELLMAN_RETURN_IF_ERROR(upload.SendRows(rows));
  return names.Send(upload);
}

void SortUnique(std::vector<uint32_t>& states) {
  std::ranges::sort(states);
  states.erase(std::unique(states.begin(), states.end()), states.end());
}

absl::Status SendLabelsAndStart(PrismModel& model, Upload& upload) {
  std::vector<uint32_t>& start = model.initial_states;
  SortUnique(start);
  for (PrismLabel& label : model.labels) {
    SortUnique(label.states);
    BELLMAN_RETURN_IF_ERROR(upload.SendLabel(label.name, label.states));
    if (label.name != "init") continue;
    if (!start.empty() && start != label.states) {
      return FaultIn(upload.path(), "the \"-\" lines and the label \"init\" name different states");
    }
    start = label.states;
  }
  if (start.empty()) start.push_back(0);
  return upload.SendStart(start);
}

}  // namespace

absl::Status ReadPrismModel(Upload& upload) {
  PrismModel model;
  BELLMAN_RETURN_IF_ERROR(ReadPrismFile(upload.path(), PrismFile::kTransitions, model, upload));
  BELLMAN_RETURN_IF_ERROR(CheckOrder(model, upload.path()));
  BELLMAN_RETURN_IF_ERROR(ReadCompanions(model, upload));
  if (model.is_pomdp) upload.Note(kPomdpNote);
  std::vector<std::string> names;
  for (const PrismRewards& rewards : model.rewards) names.push_back(rewards.name);
  BELLMAN_ASSIGN_OR_RETURN(const std::optional<size_t> chosen, ChooseReward(names, upload));
  PrismRewards rewards = chosen ? std::move(model.rewards[*chosen]) : PrismRewards();
  BELLMAN_RETURN_IF_ERROR(SendBranches(model, std::move(rewards), upload));
  return SendLabelsAndStart(model, upload);
}

}  // namespace bellman::formats
