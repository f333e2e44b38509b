#include "server/simulate/episode_rules.h"

#include <algorithm>

#include "server/base/status.h"
#include "server/model/faults.h"
#include "server/model/quote.h"

namespace bellman {
namespace {

uint64_t StepCap(const Criterion& criterion, std::optional<uint64_t> asked) {
  constexpr double kDefaultCap = 100'000;
  constexpr double kNegligibleWeight = 1e-9;
  if (criterion.horizon) return std::min<uint64_t>(*criterion.horizon, asked.value_or(UINT64_MAX));
  if (asked) return *asked;
  const double discount = *criterion.discount;
  const double enough =
      discount < 1 ? std::ceil(std::log(kNegligibleWeight) / std::log(discount)) : kDefaultCap;
  return static_cast<uint64_t>(std::clamp(enough, 1.0, kDefaultCap));
}

}  // namespace

absl::StatusOr<EpisodeRules> EpisodeRules::Create(const Model& model, const Criterion& criterion,
                                                  const SimulateOptions& options) {
  if (options.episodes == 0) return Invalid("episodes is 0, but must be at least 1");
  if (options.max_steps == 0) return Invalid("max_steps is 0, but must be at least 1");
  BELLMAN_RETURN_IF_ERROR(CheckLimit(options.episodes, kMaxEpisodes, "episodes"));
  BELLMAN_RETURN_IF_ERROR(
      CheckLimit(options.max_steps.value_or(0), kMaxEpisodeSteps, "steps in an episode"));
  BELLMAN_RETURN_IF_ERROR(CheckLimit(options.bins, kMaxBins, "bins"));
  if (!options.start && model.start().empty()) {
    return Invalid("the model has no start distribution: name the state to start in");
  }
  if (options.start && model.IsWall(*options.start)) {
    return Invalid("the start {} is a wall", Quote(model.StateName(*options.start)));
  }
  return EpisodeRules(model, criterion, options);
}

EpisodeRules::EpisodeRules(const Model& model, const Criterion& criterion,
                           const SimulateOptions& options)
    : model_(&model),
      criterion_(&criterion),
      payoffs_(model, criterion),
      seed_(options.seed),
      max_steps_(StepCap(criterion, options.max_steps)),
      start_(options.start) {
  if (!start_ && model.start().size() == 1) start_ = model.start().front().state;
  if (start_) return;
  start_slots_.resize(model.start().size());
  AliasMaker().MakeForShares(model.start(), start_slots_.data());
}

double EpisodeRules::CappedReturn(const Tally& tally, StateId state) const {
  if (truncates() || criterion_->final_values.empty()) return RunningReturn(tally);
  return StoppedReturn(tally, criterion_->final_values[state]);
}

}  // namespace bellman
