#include <absl/strings/str_split.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "client/cli/describe.h"
#include "client/cli/values_command.h"
#include "client/formats/read_policy.h"
#include "client/render/numbers.h"

namespace bellman::cli {
namespace {

using render::Cell;

constexpr int kSweepsListed = 10;

// The last few sweeps, as a table.
std::string DescribeSweeps(const v1::Result& result, bool all) {
  const auto& steps = result.history();
  render::Sheet sheet = {
      steps.size(),
      {{"sweep", [&](int row) { return Cell(steps[row].iteration()); }},
       {"largest_change", [&](int row) { return Cell(steps[row].largest_change()); }, {}, 3}}};
  if (std::ranges::any_of(steps, &v1::Progress::has_true_error)) {
    sheet.columns.push_back(
        {"true_error", [&](int row) { return Cell(steps[row].true_error()); }, {}, 3});
    sheet.columns.push_back(
        {"rate", [&](int row) { return steps[row].has_rate() ? Cell(steps[row].rate()) : Cell(); },
         4});
  }
  std::vector<int> rows(all ? steps.size() : std::min(steps.size(), kSweepsListed));
  std::iota(rows.begin(), rows.end(), steps.size() - static_cast<int>(rows.size()));
  return rows.empty() ? "" : sheet.Draw(rows, OutputScreen().columns) + "\n";
}

// Up to five sweeps before the last, closer together at the start, where most happens.
std::set<uint64_t> UsualSnapshots(uint64_t count) {
  constexpr int kSnapshots = 5;
  std::set<uint64_t> sweeps;
  uint64_t sweep = 0;
  for (int i = 0; i < kSnapshots; ++i) {
    const double spread = std::pow(static_cast<double>(count), i / double{kSnapshots});
    sweep = std::max(sweep + 1, static_cast<uint64_t>(spread));
    sweeps.insert(sweep);
  }
  return sweeps;
}

class Sweep : public ValuesCommand {
  void DeclareOwn(Flags& flags) override {
    flags.Count({"--count", "K", "How many sweeps; 1 by default"}, 0, UINT64_MAX, count_);
    DeclarePolicy(flags, "Sweep for this policy, not for the best action");
    flags.Texts(
        {"--state", "STATE", "Update only this state and show its Q values; may be repeated"},
        states_);
    flags.Switch("--in-place", "Use each new value at once (Gauss-Seidel)", in_place_);
    flags.Switch("--true-error", "Also solve, and show each sweep's true error and rate",
                 true_error_);
    flags.Each({"--show", "K,K,...", "Also show the values after these sweeps: grids and .svg"},
               [this](std::span<const std::string> values) { return AddSnapshots(values[0]); });
    flags.Switch("--reset", "Start a session's values again from 0", reset_);
    flags.Text({"--values", "FILE", "First set values from a table of state and value"}, values_);
    flags.Each({"--set", "STATE VALUE", "First set one value; may be repeated"},
               [this](std::span<const std::string> values) {
                 BELLMAN_ASSIGN_OR_RETURN(set_[values[0]], ParseNumber(values[1]));
                 return absl::OkStatus();
               });
    flags.Examples({"bellman sweep examples/robot-4x3.grid --state 2,0",
                    "bellman sweep examples/slippery-4x4.grid --count 8 -o sweeps.svg"});
  }

  absl::Status AddSnapshots(const std::string& list) {
    for (const absl::string_view item : absl::StrSplit(list, ',')) {
      BELLMAN_ASSIGN_OR_RETURN(const uint64_t sweep, ParseCount(std::string(item), 1, UINT64_MAX));
      snapshots_.insert(sweep);
    }
    return absl::OkStatus();
  }

  absl::StatusOr<v1::SweepRequest> Request(Model& model, const ValueReport& report) const {
    BELLMAN_ASSIGN_OR_RETURN(auto request, AskWithPolicy<v1::SweepRequest>(model));
    request.set_count(count_.value_or(snapshots_.empty() ? 1 : *snapshots_.rbegin()));
    request.set_in_place(in_place_);
    request.set_true_error(true_error_);
    request.set_reset_values(reset_);
    request.mutable_states()->Add(states_.begin(), states_.end());
    if (values_) {
      BELLMAN_ASSIGN_OR_RETURN(const auto values, formats::ReadStateValues(*values_));
      for (const auto& [state, value] : values) {
        (*request.mutable_named_values())[state] = value;
      }
    }
    for (const auto& [state, value] : set_) {
      (*request.mutable_named_values())[state] = value;
    }
    if (!snapshots_.empty() && !report.PrintsMap() && !report.DrawsStates()) {
      return UsageError("--show needs a grid that fits the screen, or -o FILE.svg");
    }
    if (!snapshots_.empty() && *snapshots_.rbegin() > request.count()) {
      return UsageError("--show names a sweep past --count");
    }
    const bool usual = snapshots_.empty() && report.DrawsStates();
    for (const uint64_t sweep : usual ? UsualSnapshots(request.count()) : snapshots_) {
      if (sweep < request.count()) {
        request.add_snapshots(sweep);
      }
    }
    return request;
  }

  absl::Status Ask(Model& model, ValueReport& report) override {
    if (has_policy()) {
      report.ForGivenPolicy();
    }
    BELLMAN_ASSIGN_OR_RETURN(auto request, Request(model, report));
    std::vector<v1::StateDetail> updates;
    std::vector<v1::StateValues> snapshots;
    const auto listen = [&](const v1::SweepResponse& response) {
      if (response.has_update()) {
        updates.push_back(response.update());
      } else if (snapshots.empty() || snapshots.back().sweep() != response.states().sweep()) {
        snapshots.push_back(response.states());
      } else {
        snapshots.back().MergeFrom(response.states());
      }
      return absl::OkStatus();
    };
    BELLMAN_RETURN_IF_ERROR(report.Run(std::move(request), "Sweeping", listen));
    report.SetSnapshots(std::move(snapshots));
    report.json().Key("updates").BeginArray();
    for (const v1::StateDetail& update : updates) {
      report.json().Object(update);
      report.AddText(DescribeState(update, ShownDecimals(report.result())) + "\n");
    }
    report.json().EndArray();
    report.AddText(DescribeSweeps(report.result(), output().all));
    if (has_policy()) {
      report.AddText("The actions shown are greedy for these values, not the policy's own.\n");
    }
    return absl::OkStatus();
  }

  std::optional<uint64_t> count_;
  std::vector<std::string> states_;
  bool in_place_ = false;
  bool true_error_ = false;
  std::set<uint64_t> snapshots_;
  bool reset_ = false;
  std::optional<std::string> values_;
  std::map<std::string, double> set_;
};

}  // namespace

std::unique_ptr<Command> MakeSweep() { return std::make_unique<Sweep>(); }

}  // namespace bellman::cli
