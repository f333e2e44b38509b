#include "client/cli/values_command.h"

namespace bellman::cli {
namespace {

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
    return report.Run(request, "Solving");
  }

  bool cold_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeSolve() { return std::make_unique<Solve>(); }

}  // namespace bellman::cli
