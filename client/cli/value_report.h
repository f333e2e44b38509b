#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "client/cli/command.h"
#include "client/cli/json_output.h"
#include "client/cli/model.h"
#include "client/cli/output.h"
#include "client/cli/progress.h"
#include "client/formats/write_result.h"

namespace bellman::cli {

struct ReportFlags {
  void Declare(Flags& flags);
  // As for OutputFlags.
  absl::Status Check(std::initializer_list<std::optional<std::string>> inputs) const;

  OutputFlags output;
  std::optional<std::string> picture;
  bool runner_up = false;
  bool ties = false;
  std::optional<uint64_t> stage;
};

// Takes the states' figures as they arrive, and shows them in the forms that flags ask for.
// JSON and result files are streamed; figures are kept only for a table, a map or a picture.
class ValueReport {
 public:
  ValueReport(const ReportFlags& flags, Model& model);

  // Says that the values are those of a given policy, not the best.
  void ForGivenPolicy() { best_ = false; }
  // Keeps every state's figures, so that ShowInstead can follow.
  void KeepAll() { keep_all_ = true; }

  // Makes the call. `listen` hears the messages that are not the states' final figures.
  template <typename Request, typename Listener>
  absl::Status Run(Request request, std::string_view activity, Listener listen) {
    BELLMAN_ASSIGN_OR_RETURN(*request.mutable_output(), Begin());
    BELLMAN_ASSIGN_OR_RETURN(
        const v1::Result result,
        Follow(model_.planner(), request, activity, [&](const auto& response) -> absl::Status {
          const bool last = response.has_states() && response.states().sweep() == 0;
          return last ? Add(response.states()) : listen(response);
        }));
    End(result);
    return absl::OkStatus();
  }
  template <typename Request>
  absl::Status Run(Request request, std::string_view activity) {
    return Run(std::move(request), activity, [](const auto&) { return absl::OkStatus(); });
  }

  // The steps of Run. Begin says what to ask for.
  absl::StatusOr<v1::Output> Begin();
  absl::Status Add(const v1::StateValues& piece);
  void End(const v1::Result& result);

  // After End, a command may add to the report.
  const v1::Result& result() const { return result_; }
  const v1::StateValues& kept() const { return kept_; }
  JsonOutput& json() { return json_; }
  void AddText(const std::string& lines) { text_ += lines; }
  // Replaces the usual columns. A table shows the rows `shown`.
  void ShowInstead(render::Sheet sheet, std::vector<int> shown);
  // Figures after earlier sweeps, to draw beside the last.
  void SetSnapshots(std::vector<v1::StateValues> snapshots) { snapshots_ = std::move(snapshots); }
  void MarkStoppedEarly() { stopped_early_ = true; }

  // Completes the files and prints the rest.
  absl::StatusOr<Exit> Finish();

  // Whether the figures are shown as a grid in the terminal.
  bool PrintsMap() const;
  // Whether they are drawn in a picture.
  bool DrawsStates() const { return output_.Wants(".svg") && flags_.picture != "convergence"; }

 private:
  bool StreamsJson() const { return output_.json && output_.paths.empty() && !keep_all_; }
  std::string Heading() const;
  std::string Picture();
  std::string StatesText() const;
  absl::Status FinishJson();

  const ReportFlags& flags_;
  const OutputFlags& output_;
  Model& model_;
  bool best_ = true;
  bool keep_all_ = false;
  bool stopped_early_ = false;
  std::vector<std::unique_ptr<formats::ResultWriter>> files_;
  v1::StateValues kept_;
  std::vector<v1::StateValues> snapshots_;
  v1::Result result_;
  std::optional<render::Sheet> sheet_;
  std::vector<int> shown_;
  JsonOutput json_;
  std::string text_;
};

}  // namespace bellman::cli
