#include "client/cli/server_command.h"

#include <fmt/core.h>

#include "client/cli/console.h"
#include "client/cli/describe.h"
#include "client/cli/json_output.h"
#include "client/cli/output.h"
#include "server/base/status.h"

namespace bellman::cli {

Flag SessionNameFlag() {
  return {.name = "NAME,--session", .value = "NAME", .help = "The session", .required = true};
}

void ServerCommand::Declare(Flags& flags) {
  DeclareOwn(flags);
  flags.Section("Output");
  DeclareJson(flags, json_);
  server_.Declare(flags);
}

absl::StatusOr<Exit> ServerCommand::Run() {
  BELLMAN_ASSIGN_OR_RETURN(Planner planner, Planner::Remote(server_));
  BELLMAN_RETURN_IF_ERROR(RunOn(planner));
  return Exit::kDone;
}

void ServerCommand::DeclareName(Flags& flags) { flags.Text(SessionNameFlag(), name_); }

absl::Status ServerCommand::PrintSession(const v1::Session& session,
                                         const std::vector<std::string>& notes) const {
  if (json_) {
    JsonOutput json;
    json.Members(session);
    json.List("notes", notes);
    return json.Finish();
  }
  const v1::ModelSummary& model = session.model();
  std::string text = DescribeModel(
      fmt::format("{}, revision {}", session.name(), session.revision()), model, notes);
  if (model.labels_size() > 0) {
    text += "Labels: " + NameList(model.labels(), model.labels_size()) + "\n";
  }
  const v1::Result& solution = session.solution();
  if (!session.has_solution()) {
    text += "Not solved yet";
  } else if (solution.revision() != session.revision()) {
    text += fmt::format("The solution, of revision {}, is stale", solution.revision());
  } else {
    return Print(text + "Value: " + DescribeCriterion(solution.criterion(), true) + "\n" +
                 DescribeResult(solution, model, true));
  }
  return Print(text + ": run \"bellman solve --session " + session.name() + "\".\n");
}

}  // namespace bellman::cli
