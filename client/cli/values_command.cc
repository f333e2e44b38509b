#include "client/cli/values_command.h"

namespace bellman::cli {

void ValuesCommand::Declare(Flags& flags) {
  DeclareOwn(flags);
  report_flags_.Declare(flags);
  model_flags_.Declare(flags);
}

void ValuesCommand::DeclarePolicy(Flags& flags, const std::string& help) {
  flags.Text({"--policy", "FILE", help}, policy_);
}

absl::StatusOr<Exit> ValuesCommand::Run() {
  BELLMAN_RETURN_IF_ERROR(
      report_flags_.Check({model_flags_.file.path, model_flags_.final_values, policy_}));
  BELLMAN_ASSIGN_OR_RETURN(const auto model, Model::Open(model_flags_));
  if (model_flags_.file.start && (model_flags_.session || !model->is_grid())) {
    return UsageError("here --start is only for a grid file: the answer has every state's value");
  }
  ValueReport report(report_flags_, *model);
  BELLMAN_RETURN_IF_ERROR(Ask(*model, report));
  return report.Finish();
}

}  // namespace bellman::cli
