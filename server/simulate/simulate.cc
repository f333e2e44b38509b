#include "server/simulate/simulate.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "server/base/cancellation.h"
#include "server/base/parallel.h"
#include "server/base/status.h"
#include "server/model/job_memory.h"
#include "server/simulate/episodes.h"
#include "server/simulate/statistics.h"

namespace bellman {
namespace {

constexpr uint32_t kDefaultBins = 40;
constexpr size_t kEndingsListed = 100;
// Episodes are played in waves, between which progress is reported. No result depends on the sizes.
constexpr uint64_t kFirstWave = 1024;
constexpr uint64_t kLargestWave = 1 << 17;
constexpr double kWaveSeconds = 0.1;

// What the episodes so far came to.
struct Totals {
  Buffer<double> returns;
  absl::flat_hash_map<StateId, uint64_t> endings;
  __uint128_t moves = 0;
  uint64_t fewest_moves = UINT64_MAX;
  uint64_t most_moves = 0;
  uint64_t cut = 0;
  uint64_t idle = 0;

  // Stops at the first unfinished episode: those after it that did finish are the shorter ones.
  bool Add(std::span<const Episode> episodes) {
    for (const Episode& episode : episodes) {
      if (episode.fate == Episode::Fate::kUnfinished) return false;
      returns.push_back(episode.value);
      if (episode.fate == Episode::Fate::kEnded) ++endings[episode.last_state];
      if (episode.fate == Episode::Fate::kCut) ++cut;
      if (episode.fate == Episode::Fate::kIdle) ++idle;
      moves += episode.moves;
      fewest_moves = std::min(fewest_moves, episode.moves);
      most_moves = std::max(most_moves, episode.moves);
    }
    return true;
  }
};

Totals PlayAll(const EpisodeRules& rules, const PolicyView& policy, const MoveTable& table,
               uint64_t count, const Control& control) {
  const uint64_t threads = ThreadCount();
  Totals totals;
  totals.returns.reserve(count);
  Buffer<Episode> wave;
  for (uint64_t size = std::min(kFirstWave * threads, kLargestWave);;) {
    const uint64_t first = totals.returns.size();
    const double start = control.Seconds();
    wave.resize(std::min(size, count - first));
    const uint64_t piece = std::min((wave.size() + threads - 1) / threads, 4 * kFirstWave);
    ParallelRanges(wave.size(), piece, [&](size_t begin, size_t end) {
      PlayEpisodes(rules, policy, table, first + begin, {&wave[begin], end - begin}, control);
    });
    if (!totals.Add(wave) || totals.returns.size() == count) return totals;
    const uint64_t done = totals.returns.size();
    const double now = control.Seconds();
    if (now - start < kWaveSeconds) size = std::min(4 * size, kLargestWave);
    if (now < kWaveSeconds) continue;
    control.Report({.iteration = done,
                    .seconds = now,
                    .fraction = static_cast<double>(done) / static_cast<double>(count)});
  }
}

std::vector<Simulation::Ending> LargestEndings(const Totals& totals) {
  std::vector<Simulation::Ending> endings;
  for (const auto& [state, count] : totals.endings) {
    endings.push_back(
        {state, static_cast<double>(count) / static_cast<double>(totals.returns.size())});
  }
  std::vector<Simulation::Ending> largest(std::min(endings.size(), kEndingsListed));
  const auto rank = [](const auto& ending) { return std::pair(-ending.share, ending.state); };
  std::ranges::partial_sort_copy(endings, largest, {}, rank, rank);
  return largest;
}

// Whether all that the episodes that were cut could still have earned is lost in the noise.
bool CutsAreHarmless(const EpisodeRules& rules, const MoveTable& table, uint64_t cut,
                     const Simulation& result) {
  const Criterion& criterion = rules.criterion();
  if (cut == 0) return true;
  if (*criterion.discount == 1 || criterion.horizon) return false;
  // A dead end is lost however late it comes.
  const auto dead = [&](StateId next) { return rules.model().IsDeadEnd(next); };
  const auto may_die = [&](const Slot& slot) { return std::ranges::any_of(slot.result, dead); };
  if (!rules.model().dead_ends().empty() && std::isfinite(result.mean) &&
      std::ranges::any_of(table.slots, may_die)) {
    return false;
  }
  double most = 0;
  for (const auto* nodes : {&table.states, &table.options}) {
    for (const MoveTable::Node& node : *nodes) {
      if (std::isinf(node.reward)) continue;
      most = std::max(most, std::abs(node.reward) / (node.size == 0 ? 1 : 1 - *criterion.discount));
    }
  }
  for (const auto& [first, second] : table.paid) {
    most = std::max(most, std::max(std::abs(first), std::abs(second)) / (1 - *criterion.discount));
  }
  const double missed = most *
                        std::pow(*criterion.discount, static_cast<double>(result.max_steps)) *
                        static_cast<double>(cut) / static_cast<double>(result.episodes);
  const double noise = std::isinf(result.standard_error) ? 0 : result.standard_error;
  return missed <=
         std::max(noise / 10, 1e-6 * std::max(std::abs(result.mean), std::min(most, 1.0)));
}

}  // namespace

absl::StatusOr<Simulation> Simulate(const Model& model, const Criterion& criterion,
                                    const PolicyView& policy, const SimulateOptions& options,
                                    Control& control) {
  constexpr uint64_t kBytesForState = 64;  // that episodes start or end in
  const CancellationScope scope(&control);
  BELLMAN_ASSIGN_OR_RETURN(const EpisodeRules rules,
                           EpisodeRules::Create(model, criterion, options));
  const uint64_t endings = std::min<uint64_t>(options.episodes, model.mdp().state_count());
  const uint64_t bytes = sizeof(double) * options.episodes +
                         kBytesForState * (endings + model.start().size()) +
                         2 * sizeof(Episode) * std::min(options.episodes, kLargestWave);
  BELLMAN_RETURN_IF_ERROR(ReserveFor("the simulation", bytes, control));
  BELLMAN_ASSIGN_OR_RETURN(const MoveTable table, MakeMoveTable(rules, policy, control));
  Totals totals = PlayAll(rules, policy, table, options.episodes, control);
  if (totals.returns.empty()) {
    return absl::DeadlineExceededError(
        "the time limit came before the first episode was over: allow more time, or fewer steps");
  }

  Simulation result;
  result.episodes = totals.returns.size();
  result.truncated = totals.cut + totals.idle;
  result.endings = LargestEndings(totals);
  result.mean_length = static_cast<double>(totals.moves) / static_cast<double>(result.episodes);
  result.min_length = totals.fewest_moves;
  result.max_length = totals.most_moves;
  result.seed = options.seed;
  result.max_steps = rules.max_steps();
  DescribeReturns(totals.returns, options.bins == 0 ? kDefaultBins : options.bins,
                  rules.payoffs().worst(), result);
  result.mean_estimates_value = CutsAreHarmless(rules, table, totals.cut, result);
  result.seconds = control.Seconds();
  return result;
}

}  // namespace bellman
