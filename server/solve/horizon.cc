#include "server/solve/horizon.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

namespace bellman {
namespace {

// Records, as the stages go by from last to first, where each state's choice changes.
class ChangeLog {
 public:
  // `later` is the policy of `stage`, and `earlier` that of the stage before.
  void Note(uint32_t stage, ChoiceVector& later, const ChoiceVector& earlier) {
    for (StateId state = 0; state < later.size(); ++state) {
      if (later[state] == earlier[state]) continue;
      if (later[state] != kNoChoice) entries_.push_back({state, {stage, later[state]}});
      later[state] = earlier[state];
    }
  }

  uint64_t size() const { return entries_.size(); }

  StageChanges ByState(StateId states) const {
    StageChanges result;
    if (entries_.empty()) return result;
    result.begin.assign(size_t{states} + 1, 0);
    for (const Entry& entry : entries_) ++result.begin[entry.state];
    std::inclusive_scan(result.begin.begin(), result.begin.end(), result.begin.begin());
    result.changes.resize(entries_.size());
    for (const Entry& entry : entries_) result.changes[--result.begin[entry.state]] = entry.change;
    return result;
  }

 private:
  struct Entry {
    StateId state;
    StageChanges::Change change;
  };
  std::vector<Entry> entries_;
};

// A backup's change, leaving out the states that are doomed both before and after.
Change FiniteChange(const Values& before, const Values& after, uint64_t switched) {
  Change change{0, 0, 0, switched};
  for (size_t state = 0; state < before.size(); ++state) {
    if (std::isfinite(before[state]))
      change.magnitude = std::max(change.magnitude, std::abs(before[state]));
    if (std::isfinite(after[state]))
      change.magnitude = std::max(change.magnitude, std::abs(after[state]));
    if (after[state] != before[state])
      change.highest = std::max(change.highest, std::abs(after[state] - before[state]));
  }
  return change;
}

// 1 + discount + ... over `moves` terms, rounded up.
double GeometricSum(double discount, double moves) {
  return (discount == 1 ? moves : std::min(moves, 1 / (1 - discount))) * (1 + 1e-9);
}

}  // namespace

StagedAnswer SolveHorizon(const Problem& problem, uint32_t horizon, Values final_values, Run& run) {
  constexpr uint64_t kBytesPerChange = 32;
  run.Uses("backward induction");
  Backup backup(problem);
  Values values = std::move(final_values);
  Values later_values = values;
  ChoiceVector choice(problem.mdp.state_count(), kNoChoice);
  ChoiceVector later_choice = choice;
  ChangeLog log;
  uint64_t reserved = uint64_t{1} << 16;
  Change change{0, 0};
  double error = 0;
  double rounding = 0;
  const double tie = BackupRounding(problem, 1) / 2;
  uint32_t stage = horizon;
  while (stage > 0) {
    change = backup(values, later_values, {.choice = &choice, .relative_slack = tie});
    if (!std::isfinite(change.magnitude))
      change = FiniteChange(values, later_values, change.switched);
    std::swap(values, later_values);
    if (change.switched > 0) log.Note(stage, later_choice, choice);
    if (log.size() > reserved) {
      if (!run.control().TryReserve(kBytesPerChange * log.size())) throw std::bad_alloc();
      reserved += log.size();
    }
    rounding = std::max(rounding, BackupRounding(problem, change.magnitude));
    error = ((problem.discount * error) + rounding) * (1 + (4 * kUnitRoundoff));
    --stage;
    run.Step({.largest_change = change.largest(),
              .changed_actions = change.switched,
              .fraction = 1 - (static_cast<double>(stage) / horizon)});
    if (change.largest() == 0 || run.stopped()) break;
  }
  // Each stage that is left would move the values by no more than the last did, give or take its
  // rounding. If the last moved nothing, the rest would repeat it exactly.
  const double left = GeometricSum(problem.discount, stage);
  if (change.largest() == 0) {
    error += left * rounding;
  } else if (stage > 0) {
    error += left * (change.largest() + (2 * error));
  }
  const double loss = stage == 0 || change.largest() == 0 ? 3 * error : kInfinity;
  return {{std::move(values), std::move(choice), {error, loss}},
          std::move(later_values),
          log.ByState(problem.mdp.state_count())};
}

}  // namespace bellman
