#include "server/model/mdp_writer.h"

#include <algorithm>
#include <utility>

#include "server/base/cancellation.h"
#include "server/base/parallel.h"

namespace bellman {

Mdp WriteMdp(StateId state_count, absl::FunctionRef<void(StateId, ChoiceWriter&)> write,
             TerminalValues terminal_values) {
  std::vector<Block> blocks(BlockCount(state_count));
  ParallelRanges(state_count, kBlockStates, [&](size_t first, size_t last) {
    ChoiceWriter writer;
    for (size_t state = first; state < last; ++state) {
      PollCancellation();
      write(static_cast<StateId>(state), writer);
      writer.moves_.choice_begin.push_back(writer.moves_.rows.size());
    }
    writer.moves_.rows.Seal();
    blocks[first / kBlockStates] = {std::make_shared<BlockMoves>(std::move(writer.moves_)),
                                    std::make_shared<BlockRewards>(std::move(writer.rewards_))};
  });
  return {std::move(blocks), nullptr, std::move(terminal_values)};
}

Mdp WithRewards(const Mdp& mdp, absl::FunctionRef<void(StateId, double*)> write,
                TerminalValues terminal_values) {
  std::vector<Block> blocks = mdp.blocks();
  ParallelFor(blocks.size(), [&](size_t block) {
    const BlockMoves& moves = *blocks[block].moves;
    Buffer<double> rewards(moves.choice_count());
    for (uint32_t i = 0; i < moves.state_count(); ++i) {
      if (moves.choice_begin[i] == moves.choice_begin[i + 1]) continue;
      write(static_cast<StateId>((block * kBlockStates) + i), &rewards[moves.choice_begin[i]]);
    }
    blocks[block].rewards = std::make_shared<BlockRewards>(std::move(rewards));
  });
  return {std::move(blocks), mdp.shared_rows(), std::move(terminal_values)};
}

}  // namespace bellman
