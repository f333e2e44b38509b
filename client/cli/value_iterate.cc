#include "client/cli/values_command.h"

namespace bellman::cli {
namespace {

class ValueIterate : public ValuesCommand {
  void DeclareOwn(Flags& flags) override {
    flags.Number(
        {"--stop-on-change", "EPS", "Textbook sweeps from 0, until no value changes by EPS"},
        kPositive, stop_on_change_);
    flags.Examples(
        {"bellman value-iterate examples/robot-4x3.grid --stop-on-change 0.001",
         "bellman value-iterate examples/robot-4x3.grid -o curve.svg --picture convergence"});
  }

  absl::Status Ask(Model& model, ValueReport& report) override {
    auto request = model.Ask<v1::ValueIterateRequest>();
    if (stop_on_change_) {
      request.set_stop_on_change(*stop_on_change_);
    }
    return report.Run(request, "Iterating");
  }

  std::optional<double> stop_on_change_;
};

}  // namespace

std::unique_ptr<Command> MakeValueIterate() { return std::make_unique<ValueIterate>(); }

}  // namespace bellman::cli
