#include "server/graph/quotient.h"

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <optional>
#include <utility>

#include "server/graph/for_each_choice.h"
#include "server/model/mdp_writer.h"

namespace bellman {
namespace {

// Lists the choices that leave one component. A free choice that either stays or leads to one other
// place can be tried until it works, so of all those to the same place only the likeliest is kept.
// A large component has far more choices on its border than it has neighbours.
class ExitList {
 public:
  ExitList(const EndComponents& loops, bool keep_rewards, Quotient& quotient)
      : loops_(loops), keep_rewards_(keep_rewards), quotient_(quotient) {}

  void Add(const Move& move, bool in_use) {
    const Quotient::Origin origin{move.state, static_cast<int32_t>(move.choice)};
    if (const std::optional<Exit> exit = in_use ? std::nullopt : OnlyExit(move)) {
      auto [kept, first] =
          kept_.try_emplace(exit->place, Kept{quotient_.origin.size(), exit->chance});
      if (!first) {
        if (exit->chance > kept->second.chance) {
          kept->second.chance = exit->chance;
          quotient_.origin[kept->second.index] = origin;
        }
        return;
      }
    }
    quotient_.origin.push_back(origin);
  }

 private:
  struct Exit {
    StateId place;
    double chance;
  };
  struct Kept {
    size_t index;
    double chance;
  };

  std::optional<Exit> OnlyExit(const Move& move) const {
    if (keep_rewards_ && move.reward != 0) return std::nullopt;
    std::optional<Exit> exit;
    for (uint32_t i = 0; i < move.row.size; ++i) {
      if (loops_.sets.of[move.row.next[i]] == loops_.sets.of[move.state]) continue;
      const StateId place = quotient_.image[move.row.next[i]];
      if (exit && exit->place != place) return std::nullopt;
      exit = {place, move.row.probability[i] + (exit ? exit->chance : 0)};
    }
    return exit;
  }

  const EndComponents& loops_;
  bool keep_rewards_;
  Quotient& quotient_;
  absl::flat_hash_map<StateId, Kept> kept_;  // by place
};

// Fills in the image, and returns the first state that has each.
std::vector<StateId> NumberImages(const Mdp& mdp, const Components& sets, bool keep_rewards,
                                  std::vector<StateId>& image) {
  std::vector<StateId> firsts;
  std::vector<StateId> ended = {mdp.end()};
  image.resize(size_t{mdp.end()} + 1);
  for (StateId state = 0; state < mdp.state_count(); ++state) {
    const StateId first = sets.of[state] == Components::kNone ? state : sets[sets.of[state]][0];
    if (first != state) continue;
    if (mdp.terminal(state) && (!keep_rewards || mdp.terminal_value(state) == 0)) {
      ended.push_back(state);
    } else {
      image[state] = static_cast<StateId>(firsts.size());
      firsts.push_back(state);
    }
  }
  for (uint32_t set = 0; set < sets.size(); ++set) {
    for (const StateId state : sets[set].subspan(1)) image[state] = image[sets[set][0]];
  }
  for (const StateId state : ended) image[state] = static_cast<StateId>(firsts.size());
  return firsts;
}

}  // namespace

Quotient Collapse(const Mdp& mdp, const EndComponents& loops, std::span<const double> stop_rewards,
                  bool keep_rewards, const ChoiceVector& in_use) {
  Quotient quotient;
  const std::vector<StateId> firsts = NumberImages(mdp, loops.sets, keep_rewards, quotient.image);
  std::vector<size_t> origin_begin = {0};
  auto terminal_values = std::make_shared<std::vector<double>>();
  for (const StateId state : firsts) {
    if (const uint32_t loop = loops.sets.of[state]; loop == Components::kNone) {
      ForEachChoice(mdp, state, [&](const Move& move) {
        quotient.origin.push_back({state, static_cast<int32_t>(move.choice)});
      });
    } else {
      if (!stop_rewards.empty()) quotient.origin.push_back({state, kNoChoice});
      ExitList exits(loops, keep_rewards, quotient);
      for (const StateId member : loops.sets[loop]) {
        ForEachChoice(mdp, member, [&](const Move& move) {
          if (loops.inside[move.number] != 0) return;
          exits.Add(move, !in_use.empty() && std::cmp_equal(in_use[member], move.choice));
        });
      }
    }
    origin_begin.push_back(quotient.origin.size());
    terminal_values->push_back(mdp.terminal_value(state));
  }
  const StateId end = quotient.image.back();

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
