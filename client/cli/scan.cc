#include <fmt/core.h>

#include <cmath>

#include "client/cli/command.h"
#include "client/cli/describe.h"
#include "client/cli/json_output.h"
#include "client/cli/output.h"
#include "client/cli/policy_scan.h"
#include "client/cli/state_views.h"
#include "client/render/numbers.h"

namespace bellman::cli {
namespace {

using render::Cell;

constexpr uint64_t kUsualSteps = 20;
constexpr uint64_t kMostSteps = 100'000;
// A larger model's policy changes at almost every value, so narrowing would take a solve for each.
constexpr uint64_t kLargestNarrowed = 100'000;  // transitions
constexpr uint32_t kLargestMapPrinted = 400;    // cells

render::Sheet ChangeSheet(const std::vector<ActionChange>& changes) {
  const auto column = [&](const char* name, auto ActionChange::* field) {
    return render::Column{name, [&changes, field](int row) { return Cell(changes[row].*field); }};
  };
  return {static_cast<int>(changes.size()),
          {column("from", &ActionChange::from), column("to", &ActionChange::to),
           column("state", &ActionChange::state), column("before", &ActionChange::before),
           column("after", &ActionChange::after)}};
}

class Scan : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Choice({.name = "--vary", .value = "SETTING", .help = "What to vary", .required = true},
                 {"discount", "step-reward", "slip"}, setting_);
    flags.Number({.name = "--from", .value = "A", .help = "Its first value", .required = true}, {},
                 from_);
    flags.Number({.name = "--to", .value = "B", .help = "Its last value", .required = true}, {},
                 to_);
    flags.Count({"--steps", "N", "Even steps from A to B; 20 by default"}, 1, kMostSteps, steps_);
    flags.Number({"--precision", "P", "Narrow each change to P; on small models, (B - A) / 1000"},
                 kPositive, precision_);
    output_.Declare(flags, "the changes as .csv, or a grid's policies as .svg");
    model_flags_.Declare(flags);
    flags.Examples({"bellman scan examples/robot-4x3.grid --vary step-reward --from -2 --to -0.01",
                    "bellman scan stock.csv --vary discount --from 0.5 --to 0.99"});
  }

  absl::StatusOr<Exit> Run() override {
    BELLMAN_RETURN_IF_ERROR(CheckFlags());
    // A map, which always has --goal, then pays rewards in place of costs, as it does for `solve`.
    if (setting_ == "step-reward" && model_flags_.file.goal) {
      model_flags_.file.step_reward = from_;
    }
    BELLMAN_ASSIGN_OR_RETURN(const auto model, Model::Open(model_flags_));
    if (!model->is_grid() && (setting_ != "discount" || output_.Wants(".svg"))) {
      return UsageError("only a grid has a step reward, a slip or a picture to scan");
    }
    if (setting_ == "step-reward" && model_flags_.session && std::min(*from_, *to_) < 0 &&
        model->summary().criterion().minimize() && !model_flags_.criterion.maximize) {
      return UsageError(
          "this session has costs, so give --from and --to as costs of a move, above 0");
    }
    const bool small = model->summary().transition_count() <= kLargestNarrowed;
    const ScanPlan plan = {
        .setting = *setting_,
        .from = *from_,
        .to = *to_,
        .steps = steps_.value_or(kUsualSteps),
        .precision = precision_.value_or(small ? std::abs(*to_ - *from_) / 1000 : INFINITY),
        .keep_maps = output_.Wants(".svg")};
    BELLMAN_ASSIGN_OR_RETURN(const PolicyScan scan, ScanPolicy(*model, plan));
    BELLMAN_RETURN_IF_ERROR(output_.SaveCsv(ChangeSheet(scan.changes)));
    if (plan.keep_maps) {
      BELLMAN_RETURN_IF_ERROR(output_.SaveSvg(GridPicture(
          scan.maps, render::SupportedDecimals(scan.error_bound), scan.first.result.criterion(),
          {model->title(),
           fmt::format("The best policy at the start, then after each of the first {}",
                       render::Counted(scan.maps.size() - 1, "change"))})));
    }
    BELLMAN_RETURN_IF_ERROR(output_.json ? PrintJson(*model, scan) : Print(Text(*model, scan)));
    return scan.unconverged == 0 ? Exit::kDone : Exit::kStoppedEarly;
  }

