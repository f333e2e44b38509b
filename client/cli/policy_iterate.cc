#include "client/cli/values_command.h"

namespace bellman::cli {
namespace {

constexpr int kMostRounds = 20;

std::string DescribeRounds(const v1::Result& result) {
  std::string counts;
  for (int round = 0; round < std::min(result.history_size(), kMostRounds); ++round) {
    counts += (round > 0 ? ", " : "") + std::to_string(result.history(round).changed_actions());
  }
  return counts.empty() ? ""
                        : "Actions changed in each round: " + counts +
                              (result.history_size() > kMostRounds ? ", …\n" : "\n");
}

class PolicyIterate : public ValuesCommand {
  void DeclareOwn(Flags& flags) override {
    DeclarePolicy(flags, "The policy to start from; a good one by default");
    flags.Examples({"bellman policy-iterate stock.csv --discount 0.95 --policy today.csv"});
  }

  absl::Status Ask(Model& model, ValueReport& report) override {
    BELLMAN_ASSIGN_OR_RETURN(auto request, AskWithPolicy<v1::PolicyIterateRequest>(model));
    BELLMAN_RETURN_IF_ERROR(report.Run(std::move(request), "Iterating"));
    report.AddText(DescribeRounds(report.result()));
    return absl::OkStatus();
  }
};

}  // namespace

std::unique_ptr<Command> MakePolicyIterate() { return std::make_unique<PolicyIterate>(); }

}  // namespace bellman::cli
