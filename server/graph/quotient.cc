#include "server/graph/quotient.h"

#include <memory>

#include "server/graph/for_each_choice.h"
#include "server/model/mdp_writer.h"

namespace bellman {

Quotient Collapse(const Mdp& mdp, const EndComponents& loops, std::span<const double> stop_rewards,
                  bool keep_rewards) {
  Quotient quotient;
  quotient.image.resize(size_t{mdp.end()} + 1);
  std::vector<size_t> origin_begin = {0};
  auto terminal_values = std::make_shared<std::vector<double>>();
  for (StateId state = 0; state < mdp.state_count(); ++state) {
    const uint32_t loop = loops.sets.of[state];
    const bool alone = loop == Components::kNone;
    const std::span<const StateId> members = alone ? std::span(&state, 1) : loops.sets[loop];
    if (members[0] != state) continue;
    if (!alone && !stop_rewards.empty()) quotient.origin.push_back({state, kNoChoice});
    for (const StateId member : members) {
      quotient.image[member] = static_cast<StateId>(terminal_values->size());
      ForEachChoice(mdp, member, [&](const Move& move) {
        if (loops.inside[move.number] != 0) return;
        quotient.origin.push_back({member, static_cast<int32_t>(move.choice)});
      });
    }
    origin_begin.push_back(quotient.origin.size());
    terminal_values->push_back(mdp.terminal_value(state));
  }
  const auto end = static_cast<StateId>(terminal_values->size());
  quotient.image[mdp.end()] = end;

  const auto write = [&](StateId image, ChoiceWriter& writer) {
    for (size_t i = origin_begin[image]; i < origin_begin[image + 1]; ++i) {
      const auto [state, choice] = quotient.origin[i];
      if (choice == kNoChoice) {
        writer.Add(end, 1);
        writer.EndChoice(stop_rewards[loops.sets.of[state]]);
        continue;
      }
      const Choices choices = mdp.choices(state);
      const Row row = choices.row(choice);
      for (uint32_t j = 0; j < row.size; ++j) {
        writer.Add(quotient.image[row.next[j]], row.probability[j]);
      }
      writer.EndChoice(keep_rewards ? choices.reward(choice) : 0.0);
    }
  };
  quotient.mdp =
      WriteMdp(end, write, keep_rewards && mdp.terminal_values() ? terminal_values : nullptr);
  return quotient;
}

}  // namespace bellman
