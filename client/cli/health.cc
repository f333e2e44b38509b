#include "client/cli/console.h"
#include "client/cli/server_command.h"
#include "server/base/status.h"

namespace bellman::cli {
namespace {

constexpr double kUsualTimeout = 5;

class Health : public ServerCommand {
  void DeclareOwn(Flags& flags) override {
    flags.Number({"--timeout", "SECONDS", "How long to wait for an answer; 5 by default"},
                 {1e-3, 86400, "from 0.001 to 86400"}, timeout_);
  }

  absl::Status RunOn(Planner& planner) override {
    BELLMAN_RETURN_IF_ERROR(planner.CheckHealth(timeout_.value_or(kUsualTimeout)));
    return Print(json() ? "{\"serving\": true}\n" : "serving\n");
  }

  std::optional<double> timeout_;
};

}  // namespace

std::unique_ptr<Command> MakeHealth() { return std::make_unique<Health>(); }

}  // namespace bellman::cli
