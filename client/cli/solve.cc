#include <algorithm>

#include "client/cli/describe.h"
#include "client/cli/values_command.h"
#include "client/render/numbers.h"

namespace bellman::cli {
namespace {

std::string DescribeChanges(Model& model, const v1::Result& result) {
  const auto& changed = result.changed_states();
  v1::QueryRequest query;
  query.set_session(model.session().name());
  query.mutable_state_numbers()->Add(changed.begin(),
                                     changed.begin() + std::min(changed.size(), kMostNames));
  // The query is only for the names, and the answer stands without them.
  google::protobuf::RepeatedPtrField<std::string> names;
  if (const auto response = model.planner().Call(query); response.ok()) {
    for (const v1::StateDetail& state : response->states()) {
      *names.Add() = state.state();
    }
  }
  const uint32_t count = result.changed_state_count();
  return "Since the last solution, " + render::Counted(count, "state") + " changed action" +
         (names.empty() ? "" : ": " + NameList(names, count, model.summary().grid_width())) + ".\n";
}

class Solve : public ValuesCommand {
  void DeclareOwn(Flags& flags) override {
    flags.Switch("--cold", "Ignore the session's last solution", cold_);
    flags.Examples({"bellman solve examples/robot-4x3.grid -o robot.svg",
                    "bellman solve stock.csv --discount 0.95 --minimize -o policy.csv",
                    "bellman solve city.map --goal 10,20 --start 200,90 --moves 8",
                    "bellman solve --session robot"});
  }

  absl::Status Ask(Model& model, ValueReport& report) override {
    auto request = model.Ask<v1::SolveRequest>();
    request.set_cold(cold_);
    BELLMAN_RETURN_IF_ERROR(report.Run(request, "Solving"));
    if (report.result().warm_start() && !output().json) {
      report.AddText(DescribeChanges(model, report.result()));
    }
    return absl::OkStatus();
  }

  bool cold_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeSolve() { return std::make_unique<Solve>(); }

}  // namespace bellman::cli