 private:
  absl::Status CheckFlags() const {
    const CriterionFlags& criterion = model_flags_.criterion;
    const FileFlags& file = model_flags_.file;
    if (setting_ == "discount" ? criterion.discount
        : setting_ == "slip"   ? file.slip
                               : file.step_reward) {
      return UsageError(fmt::format("--{} cannot be both given and varied", *setting_));
    }
    if (setting_ == "discount" && (criterion.average || criterion.reach || criterion.until)) {
      return UsageError("--average, --reach and --until have no discount to vary");
    }
    if (setting_ != "step-reward" && (std::min(*from_, *to_) < 0 || std::max(*from_, *to_) > 1)) {
      return UsageError(fmt::format("a {} runs from 0 to 1", *setting_));
    }
    if (*from_ == *to_) {
      return UsageError("--from and --to must differ");
    }
    return output_.Check({".csv", ".svg"}, {file.path, model_flags_.final_values});
  }

  std::string Text(const Model& model, const PolicyScan& scan) const {
    std::string text = DescribeModel(model.title(), model.summary(), model.notes()) + "\n";
    if (model.is_grid() && model.summary().state_count() <= kLargestMapPrinted) {
      const v1::Result& result = scan.first.result;
      text +=
          fmt::format("At {} {}:\n{}\n", *setting_, *from_,
                      render::TerminalMap(GridMap(model.summary(), scan.first.states),
                                          {ShownDecimals(result), result.criterion().minimize()},
                                          OutputScreen()));
    }
    if (scan.changes.empty()) {
      text += fmt::format("The best policy is the same at every {} tried.\n", *setting_);
    } else if (output_.Wants(".csv")) {
      text += fmt::format("Found {} of action.\n", render::Counted(scan.changes.size(), "change"));
    } else {
      text += fmt::format("The best action changes as the {} goes\n{}\n", *setting_,
                          output_.Table(WithCells(ChangeSheet(scan.changes), model.summary()),
                                        scan.changes.size()));
    }
    text +=
        fmt::format("{} from {} to {} ({}): {}.\n", render::Counted(scan.solves, "solve"), *from_,
                    *to_, render::FormatSeconds(scan.seconds), DescribeBound(scan.error_bound));
    if (scan.unconverged > 0) {
      text += fmt::format("NOT CONVERGED: {} stopped early.\n",
                          render::Counted(scan.unconverged, "solve"));
    }
    return text + output_.Written();
  }

  absl::Status PrintJson(const Model& model, const PolicyScan& scan) const {
    JsonOutput json;
    json.Field("setting", *setting_).Field("converged", scan.unconverged == 0);
    json.Field("error_bound", scan.error_bound).Field("solves", scan.solves);
    json.Seconds({{"load", model.load_seconds()}, {"solve", scan.seconds}});
    json.List("notes", model.notes());
    json.Key("points").BeginArray();
    for (const ScanPoint& point : scan.points) {
      json.BeginObject().Field("value", point.value);
      json.Members(point.result, {"history", "changed_states", "changed_state_count", "revision"});
      json.EndObject();
    }
    json.EndArray();
    if (output_.paths.empty()) {
      json.Key("states").BeginArray();
      BELLMAN_RETURN_IF_ERROR(json.Rows(StateSheet(scan.first.states, 0)));
      json.EndArray().Key("changes").BeginArray();
      BELLMAN_RETURN_IF_ERROR(json.Rows(ChangeSheet(scan.changes)));
      json.EndArray();
    }
    return json.Finish();
  }

  ModelFlags model_flags_;
  OutputFlags output_;
  std::optional<std::string> setting_;
  std::optional<double> from_;
  std::optional<double> to_;
  std::optional<uint64_t> steps_;
  std::optional<double> precision_;
};

}  // namespace

std::unique_ptr<Command> MakeScan() { return std::make_unique<Scan>(); }

}  // namespace bellman::cli
