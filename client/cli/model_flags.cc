#include "client/cli/model_flags.h"

#include <utility>

namespace bellman::cli {

void CriterionFlags::Declare(Flags& flags) {
  flags.Section("What a value means (flags override the file)");
  flags.Number({"--discount", "G", "From 0 to 1; 1 asks for the expected total"}, kZeroToOne,
               discount);
  flags.Count({"--horizon", "N", "The return over N moves"}, 1, UINT32_MAX, horizon);
  flags.Switch("--average", "The long-run gain per move", average);
  flags.Text({"--reach", "LABEL", "The chance of reaching a label; \"terminal\" is always one"},
             reach);
  flags.Text({"--until", "LABEL", "The total before reaching a label"}, until);
  flags.Switch("--minimize", "Rewards are costs: make values small", minimize);
  flags.Switch("--maximize", "Make values large, whatever the file says", maximize);
}

absl::StatusOr<v1::Criterion> CriterionFlags::Criterion() const {
  if (minimize && maximize) {
    return UsageError("give --minimize or --maximize, not both");
  }
  if ((average && (reach || until || horizon)) || (reach && until)) {
    return UsageError(
        "give only one of --average, --reach and --until, and no --horizon with --average");
  }
  v1::Criterion criterion;
  if (discount) {
    criterion.set_discount(*discount);
  }
  if (horizon) {
    criterion.set_horizon(*horizon);
  }
  // That a file holds costs says nothing on whether a chance should be small.
  if (minimize || maximize || reach) {
    criterion.set_minimize(minimize);
  }
  criterion.set_average(average);
  criterion.set_reach(reach.value_or(""));
  criterion.set_until(until.value_or(""));
  return criterion;
}

void FileFlags::Declare(Flags& flags) {
  flags.Section("Reading the file");
  flags.Choice({"--format", "NAME", "In place of the extension"}, formats::FormatNames(), format);
  flags.Switch("--normalize", "Rescale every row of probabilities to sum to 1", normalize);
  flags.Text({"--reward", "NAME", "A table's reward column, or a model checker's reward structure"},
             reward);
  flags.Text({"--start", "STATE", "Where episodes start; a grid's cell is COLUMN,ROW from 0"},
             start);
  flags.Text({"--goal", "CELL", "Grids: the goal"}, goal);
  flags.Number({"--slip", "P", "Grids: the chance of veering to one side or the other"}, kZeroToOne,
               slip);
  flags.Number({"--step-reward", "R", "Grids: paid on every move"}, {}, step_reward);
  flags.Choice({"--moves", "N", "Grids: the number of directions"}, {"4", "8"}, moves);
}

formats::ReadOptions FileFlags::Options(const v1::Criterion& criterion) const {
  return {.format = format.value_or(""),
          .criterion = criterion,
          .normalize = normalize,
          .reward = reward,
          .slip = slip,
          .step_reward = step_reward,
          .goal = goal,
          .moves = moves ? std::optional(std::stoi(*moves)) : std::nullopt,
          .start = start};
}

std::optional<std::string> FileFlags::AnyGiven() const {
  for (const auto& [given, name] : {std::pair{format.has_value(), "--format"},
                                    {normalize, "--normalize"},
                                    {reward.has_value(), "--reward"},
                                    {slip.has_value(), "--slip"},
                                    {step_reward.has_value(), "--step-reward"},
                                    {goal.has_value(), "--goal"},
                                    {moves.has_value(), "--moves"}}) {
    if (given) {
      return name;
    }
  }
  return std::nullopt;
}

void LimitFlags::Declare(Flags& flags) {
  flags.Section("When to stop");
  flags.Number({"--tolerance", "T", "The largest error in a value; about 1e-6 by default"},
               kPositive, tolerance);
  flags.Number({"--time-limit", "SECONDS", "Stop then, with the best answer so far"}, kPositive,
               time_limit);
  flags.Count({"--max-iterations", "N", "Likewise after N sweeps or rounds"}, 1, UINT64_MAX,
              max_iterations);
  flags.Count({"--threads", "N", "Use at most N threads; the answer is the same"}, 0, UINT32_MAX,
              threads);
}

v1::Limits LimitFlags::Limits() const {
  v1::Limits limits;
  if (tolerance) {
    limits.set_tolerance(*tolerance);
  }
  if (time_limit) {
    limits.set_time_limit_seconds(*time_limit);
  }
  if (max_iterations) {
    limits.set_max_iterations(*max_iterations);
  }
  limits.set_threads(threads.value_or(0));
  return limits;
}

void ModelFlags::Declare(Flags& flags) {
  flags.Section("Options");
  flags.Text({"MODEL", "", "A model file: .csv, .grid, .npz, .json, .map, PRISM, DRN and more"},
             file.path);
  flags.Text({"--session", "NAME", "A session on the server, in place of a file"}, session);
  criterion.Declare(flags);
  flags.Text({"--final-values", "FILE", "With --horizon: a table of state and value at the end"},
             final_values);
  limits.Declare(flags);
  file.Declare(flags);
  server.Declare(flags);
}

}  // namespace bellman::cli
