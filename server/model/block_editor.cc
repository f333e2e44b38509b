#include "server/model/block_editor.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <ranges>
#include <utility>
#include <vector>

#include "server/base/parallel.h"
#include "server/base/status.h"
#include "server/model/block_writer.h"
#include "server/model/limits.h"
#include "server/model/parking.h"

namespace bellman {
namespace {

using EditRange = std::ranges::subrange<ChoiceEdits::const_iterator>;

EditRange EditsOfStates(const ChoiceEdits& edits, StateId first, StateId last) {
  return {edits.lower_bound({first, 0}), edits.lower_bound({last, 0})};
}

// Writes blocks again with changes, together with the choices that they park.
class BlockEditor {
 public:
  BlockEditor(ModelParts& parts, Faults& faults, Allowance& allowance)
      : parts_(parts),
        faults_(faults),
        allowance_(allowance),
        rules_{parts.mdp.state_count(), parts.normalize, Penalty(parts.criterion)},
        live_(rules_, faults),
        parking_(rules_) {}

  // `rewards` is empty, or has one for each choice that the block lists.
  absl::Status Rewrite(uint32_t number, const ChoiceEdits& edits, std::span<const double> rewards) {
    const ModelBlock old = parts_.blocks[number];
    const StateId first = number * kBlockStates;
    BELLMAN_RETURN_IF_ERROR(Open(old, first, EditsOfStates(edits, first, first + kBlockStates)));
    for (StateId state = first; state < first + old.state_count(); ++state) {
      const uint32_t count = rewards.empty() ? 0 : ListedChoices(old, InBlock(state)).size();
      WriteState(old, edits, rewards.first(count));
      rewards = rewards.subspan(count);
      live_.EndState(false);
    }
    ModelBlock& block = parts_.blocks[number] = live_.Close();
    block.parked = parking_.Close();
    allowance_.Hold(block.MemoryBytes());
    return absl::OkStatus();
  }

  void Finish() {
    if (grown_ && grown_->rows().size() > parts_.shared_rows->size()) {
      parts_.shared_rows = std::move(*grown_).Finish();
    }
  }

 private:
  absl::Status Open(const ModelBlock& old, StateId first, EditRange edits) {
    constexpr uint64_t kBytesForEach = 48;  // the most that a choice or an outcome adds
    uint64_t added = 0;
    for (const auto& [choice, edit] : edits) added += edit.outcomes.size();
    const uint32_t entries = old.numbers.moves->rows.entry_count();
    const uint64_t new_entries = added + (old.parked ? old.parked->rows->entry_count() : 0);
    const bool shares = !old.numbers.moves->shared_row.empty();
    const uint64_t unparked = shares || !old.parked ? 0 : old.parked->block.transition_count;
    BELLMAN_RETURN_IF_ERROR(
        CheckLimit(added + std::max<uint64_t>(entries + unparked, old.listed_count()),
                   kMaxBlockSize, "outcomes in 1,024 consecutive states"));
    RowTable* shared = shares ? &no_new_rows_ : nullptr;
    if (shares && new_entries > 0) {
      if (!grown_) {
        BELLMAN_RETURN_IF_ERROR(allowance_.Take(4 * parts_.shared_rows->MemoryBytes()));
        grown_.emplace(rules_.state_count, parts_.shared_rows.get());
      }
      shared = &*grown_;
      BELLMAN_RETURN_IF_ERROR(CheckLimit(shared->rows().entry_count() + new_entries,
                                         uint64_t{2} * kMaxBlockSize, "distinct outcomes"));
      BELLMAN_RETURN_IF_ERROR(allowance_.Take(kBytesForEach * new_entries));
    }
    BELLMAN_RETURN_IF_ERROR(allowance_.Expect(
        3 * old.MemoryBytes() + kBytesForEach * (added + unparked + old.listed_count())));
    live_.Open(first, shared);
    live_.Expect(old.available_count(), entries + static_cast<uint32_t>(added));
    return absl::OkStatus();
  }

  void WriteState(const ModelBlock& old, const ChoiceEdits& edits,
                  std::span<const double> rewards) {
    const StateId state = live_.state();
    const ListedChoices listed(old, InBlock(state));
    const EditRange own = EditsOfStates(edits, state, state + 1);
    std::vector<uint32_t> actions;
    for (uint32_t i = 0; !own.empty() && i < listed.size(); ++i)
      actions.push_back(listed.action(i));
    std::ranges::sort(actions);
    auto next = own.begin();
    const auto add_new_below = [&](uint32_t action) {
      for (; next != own.end() && next->first.second < action; ++next) {
        const auto& [choice, edit] = *next;
        if (edit.outcomes.size() > 0 && !std::ranges::binary_search(actions, choice.second)) {
          WriteGiven(choice.second, edit);
        }
      }
    };
    for (uint32_t position = 0; position < listed.size(); ++position) {
      const uint32_t action = listed.action(position);
      add_new_below(action);
      const auto found = own.empty() ? edits.end() : edits.find({state, action});
      if (found == edits.end()) {
        WriteStored(old, position,
                    rewards.empty() ? std::nullopt : std::optional(rewards[position]));
      } else if (found->second.outcomes.size() > 0) {
        WriteGiven(action, found->second);
      } else if (!found->second.remove) {
        WriteStored(old, position, found->second.reward);
      }
    }
    add_new_below(UINT32_MAX);
  }

