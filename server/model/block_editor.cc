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

namespace bellman {
namespace {

using EditRange = std::ranges::subrange<ChoiceEdits::const_iterator>;

EditRange EditsOfStates(const ChoiceEdits& edits, StateId first, StateId last) {
  return {edits.lower_bound({first, 0}), edits.lower_bound({last, 0})};
}

bool SharesRows(const ModelBlock& block) {
  return !block.numbers.moves->shared_row.empty() || (block.parked && SharesRows(*block.parked));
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
        parked_(rules_, ignored_) {}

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
      parked_.EndState(false);
    }
    ModelBlock& block = parts_.blocks[number] = live_.Close();
    if (ModelBlock parked = parked_.Close(); parked.available_count() > 0) {
      block.parked = std::make_shared<const ModelBlock>(std::move(parked));
    }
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
    const uint64_t parked = old.parked ? old.parked->numbers.moves->rows.entry_count() : 0;
    BELLMAN_RETURN_IF_ERROR(
        CheckLimit(added + std::max<uint64_t>(entries + parked, old.listed_count()), kMaxBlockSize,
                   "outcomes in 1024 consecutive states"));
    if (SharesRows(old) && added > 0) {
      if (!grown_) {
        BELLMAN_RETURN_IF_ERROR(allowance_.Take(4 * parts_.shared_rows->MemoryBytes()));
        grown_.emplace(rules_.state_count, parts_.shared_rows.get());
      }
      BELLMAN_RETURN_IF_ERROR(CheckLimit(grown_->rows().entry_count() + added,
                                         uint64_t{2} * kMaxBlockSize, "distinct outcomes"));
      BELLMAN_RETURN_IF_ERROR(allowance_.Take(kBytesForEach * added));
    }
    BELLMAN_RETURN_IF_ERROR(
        allowance_.Expect(3 * old.MemoryBytes() + kBytesForEach * (added + old.listed_count())));
    RowTable* const shared = !SharesRows(old) ? nullptr : added > 0 ? &*grown_ : &no_new_rows_;
    live_.Open(first, shared);
    live_.Expect(old.available_count(), entries + static_cast<uint32_t>(added));
    parked_.Open(first, shared);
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
    if (live_.Add(choice)) {
      parked_.AddUnavailable(action);
      return;
    }
    choice.reward = 0;
    choice.outcomes.reward = nullptr;
    parked_.Add(choice);
  }

  void WriteStored(const ModelBlock& old, uint32_t position, std::optional<double> reward) {
    const StateId state = live_.state();
    const ModelBlock* from = &old;
    ListedChoices listed(old, InBlock(state));
    const Place place{.state = state, .action = listed.action(position)};
    std::optional<uint32_t> choice = listed.ChoiceAt(position);
    bool available = reward ? *reward != rules_.penalty : choice.has_value();
    if (!choice && old.parked) {
      from = old.parked.get();
      listed = ListedChoices(*from, InBlock(state));
      choice = listed.ChoiceAt(position);
    }
    if (available && reward && !(std::abs(*reward) <= kMaxMagnitude)) {
      available = CheckReward(place, *reward, rules_.penalty, faults_);
    } else if (available && !choice) {
      faults_.Add(place,
                  "the choice was unavailable from the start, so it has no outcomes: set it");
    }
    BlockWriter& keeper = available ? live_ : parked_;
    (available ? parked_ : live_).AddUnavailable(*place.action);
    if (choice) {
      keeper.AddStored(*place.action, *from, parts_.shared_rows.get(),
                       listed.first_choice() + *choice, available ? reward : 0);
    } else {
      keeper.AddUnavailable(*place.action);
    }
  }

  ModelParts& parts_;
  Faults& faults_;
  Faults ignored_;  // an unavailable choice may say anything
  Allowance& allowance_;
  ChoiceRules rules_;
  BlockWriter live_;
  BlockWriter parked_;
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
