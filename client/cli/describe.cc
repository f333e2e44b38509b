#include "client/cli/describe.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "client/cli/console.h"
#include "client/render/numbers.h"
#include "client/render/table.h"
#include "client/render/text.h"

namespace bellman::cli {
namespace {

using render::Counted;
using render::FormatBound;
using render::FormatValue;
using render::Printable;

constexpr int kMostLoops = 3;
constexpr int kMostRows = 20;
constexpr int kUsualDecimals = 6;
constexpr size_t kLongestName = 40;

// Whether the values are an iterate that was asked for, not an estimate of the truth.
bool IsIterate(const v1::Result& result) {
  return result.stop_reason() == v1::STOP_REASON_SMALL_CHANGE ||
         result.stop_reason() == v1::STOP_REASON_SWEEPS_DONE;
}

std::string DescribeInfinities(const v1::Result& result, const v1::ModelSummary& model, bool best) {
  if (result.infinite_state_count() == 0) {
    return "";
  }
  std::string text = fmt::format("{} an infinite value.\n",
                                 Counted(result.infinite_state_count(), "state") +
                                     (result.infinite_state_count() == 1 ? " has" : " have"));
  const auto loses = [&](const v1::InfiniteLoop& loop) {
    return (loop.value() > 0) == result.criterion().minimize();
  };
  if (best && model.grid_width() > 0 && !result.infinite_loops().empty() &&
      std::ranges::all_of(result.infinite_loops(), loses)) {
    if (model.terminal_count() == 0) {
      return text + "  No cell ends an episode: the grid has no goal, or its goal is blocked.\n";
    }
    return text +
           fmt::format("  Cells such as ({}) are cut off from the goal.\n",
                       CellName(result.infinite_loops(0).states().at(0), model.grid_width()));
  }
  for (int i = 0; i < std::min(result.infinite_loops_size(), kMostLoops); ++i) {
    const v1::InfiniteLoop& loop = result.infinite_loops(i);
    text += fmt::format("  {} comes from never leaving {}.\n", FormatValue(loop.value(), 0),
                        NameList(loop.states(), loop.state_count(), model.grid_width()));
  }
  return text + (result.infinite_loops_size() > kMostLoops ? "  … --json lists more.\n" : "");
}

std::string DescribeEnding(const v1::Result& result) {
  const std::string work =
      fmt::format("{}, {}, {}", Printable(result.method()),
                  Counted(result.iterations(), IsIterate(result) ? "sweep" : "iteration"),
                  render::FormatSeconds(result.seconds()));
  if (IsIterate(result)) {
    return fmt::format("Raw iterate ({}): {}.\n", work,
                       std::isfinite(result.error_bound())
                           ? "within " + FormatBound(result.error_bound()) + " of the true values"
                           : "its distance from the true values is unproven");
  }
  if (result.converged()) {
    return fmt::format("Solved ({}): {}.\n", work, DescribeBound(result.error_bound()));
  }
  const char* reason = "rounding allows no tighter proof";
  if (result.stop_reason() == v1::STOP_REASON_TIME_LIMIT) {
    reason = "the time limit came first";
  } else if (result.stop_reason() == v1::STOP_REASON_ITERATION_LIMIT) {
    reason = "the iteration limit came first";
  }
  return fmt::format("NOT CONVERGED, {} ({}): {}.\n", reason, work,
                     DescribeBound(result.error_bound()));
}

std::string DescribeBranches(const v1::ActionValue& action, int decimals) {
  render::Table table;
  table.AddColumn("  next state");
  for (const char* heading : {"probability", "reward", "next value", "contribution"}) {
    table.AddColumn(heading, render::Table::Align::kRight);
  }
  for (int i = 0; i < std::min(action.branches_size(), kMostRows); ++i) {
    const v1::Branch& branch = action.branches(i);
    table.Add("  " + branch.next_state());
    table.Add(render::FormatNumber(branch.probability()));
    table.Add(render::FormatNumber(branch.reward()));
    table.Add(branch.terminated() ? "(ends)" : FormatValue(branch.next_value(), decimals));
    table.Add(FormatValue(branch.contribution(), decimals));
  }
  return table.Draw(OutputScreen().columns) +
         (action.branches_size() > kMostRows ? "  … --json has more.\n" : "");
}

}  // namespace

std::string CellName(const std::string& state, uint32_t grid_width) {
  const uint64_t cell = std::stoul(state);
  return fmt::format("{},{}", cell % grid_width, cell / grid_width);
}

std::string NameList(const google::protobuf::RepeatedPtrField<std::string>& names, uint64_t count,
                     uint32_t grid_width) {
  const int shown = std::min(names.size(), kMostNames);
  std::string text;
  for (int i = 0; i < shown; ++i) {
    text += i > 0 ? ", " : "";
    text += grid_width > 0 ? "(" + CellName(names[i], grid_width) + ")"
                           : render::Clipped(Printable(names[i]), kLongestName);
  }
  const uint64_t rest = count - shown;
  return rest > 0 ? fmt::format("{} and {} more", text, render::FormatCount(rest)) : text;
}

std::string ShareList(const google::protobuf::RepeatedPtrField<v1::StateShare>& shares) {
  std::string text;
  for (int i = 0; i < std::min(shares.size(), kMostNames); ++i) {
    text += fmt::format("{}{} ({})", i > 0 ? ", " : "",
                        render::Clipped(Printable(shares[i].state()), kLongestName),
                        render::FormatShare(shares[i].share()));
  }
  return shares.size() > kMostNames ? text + " and others" : text;
}

std::string DescribeModel(const std::string& title, const v1::ModelSummary& model,
                          const std::vector<std::string>& notes) {
  const uint32_t width = model.grid_width();
  std::string text = fmt::format(
      "{}: {}{}, {}, {}\n", Printable(title),
      width > 0 ? fmt::format("{} by {} grid, ", width, model.state_count() / width) : "",
      Counted(model.state_count() - model.wall_count(), "state"),
      Counted(model.choice_count(), "choice"), Counted(model.transition_count(), "transition"));
  if (width == 0 && model.terminal_count() > 0) {
    text += fmt::format("Episodes end in these states, which have no actions: {}\n",
                        NameList(model.terminal_states(), model.terminal_count()));
  }
  if (model.rescaled_row_count() > 0) {
    text += fmt::format("Rescaled {} of probabilities to sum to 1.\n",
                        Counted(model.rescaled_row_count(), "row"));
  }
  if (model.unavailable_choice_count() > 0) {
    text += fmt::format("Left out {} with an infinite penalty.\n",
                        Counted(model.unavailable_choice_count(), "choice"));
  }
  if (model.dead_end_count() > 0) {
    text += fmt::format("Edits have left {}, with no action.\n",
                        Counted(model.dead_end_count(), "dead end"));
  }
  for (const std::string& note : notes) {
    text += Printable(note) + "\n";
  }
  return text;
}

std::string DescribeCriterion(const v1::Criterion& criterion, bool best) {
  const char* unit = criterion.minimize() ? "cost" : "reward";
  std::string text = best ? (criterion.minimize() ? "least " : "greatest ") : "";
  if (criterion.average()) {
    return text + fmt::format("long-run average {} per move", unit);
  }
  const bool discounted = criterion.has_discount() && criterion.discount() < 1;
  if (!criterion.reach().empty()) {
    text += fmt::format("chance of reaching \"{}\"", Printable(criterion.reach()));
  } else {
    text += fmt::format("expected {}{}", discounted ? "" : "total ", unit);
  }
  if (!criterion.until().empty()) {
    text += fmt::format(" until \"{}\"", Printable(criterion.until()));
  }
  if (criterion.has_horizon()) {
    text += " in " + Counted(criterion.horizon(), "move");
  }
  return discounted ? fmt::format("{} at discount {}", text, criterion.discount()) : text;
}

std::string DescribeBound(double bound) {
  if (bound == 0) {
    return "values proven exact";
  }
  return std::isfinite(bound) ? "values proven within " + FormatBound(bound)
                              : "the values are UNPROVEN";
}

int ShownDecimals(const v1::Result& result) {
  const int aimed_for =
      result.tolerance() > 0 ? render::SupportedDecimals(result.tolerance() / 2.001) : 0;
  const int most = std::max(aimed_for, kUsualDecimals);
  // An iterate is shown for its own sake, and unproven values have no digits to prefer.
  if (IsIterate(result) || !std::isfinite(result.error_bound())) {
    return most - 2;
  }
  return std::min(most, render::SupportedDecimals(result.error_bound()));
}

std::string DescribeResult(const v1::Result& result, const v1::ModelSummary& model, bool best) {
  std::string text = DescribeInfinities(result, model, best);
  if (result.has_start_value()) {
    text += fmt::format("From the start: {}\n",
                        FormatValue(result.start_value(), ShownDecimals(result)));
  }
  return text + DescribeEnding(result);
}

std::string DescribeState(const v1::StateDetail& state, int decimals) {
  std::string text = fmt::format(
      "State {}: value {}, {}\n", Printable(state.state()), FormatValue(state.value(), decimals),
      state.has_action() ? "action " + Printable(state.action()) : "no action");
  render::Table table;
  table.AddColumn("  action");
  table.AddColumn("Q value", render::Table::Align::kRight);
  const bool average = std::ranges::any_of(state.action_values(), &v1::ActionValue::has_bias);
  table.AddColumn(average ? "bias" : "", render::Table::Align::kRight);
  std::string branches;
  int listed = 0;
  for (const v1::ActionValue& action : state.action_values()) {
    const bool chosen = state.has_action() && action.action_number() == state.action_number();
    if (++listed > kMostRows && !chosen) {
      continue;
    }
    table.Add((chosen ? "* " : "  ") + action.action());
    table.Add(FormatValue(action.q_value(), decimals));
    table.Add(action.has_bias() ? FormatValue(action.bias(), decimals) : "");
    if (action.branches_size() > 0) {
      branches +=
          fmt::format("\nAction {}: {} is the sum of\n{}", Printable(action.action()),
                      FormatValue(action.q_value(), decimals), DescribeBranches(action, decimals));
    }
  }
  if (listed > 0) {
    text += table.Draw(OutputScreen().columns);
  }
  return text + (listed > kMostRows ? "  … --json has more actions.\n" : "") + branches;
}

}  // namespace bellman::cli
