#include "server/simulate/episodes.h"

#include <algorithm>
#include <array>

namespace bellman {
namespace {

using Node = MoveTable::Node;

// One episode in play.
struct Lane {
  Tally tally;
  uint64_t episode;
  StateId state;  // as a slot gives it
  Dart dart;      // its slot counts from the table's first
  double reward;
};

class Player {
 public:
  Player(const EpisodeRules& rules, const PolicyView& policy, const MoveTable& table,
         uint64_t first, std::span<Episode> episodes)
      : rules_(rules),
        policy_(policy),
        table_(table),
        state_count_(rules.model().mdp().state_count()),
        first_(first),
        next_(first),
        episodes_(episodes) {}

  void Play(const Control& control) {
    constexpr uint32_t kRoundsBetweenPolls = 2048;
    while (busy_ < lanes_.size() && Begin(lanes_[busy_])) ++busy_;
    while (busy_ > 0 && !control.OutOfTime()) {
      control.Poll();
      for (uint32_t round = 0; round < kRoundsBetweenPolls && busy_ > 0; ++round) {
        Aim();
        Land();
      }
    }
  }

 private:
  bool Begin(Lane& lane) {
    if (next_ == first_ + episodes_.size()) return false;
    lane.tally = {};
    lane.episode = next_++;
    lane.state = rules_.Start(lane.episode);
    return true;
  }

  // Picks each lane's slot, and starts to fetch it. A lane that is over takes the next episode.
  void Aim() {
    const uint64_t seed = rules_.seed();
    const uint64_t max_steps = rules_.max_steps();
    const Node* const states = table_.states.data();
    for (Lane* lane = lanes_.data(); lane < lanes_.data() + busy_;) {
      if (lane->state >= state_count_ || states[lane->state].size == 0 ||
          lane->tally.moves == max_steps) [[unlikely]] {
        episodes_[lane->episode - first_] = Outcome(*lane);
        if (!Begin(*lane)) *lane = lanes_[--busy_];
        continue;
      }
      const MoveBits bits = RandomMove(seed, lane->episode, lane->tally.moves);
      const Node* node = &states[lane->state];
      if (node->size >= MoveTable::kSeveral) node = &Option(*node, *lane, bits.action);
      lane->dart = Dart(bits.outcome, node->size);
      lane->dart.slot += node->first;
      lane->reward = node->reward;
      __builtin_prefetch(&table_.slots[lane->dart.slot]);
      if (!table_.paid.empty()) __builtin_prefetch(&table_.paid[lane->dart.slot]);
      ++lane;
    }
  }

  // Moves each lane, and starts to fetch its next node.
  void Land() {
    const double discount = *rules_.criterion().discount;
    for (Lane& lane : std::span(lanes_.data(), busy_)) {
      const Slot& slot = table_.slots[lane.dart.slot];
      const size_t side = lane.dart.SideOf(slot);
      lane.state = slot.result[side];
      __builtin_prefetch(table_.states.data() + std::min(lane.state, state_count_));
      if (!table_.paid.empty()) lane.reward += table_.paid[lane.dart.slot][side];
      lane.tally.Move(lane.reward, discount);
    }
  }

  const Node& Option(const Node& node, const Lane& lane, uint64_t bits) const {
    if (const uint32_t shares = node.size - MoveTable::kSeveral; shares > 0) {
      return table_.options[Draw({&table_.slots[node.first], shares}, bits)];
    }
    const auto changes = policy_.ChangesOf(lane.state);
    const auto later =
        std::ranges::upper_bound(changes, lane.tally.moves, {}, &StageChanges::Change::stage);
    return table_.options[node.first + (later - changes.begin())];
  }

  Episode Outcome(const Lane& lane) const {
    using enum Episode::Fate;
    Tally tally = lane.tally;
    if (lane.state >= state_count_) {
      const StateId arrival = lane.state - state_count_;
      const double worth = rules_.payoffs().End(arrival);
      return {rules_.StoppedReturn(tally, worth), tally.moves, arrival, kEnded};
    }
    const Node& node = table_.states[lane.state];
    if (node.size == 0 && node.first == MoveTable::kStops) {
      return {rules_.StoppedReturn(tally, node.reward), tally.moves, lane.state, kEnded};
    }
    tally.moves = rules_.max_steps();
    const Criterion& criterion = rules_.criterion();
    const bool idle = node.size == 0 && !criterion.average && criterion.until.empty();
    const Episode::Fate capped = rules_.truncates() ? kCut : kPlayedOut;
    return {rules_.CappedReturn(tally, lane.state), tally.moves, lane.state, idle ? kIdle : capped};
  }

  const EpisodeRules& rules_;
  const PolicyView& policy_;
  const MoveTable& table_;
  const StateId state_count_;
  const uint64_t first_;
  uint64_t next_;
  std::span<Episode> episodes_;
  std::array<Lane, 64> lanes_;
  size_t busy_ = 0;
};

}  // namespace

void PlayEpisodes(const EpisodeRules& rules, const PolicyView& policy, const MoveTable& table,
                  uint64_t first, std::span<Episode> episodes, const Control& control) {
  for (Episode& episode : episodes) episode.fate = Episode::Fate::kUnfinished;
  Player(rules, policy, table, first, episodes).Play(control);
}

}  // namespace bellman
