#include <fmt/core.h>

#include <algorithm>

#include "client/cli/console.h"
#include "client/cli/describe.h"
#include "client/cli/json_output.h"
#include "client/cli/server_command.h"
#include "server/base/status.h"

namespace bellman::cli {
namespace {

std::string Describe(const v1::QueryResponse& response, const std::vector<std::string>& asked) {
  v1::Result bound;
  bound.set_error_bound(response.error_bound());
  std::string text;
  for (int i = 0; i < response.states_size(); ++i) {
    v1::StateDetail state = response.states(i);
    state.set_state(asked.at(i));  // a cell may have been named by column and row
    text += DescribeState(state, ShownDecimals(bound)) + "\n";
  }
  if (response.stale()) {
    return text + fmt::format("STALE: solved at revision {}, and the model is at {}.\n",
                              response.solution_revision(), response.revision());
  }
  return text + fmt::format("Revision {}: {}.\n", response.revision(),
                            DescribeBound(response.error_bound()));
}

class Query : public ServerCommand {
  void DeclareOwn(Flags& flags) override {
    DeclareName(flags);
    flags.Rest("STATE", states_);
    flags.Count({"--stage", "K", "With a horizon: give the action after K moves"}, 0, UINT32_MAX,
                stage_);
    flags.Examples({"bellman query robot 3,4 3,5", "bellman query stock 0 --json"});
  }

  absl::Status RunOn(Planner& planner) override {
    if (states_.empty()) {
      return UsageError("name at least one state; \"bellman session result\" prints them all");
    }
    v1::QueryRequest request;
    request.set_session(name());
    request.mutable_states()->Add(states_.begin(), states_.end());
    request.set_stage(stage_.value_or(0));
    BELLMAN_ASSIGN_OR_RETURN(const auto response, planner.Call(request));
    if (!json()) {
      return Print(Describe(response, states_));
    }
    JsonOutput json;
    json.Members(response);
    return json.Finish();
  }

  std::vector<std::string> states_;
  std::optional<uint64_t> stage_;
};

}  // namespace

std::unique_ptr<Command> MakeQuery() { return std::make_unique<Query>(); }

}  // namespace bellman::cli
