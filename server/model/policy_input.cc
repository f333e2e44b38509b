#include "server/model/policy_input.h"

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

#include "server/base/status.h"
#include "server/model/action_finder.h"
#include "server/model/choice_input.h"
#include "server/model/quote.h"
#include "server/model/stream_counts.h"

namespace bellman {
namespace {

// Gathers a policy's entries in any of its forms, and checks them.
class PolicyReader {
 public:
  explicit PolicyReader(const Model& model)
      : model_(model),
        mdp_(model.mdp()),
        finder_(model.parts()),
        choice_(mdp_.state_count(), kNoChoice),
        has_fault_(mdp_.state_count()) {}

  void ReadNamed(const PolicyEntry& entry) {
    const std::optional<StateId> state = RequireState(model_, entry.state, entry.line, faults_);
    if (!state || (entry.action.empty() && mdp_.terminal(*state))) return;
    Place place{entry.line, state};
    place.action = RequireAction(model_, entry.action, place, faults_);
    if (!place.action || !AddEntry(place, entry.probability.value_or(1))) has_fault_[*state] = true;
  }

  void ReadNumbered(StateId state, uint32_t action, double probability) {
    if (state >= mdp_.state_count()) {
      faults_.Add({}, "there is no state {}: they are numbered from 0 to {}", state,
                  mdp_.state_count() - 1);
    } else if (!AddEntry({0, state, action}, probability)) {
      has_fault_[state] = true;
    }
  }

