#include "server/solve/run.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <new>
#include <utility>

namespace bellman {
namespace {

constexpr uint64_t kEveryStepUntil = 1000;

}  // namespace

Run Run::Aside() const {
  Run aside(control_, std::nullopt, mixed_);
  aside.granted_ = granted_;
  aside.aside_ = true;
  return aside;
}

std::optional<StopReason> Run::limit() const {
  control_.Poll();
  if (max_iterations_ && iterations_ >= *max_iterations_) return StopReason::kIterationLimit;
  if (control_.OutOfTime()) return StopReason::kTimeLimit;
  return std::nullopt;
}

void Run::RequireMemory(const Mdp& mdp, int copies) const {
  uint64_t entries = 0;
  for (const Block& block : mdp.blocks()) {
    entries += block.moves->rows.entry_count();
    for (const uint32_t row : block.moves->shared_row) entries += (*mdp.shared_rows())[row].size;
  }
  const uint64_t states = mdp.state_count();
  const uint64_t graph = (4 * entries) + (8 * mdp.choice_count()) + (56 * states);
  const uint64_t copy = (14 * entries) + (32 * mdp.choice_count()) + (96 * states);
  if (!TryMemory(Use::kGraph, graph + (copies * copy))) throw std::bad_alloc();
}

bool Run::TryMemory(Use use, uint64_t bytes) const {
  return control_.TryReserveUpTo(bytes, granted(use));
}

void Run::Step(Progress progress) {
  if (aside_) return;
  progress.iteration = ++iterations_;
  progress.error_bound = std::min(progress.error_bound, error_bound_);
  last_ = progress;
  if (iterations_ < next_report_) return;
  next_report_ = iterations_ + (iterations_ < kEveryStepUntil ? 1 : iterations_ / 50);
  progress.seconds = control_.Seconds();
  history_.push_back(progress);
  control_.Report(progress);
}

void Run::Step(const Iterate& iterate, const Change& change) {
  if (&iterate == watched_) {
    const Problem& problem = iterate.problem();
    Proved(problem.discount < 1 ? ProveDiscounted(problem, change, 0).bounds.error
                                : ProveUnderCeiling(problem, ceiling_, change, 0).error);
  }
  Step({.largest_change = change.largest(), .changed_actions = change.switched});
}

void Run::Uses(std::string_view method) {
  if (std::ranges::find(methods_, method) == methods_.end()) methods_.emplace_back(method);
}

void Run::Describe(Solution& solution) {
  solution.iterations = iterations_;
  solution.method = methods_.empty() ? "graph analysis" : absl::StrJoin(methods_, ", then ");
  solution.seconds = control_.Seconds();
  if (!history_.empty() && history_.back().iteration != iterations_) {
    last_.seconds = solution.seconds;
    history_.push_back(last_);
  }
  solution.history = std::move(history_);
}

}  // namespace bellman