  void WriteGiven(uint32_t action, const ChoiceEdit& edit) {
    const double state_reward = parts_.state_rewards ? (*parts_.state_rewards)[live_.state()] : 0;
    ChoiceInput choice{action, edit.reward.value_or(state_reward), 0, edit.outcomes.view()};
    if (edit.reward) choice.outcomes.reward = nullptr;
    if (!live_.Add(choice)) parking_.Add(live_.state(), live_.position() - 1, choice.outcomes);
  }

  void WriteStored(const ModelBlock& old, uint32_t position, std::optional<double> reward) {
    const StateId state = live_.state();
    const ListedChoices listed(old, InBlock(state));
    const Place place{.state = state, .action = listed.action(position)};
    const std::optional<uint32_t> choice = listed.ChoiceAt(position);
    std::optional<StoredChoice> stored =
        choice ? StoredChoice{&old, parts_.shared_rows.get(), listed.first_choice() + *choice}
               : FindParked(old, state, position);
    bool available = reward ? *reward != rules_.penalty : choice.has_value();
    if (available && reward && !(std::abs(*reward) <= kMaxMagnitude)) {
      available = CheckReward(place, *reward, rules_.penalty, faults_);
    } else if (available && !stored) {
      faults_.Add(place,
                  "the choice came without valid outcomes, so it needs them to be available");
      available = false;
    }
    if (available) {
      stored->keeps_shared_row = choice.has_value();
      live_.AddStored(*place.action, *stored, reward);
      return;
    }
    if (stored) parking_.Add(state, live_.position(), *stored);
    live_.AddUnavailable(*place.action);
  }

  ModelParts& parts_;
  Faults& faults_;
  Allowance& allowance_;
  ChoiceRules rules_;
  BlockWriter live_;
  Parking parking_;
  RowTable no_new_rows_{0, nullptr};
  std::optional<RowTable> grown_;
};

// The rewards of a block's available choices, if `listed` is valid and keeps just those available.
std::optional<Buffer<double>> AvailableRewards(const ModelBlock& block,
                                               std::span<const double> listed, double penalty) {
  Buffer<double> rewards(block.available_count());
  if (block.all_available()) {
    std::ranges::copy(listed, rewards.data());
  } else {
    const Buffer<uint32_t>& begin = block.numbers.moves->choice_begin;
    for (uint32_t state = 0; state < block.state_count(); ++state) {
      const double* const own = listed.data() + block.listing->begin[state];
      for (uint32_t choice = begin[state]; choice < begin[state + 1]; ++choice) {
        rewards[choice] = own[block.listing->position[choice]];
      }
    }
    const auto penalties = static_cast<size_t>(std::ranges::count(listed, penalty));
    if (penalties + rewards.size() != listed.size()) return std::nullopt;
  }
  const auto ordinary = [](double reward) { return std::abs(reward) <= kMaxMagnitude; };
  if (!std::ranges::all_of(rewards, ordinary)) return std::nullopt;
  return rewards;
}

bool SameMoves(const BlockMoves& left, const BlockMoves& right) {
  return left.choice_begin == right.choice_begin && left.shared_row == right.shared_row &&
         left.rows.begin == right.rows.begin && left.rows.next == right.rows.next &&
         left.rows.probability == right.rows.probability;
}

}  // namespace

absl::Status ReplaceRewards(std::span<const double> rewards, ModelParts& parts, Faults& faults,
                            Allowance& allowance) {
  std::vector<uint64_t> first = {0};
  for (const ModelBlock& block : parts.blocks) first.push_back(first.back() + block.listed_count());
  if (rewards.size() != first.back()) {
    return Invalid("all_rewards has {} entries, but the model has {} choices{}", rewards.size(),
                   first.back(), parts.unavailable_count > 0 ? ", unavailable ones included" : "");
  }
  BELLMAN_RETURN_IF_ERROR(allowance.Take(sizeof(double) * parts.mdp.choice_count()));
  const auto of_block = [&](size_t number) {
    return rewards.subspan(first[number], first[number + 1] - first[number]);
  };
  std::vector<uint8_t> done(parts.blocks.size());
  ParallelFor(parts.blocks.size(), [&](size_t number) {
    ModelBlock& block = parts.blocks[number];
    auto available = AvailableRewards(block, of_block(number), Penalty(parts.criterion));
    if (!available) return;
    block.numbers.rewards = std::make_shared<const BlockRewards>(*std::move(available));
    block.outcome_rewards = nullptr;
    done[number] = 1;
  });
  BlockEditor editor(parts, faults, allowance);
  for (uint32_t number = 0; number < done.size(); ++number) {
    if (done[number] == 0) BELLMAN_RETURN_IF_ERROR(editor.Rewrite(number, {}, of_block(number)));
  }
  editor.Finish();
  return absl::OkStatus();
}

absl::Status ChangeChoices(const ChoiceEdits& edits, ModelParts& parts, Faults& faults,
                           Allowance& allowance) {
  BlockEditor editor(parts, faults, allowance);
  for (auto edit = edits.begin(); edit != edits.end();) {
    const uint32_t number = BlockOf(edit->first.first);
    BELLMAN_RETURN_IF_ERROR(editor.Rewrite(number, edits, {}));
    edit = edits.lower_bound({(number + 1) * kBlockStates, 0});
  }
  editor.Finish();
  return absl::OkStatus();
}

void KeepUnchanged(const ModelBlock& old, ModelBlock& block) {
  auto& [moves, rewards] = block.numbers;
  if (moves != old.numbers.moves && SameMoves(*moves, *old.numbers.moves))
    moves = old.numbers.moves;
  if (rewards != old.numbers.rewards && rewards->reward == old.numbers.rewards->reward) {
    rewards = old.numbers.rewards;
  }
}

}  // namespace bellman
