#pragma once

#include <optional>
#include <string>

#include "client/cli/command.h"
#include "client/cli/model.h"
#include "client/cli/value_report.h"

namespace bellman::cli {

// A command whose answer is a value and an action for every state.
class ValuesCommand : public Command {
 public:
  void Declare(Flags& flags) final;
  absl::StatusOr<Exit> Run() final;

 protected:
  virtual void DeclareOwn(Flags& flags) = 0;
  // Makes the call, through `report`.
  virtual absl::Status Ask(Model& model, ValueReport& report) = 0;

  void DeclarePolicy(Flags& flags, const std::string& help);
  bool has_policy() const { return policy_.has_value(); }

  // A request with the policy in it, if one was given.
  template <typename Request>
  absl::StatusOr<Request> AskWithPolicy(Model& model) const {
    auto request = model.Ask<Request>();
    if (policy_) {
      BELLMAN_ASSIGN_OR_RETURN(*request.mutable_policy(), model.ReadPolicy(*policy_));
    }
    return request;
  }

  const OutputFlags& output() const { return report_flags_.output; }

 private:
  ModelFlags model_flags_;
  ReportFlags report_flags_;
  std::optional<std::string> policy_;
};

}  // namespace bellman::cli
