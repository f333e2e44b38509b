// Replay makes the same draws as Simulate, but reads the model itself, and only where it goes.

#include <absl/container/flat_hash_map.h>

#include <utility>

#include "server/base/status.h"
#include "server/simulate/episode_rules.h"
#include "server/simulate/simulate.h"

namespace bellman {

class Replay::Player {
 public:
  Player(EpisodeRules rules, const PolicyView& policy, uint64_t episodes)
      : rules_(std::move(rules)), policy_(policy), episodes_(episodes), state_(rules_.Start(0)) {}

  std::optional<Trajectory> Next(size_t max_moves) {
    if (episode_ == episodes_) return std::nullopt;
    Trajectory piece;
    piece.episode = episode_;
    piece.start_state = state_;
    std::optional<double> worth = rules_.payoffs().Stop(state_);
    while (!worth && tally_.moves < rules_.max_steps()) {
      if (piece.states.size() == max_moves) return piece;
      worth = Move(piece);
    }
    piece.truncated = !worth && rules_.truncates();
    if (!piece.states.empty()) {
      piece.running_returns.back() =
          worth ? rules_.StoppedReturn(tally_, *worth) : rules_.CappedReturn(tally_, state_);
    }
    tally_ = {};
    state_ = rules_.Start(++episode_);
    return piece;
  }

 private:
  // What is left to earn, if the episode is over after this move.
  std::optional<double> Move(Trajectory& piece) {
    const Model& model = rules_.model();
    const MoveBits bits = RandomMove(rules_.seed(), episode_, tally_.moves);
    const uint32_t choice = Choose(bits.action);
    const Choices choices = model.mdp().choices(state_);
    const Row row = choices.row(choice);
    const uint32_t entry = DrawFrom(row.probability, row.size, bits.outcome, [&](Slot* slots) {
      maker_.Make({row.probability, row.size}, slots);
    });
    const std::span<const double> paid = model.OutcomeRewards(state_, choice);
    double reward = paid.empty() ? choices.reward(choice) : paid[entry];
    if (!rules_.payoffs().counts_rewards()) reward = 0;
    tally_.Move(reward, *rules_.criterion().discount);
    piece.actions.push_back(model.Action(state_, choice));
    state_ = model.Arrival(state_, choice, entry);
    piece.states.push_back(state_);
    piece.rewards.push_back(reward);
    piece.running_returns.push_back(rules_.RunningReturn(tally_));
    if (row.next[entry] == model.mdp().end()) return rules_.payoffs().End(state_);
    return rules_.payoffs().Stop(state_);
  }

  uint32_t Choose(uint64_t bits) {
    if (const auto shares = policy_.SharesOf(state_); shares.size() > 1) {
      const auto make = [&](Slot* slots) { maker_.MakeForShares(shares, slots); };
      return shares[DrawFrom(shares.data(), shares.size(), bits, make)].choice;
    }
    const int32_t first = policy_.choice[state_];
    if (policy_.later_stages == nullptr) return first;
    const auto stage = static_cast<uint32_t>(std::min<uint64_t>(tally_.moves, UINT32_MAX));
    return policy_.later_stages->ChoiceAt(state_, stage, first);
  }

  // Keeps the tables of the distributions last used, by their address.
  template <typename Make>
  uint32_t DrawFrom(const void* distribution, size_t size, uint64_t bits, const Make& make) {
    constexpr size_t kMostKept = 1 << 21;
    constexpr size_t kOverhead = 8;  // of a table, in slots
    if (!tables_.contains(distribution)) {
      if (kept_ > kMostKept) {
        tables_.clear();
        kept_ = 0;
      }
      kept_ += size + kOverhead;
      make(tables_.try_emplace(distribution, size).first->second.data());
    }
    return Draw(tables_[distribution], bits);
  }

  EpisodeRules rules_;
  PolicyView policy_;
  uint64_t episodes_;
  uint64_t episode_ = 0;
  StateId state_;
  Tally tally_;
  AliasMaker maker_;
  absl::flat_hash_map<const void*, std::vector<Slot>> tables_;
  size_t kept_ = 0;
};

absl::StatusOr<Replay> Replay::Start(const Model& model, const Criterion& criterion,
                                     const PolicyView& policy, const SimulateOptions& options,
                                     uint64_t episodes) {
  BELLMAN_ASSIGN_OR_RETURN(EpisodeRules rules, EpisodeRules::Create(model, criterion, options));
  return Replay(std::make_unique<Player>(std::move(rules), policy, episodes));
}

Replay::Replay(std::unique_ptr<Player> player) : player_(std::move(player)) {}
Replay::Replay(Replay&&) noexcept = default;
Replay& Replay::operator=(Replay&&) noexcept = default;
Replay::~Replay() = default;

std::optional<Trajectory> Replay::Next(size_t max_moves) { return player_->Next(max_moves); }

}  // namespace bellman
