#include "client/cli/value_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "client/cli/describe.h"
#include "client/cli/state_views.h"
#include "client/render/terminal.h"

namespace bellman::cli {
namespace {

constexpr size_t kTallestMap = 64;

}  // namespace

void ReportFlags::Declare(Flags& flags) {
  output.Declare(flags, "the result as .csv or .npz, or a picture as .svg");
  flags.Choice({"--picture", "KIND", "What an .svg shows"}, {"values", "convergence"}, picture);
  flags.Switch("--runner-up", "Add each state's second-best action, and its gap", runner_up);
  flags.Switch("--ties", "Add the actions that are tied for best", ties);
  flags.Count({"--stage", "K", "With --horizon: show the actions after K moves"}, 0, UINT32_MAX,
              stage);
}

absl::Status ReportFlags::Check(std::initializer_list<std::optional<std::string>> inputs) const {
  if (picture && !output.Wants(".svg")) {
    return UsageError("--picture needs -o FILE.svg");
  }
  return output.Check({".csv", ".npz", ".svg"}, inputs);
}

ValueReport::ValueReport(const ReportFlags& flags, Model& model)
    : flags_(flags), output_(flags.output), model_(model) {}

bool ValueReport::PrintsMap() const {
  if (output_.json || !output_.paths.empty() || !model_.is_grid() || flags_.runner_up ||
      flags_.ties || keep_all_) {
    return false;
  }
  const render::Screen screen = OutputScreen();
  const size_t width = model_.summary().grid_width();
  const size_t height = model_.summary().state_count() / width;
  return width <= screen.columns && (output_.all || height <= std::max(screen.rows, kTallestMap));
}

absl::StatusOr<v1::Output> ValueReport::Begin() {
  for (const char* extension : {".csv", ".npz"}) {
    for (const std::string& path : output_.Paths(extension)) {
      if (!keep_all_ || extension == std::string_view(".npz")) {
        BELLMAN_ASSIGN_OR_RETURN(files_.emplace_back(),
                                 formats::ResultWriter::Create(path, model_.listed_states()));
      }
    }
  }
  if (StreamsJson()) {
    json_.Key("states").BeginArray();
  }
  const bool lists = output_.paths.empty() && !PrintsMap();
  const bool names = lists || keep_all_ || output_.Wants(".csv") ||
                     (output_.Wants(".npz") && model_.may_have_names()) ||
                     (DrawsStates() && !model_.is_grid());
  const bool numbers = PrintsMap() || DrawsStates() || !files_.empty();
  v1::Output output;
  output.set_view(names ? v1::VIEW_NAMES : numbers ? v1::VIEW_NUMBERS : v1::VIEW_NONE);
  output.set_limit(lists && !output_.json && !keep_all_ ? output_.RowLimit() : 0);
  output.set_runner_up(flags_.runner_up);
  output.set_ties(flags_.ties);
  output.set_stage(flags_.stage.value_or(0));
  return output;
}

absl::Status ValueReport::Add(const v1::StateValues& piece) {
  for (const auto& file : files_) {
    BELLMAN_RETURN_IF_ERROR(file->Add(piece));
  }
  if (StreamsJson()) {
    return json_.Rows(StateSheet(piece, 0));
  }
  if (output_.paths.empty() || keep_all_ || DrawsStates()) {
    kept_.MergeFrom(piece);
  }
  return absl::OkStatus();
}

void ValueReport::End(const v1::Result& result) {
  result_ = result;
  if (StreamsJson()) {
    json_.EndArray();
  }
}

void ValueReport::ShowInstead(render::Sheet sheet, std::vector<int> shown) {
  sheet_ = std::move(sheet);
  shown_ = std::move(shown);
}

std::string ValueReport::Heading() const {
  const v1::Criterion& criterion = result_.criterion();
  return fmt::format(
      "{}: {}{}", best_ ? "Value" : "Value of the policy", DescribeCriterion(criterion, best_),
      criterion.has_horizon() ? fmt::format("; actions at stage {}", flags_.stage.value_or(0))
                              : "");
}

std::string ValueReport::Picture() {
  const render::Heading heading = {model_.title(),
                                   Heading() + "; " + DescribeBound(result_.error_bound())};
  if (!DrawsStates()) {
    return ConvergencePicture(result_, heading);
  }
  if (!snapshots_.empty()) {
    snapshots_.push_back(kept_);
    snapshots_.back().set_sweep(result_.iterations());
  }
  const render::Heading sweeps = {
      model_.title(),
      Heading() + ", sweep by sweep" + (model_.is_grid() ? ", with greedy arrows" : "")};
  if (!model_.is_grid()) {
    return snapshots_.empty() ? ValuesPicture(kept_, heading) : SweepsPicture(snapshots_, sweeps);
  }
  std::vector<render::ValueMap> maps;
  for (const v1::StateValues& states : snapshots_) {
    maps.push_back(GridMap(model_.summary(), states));
    maps.back().caption = fmt::format("sweep {}", states.sweep());
  }
  if (maps.empty()) {
    maps.push_back(GridMap(model_.summary(), kept_));
  }
  return GridPicture(maps, ShownDecimals(result_), result_.criterion(),
                     snapshots_.empty() ? heading : sweeps);
}

std::string ValueReport::StatesText() const {
  const int decimals = ShownDecimals(result_);
  if (sheet_) {
    return WithCells(*sheet_, model_.summary())
               .Draw(shown_, output_.all ? SIZE_MAX : OutputScreen().columns) +
           output_.CutNotice(sheet_->rows);
  }
  if (!PrintsMap()) {
    return output_.Table(WithCells(StateSheet(kept_, decimals), model_.summary()),
                         model_.listed_states()) +
           (model_.is_grid() ? "-o FILE.svg draws the grid.\n" : "");
  }
  const auto map = [&](const v1::StateValues& states) {
    return render::TerminalMap(GridMap(model_.summary(), states),
                               {decimals, result_.criterion().minimize()}, OutputScreen());
  };
  std::string text;
  for (const v1::StateValues& states : snapshots_) {
    text += fmt::format("Sweep {}\n{}\n", states.sweep(), map(states));
  }
  return text + (text.empty() ? "" : fmt::format("Sweep {}\n", result_.iterations())) + map(kept_);
}

absl::Status ValueReport::FinishJson() {
  if (sheet_ && output_.paths.empty()) {
    json_.Key("states").BeginArray();
    BELLMAN_RETURN_IF_ERROR(json_.Rows(*sheet_));
    json_.EndArray();
  }
  json_.Members(result_, {"seconds"});
  json_.Seconds({{"load", model_.load_seconds()}, {"solve", result_.seconds()}});
  json_.Key("model");
  json_.Object(model_.summary());
  json_.List("notes", model_.notes());
  return json_.Finish();
}

absl::StatusOr<Exit> ValueReport::Finish() {
  for (const auto& file : files_) {
    BELLMAN_RETURN_IF_ERROR(file->Commit());
  }
  if (sheet_) {
    render::Sheet saved = *sheet_;
    if (!kept_.action_is().empty()) {
      saved.columns.push_back({"action_is", [&](int) { return render::Cell(kept_.action_is()); }});
    }
    BELLMAN_RETURN_IF_ERROR(output_.SaveCsv(saved));
  }
  if (output_.Wants(".svg")) {
    BELLMAN_RETURN_IF_ERROR(output_.SaveSvg(Picture()));
  }
  if (output_.json) {
    BELLMAN_RETURN_IF_ERROR(FinishJson());
  } else {
    BELLMAN_RETURN_IF_ERROR(
        Print(DescribeModel(model_.title(), model_.summary(), model_.notes()) + Heading() + "\n\n" +
              (output_.paths.empty() ? StatesText() + "\n" : "") + text_ +
              DescribeResult(result_, model_.summary(), best_) + output_.Written()));
  }
  return result_.converged() && !stopped_early_ ? Exit::kDone : Exit::kStoppedEarly;
}

}  // namespace bellman::cli