  absl::Status ReadPositions(std::span<const int32_t> positions) {
    const bool with_walls = positions.size() == mdp_.state_count();
    if (!with_walls && positions.size() != mdp_.state_count() - model_.wall_count()) {
      return Invalid("the policy has {} positions, but the model has {} states", positions.size(),
                     mdp_.state_count() - model_.wall_count());
    }
    for (StateId state = 0, next = 0; state < mdp_.state_count(); ++state) {
      if (with_walls || !model_.IsWall(state)) ReadPosition(state, positions[next++]);
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Policy> Finish(std::string_view source) {
    const auto order = [](const Entry& entry) {
      return std::tie(entry.state, entry.share.choice, entry.line, entry.share.probability);
    };
    if (!std::ranges::is_sorted(entries_, {}, order)) std::ranges::sort(entries_, {}, order);
    size_t kept = 0;
    bool stochastic = false;
    for (size_t first = 0, last = 0; first < entries_.size(); first = last) {
      while (last < entries_.size() && entries_[last].state == entries_[first].state) ++last;
      const auto settled = Settle(std::span(entries_).subspan(first, last - first));
      stochastic |= settled.size() > 1;
      for (const Entry& entry : settled) entries_[kept++] = entry;
    }
    entries_.resize(kept);
    FillGaps();
    BELLMAN_RETURN_IF_ERROR(faults_.ToStatus("the policy", source, model_.parts().names));
    Policy policy{std::move(choice_)};
    if (stochastic) ListShares(policy);
    return policy;
  }

 private:
  struct Entry {
    StateId state;
    uint32_t line;
    Policy::Share share;
  };

  // The choice at a position of the place's state; a fault if it is unavailable.
  std::optional<uint32_t> RequireAvailable(const Place& place, uint32_t position) {
    const auto choice = model_.parts().listed(*place.state).ChoiceAt(position);
    if (!choice) faults_.Add(place, "the action is unavailable");
    return choice;
  }

  bool AddEntry(const Place& place, double probability) {
    if (!CheckProbability(place, probability, faults_)) return false;
    if (probability == 0) return true;
    const std::optional<uint32_t> position = finder_.Require(place, faults_);
    const auto choice = position ? RequireAvailable(place, *position) : std::nullopt;
    if (!choice) return false;
    entries_.push_back({*place.state, place.line, {static_cast<int32_t>(*choice), probability}});
    return true;
  }

  void ReadPosition(StateId state, int32_t position) {
    if (position == kNoChoice) return;
    const ListedChoices listed = model_.parts().listed(state);
    // Tools in which every state has actions give one for the terminal states too.
    if (listed.available() == 0 && position >= 0) return;
    const auto at = static_cast<uint32_t>(position);
    if (at >= listed.size()) {
      faults_.Add({.state = state}, "the position is {}, but the state has {} choices", position,
                  listed.size());
    } else if (const auto choice = RequireAvailable({0, state, listed.action(at)}, at)) {
      choice_[state] = static_cast<int32_t>(*choice);
      return;
    }
    has_fault_[state] = true;
  }

  // Makes one state's entries a distribution over distinct choices, and notes the likeliest.
  std::span<Entry> Settle(std::span<Entry> entries) {
    const StateId state = entries.front().state;
    if (has_fault_[state]) return {};
    const size_t given = entries.size();
    const uint32_t line = std::ranges::min(entries, {}, &Entry::line).line;
    chances_.clear();
    for (const Entry& entry : entries) {
      if (chances_.empty() || entry.share.choice != entries[chances_.size() - 1].share.choice) {
        chances_.push_back(entry.share.probability);
        entries[chances_.size() - 1] = entry;
      } else {
        chances_.back() += entry.share.probability;
      }
    }
    entries = entries.first(chances_.size());
    double sum = 0;
    if (Rebalance(chances_, false, sum) == Balance::kRefused) {
      has_fault_[state] = true;
      faults_.Add({line, state}, "the probabilities of its {} sum to {:.10g}, not 1",
                  given == 1 ? "actions" : fmt::format("{} entries", given), sum);
    }
    for (size_t i = 0; i < entries.size(); ++i) entries[i].share.probability = chances_[i];
    choice_[state] = entries[std::ranges::max_element(chances_) - chances_.begin()].share.choice;
    return entries;
  }

  void FillGaps() {
    for (StateId state = 0; state < mdp_.state_count(); ++state) {
      if (choice_[state] != kNoChoice || has_fault_[state]) continue;
      const uint32_t choices = mdp_.choices(state).size();
      if (choices == 1) choice_[state] = 0;
      if (choices <= 1) continue;
      faults_.Add({.state = state}, "it has {} actions, and the policy does not say which to take",
                  choices);
    }
  }

  void ListShares(Policy& policy) const {
    auto entry = entries_.begin();
    policy.share_begin.push_back(0);
    for (StateId state = 0; state < mdp_.state_count(); ++state) {
      for (; entry != entries_.end() && entry->state == state; ++entry) {
        policy.shares.push_back(entry->share);
      }
      if (policy.shares.size() == policy.share_begin.back() && policy.choice[state] != kNoChoice) {
        policy.shares.push_back({policy.choice[state], 1});
      }
      policy.share_begin.push_back(policy.shares.size());
    }
  }

  const Model& model_;
  const Mdp& mdp_;
  ActionFinder finder_;
  Faults faults_;
  ChoiceVector choice_;
  std::vector<bool> has_fault_;  // so that one slip is reported once
  std::vector<Entry> entries_;
  std::vector<double> chances_;
};

}  // namespace

absl::StatusOr<Policy> ResolvePolicy(const Model& model, const PolicyInput& input) {
  BELLMAN_RETURN_IF_ERROR(
      CheckColumns({{"the policy's states", input.states.size()},
                    {"the policy's actions", input.actions.size()},
                    {"the policy's probabilities", input.probabilities.size(), true}}));
  const std::array empty = {input.entries.empty(), input.positions.empty(), input.states.empty()};
  const auto forms = std::ranges::count(empty, false);
  if (forms > 1) return Invalid("a policy has entries, positions or states: only one of these");
  for (StateId state = 0; forms == 0 && state < model.mdp().state_count(); ++state) {
    if (const uint32_t choices = model.mdp().choices(state).size(); choices > 1) {
      return Invalid("a policy is needed: the state {} has {} actions",
                     Quote(model.StateName(state)), choices);
    }
  }
  PolicyReader reader(model);
  for (const PolicyEntry& entry : input.entries) reader.ReadNamed(entry);
  for (size_t i = 0; i < input.states.size(); ++i) {
    reader.ReadNumbered(input.states[i], input.actions[i],
                        input.probabilities.empty() ? 1 : input.probabilities[i]);
  }
  if (!input.positions.empty()) BELLMAN_RETURN_IF_ERROR(reader.ReadPositions(input.positions));
  return reader.Finish(input.source);
}

}  // namespace bellman
