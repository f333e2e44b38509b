#include <fmt/core.h>

#include <algorithm>

#include "client/cli/command.h"
#include "client/cli/describe.h"
#include "client/cli/json_output.h"
#include "client/cli/model.h"
#include "client/cli/output.h"
#include "client/cli/progress.h"
#include "client/render/numbers.h"
#include "client/render/text.h"

namespace bellman::cli {
namespace {

using render::Cell;
using render::FormatNumber;

constexpr int kComponentsListed = 8;
constexpr int kExplainedDecimals = 4;

std::string DescribeComponents(const v1::Analysis& analysis, bool all) {
  std::string text = fmt::format("{}, of up to {}, in solving order:\n",
                                 render::Counted(analysis.component_count(), "component"),
                                 render::Counted(analysis.largest_component(), "state"));
  const int listed = std::min(analysis.components_size(), all ? INT32_MAX : kComponentsListed);
  for (int i = 0; i < listed; ++i) {
    const v1::StateSample& component = analysis.components(i);
    text += "  {" + NameList(component.states(), component.count()) + "}\n";
  }
  const uint32_t rest = analysis.component_count() - listed;
  return rest > 0 ? text + "  … and " + render::FormatCount(rest) + " more\n" : text;
}

std::string DescribeRadius(const v1::Analysis& analysis) {
  const std::string low = FormatNumber(analysis.spectral_radius_low(), 4);
  const std::string high = FormatNumber(analysis.spectral_radius_high(), 4);
  const double width = analysis.spectral_radius_high() - analysis.spectral_radius_low();
  return fmt::format(
      "Spectral radius: {}{}, against a contraction bound of {}.\n",
      FormatNumber(analysis.spectral_radius(), analysis.spectral_radius() > 0.999 ? 9 : 4),
      low == high ? "" : " (within " + render::FormatBound(width) + ")",
      analysis.contraction_bound());
}

std::string DescribeBehaviour(const v1::Analysis& analysis, const char* policy) {
  const v1::StateSample& endless = analysis.endless_states();
  std::string text = analysis.ends() ? fmt::format("{} ends from every state.\n", policy)
                                     : fmt::format("{} may never end from {}: {}.\n", policy,
                                                   render::Counted(endless.count(), "state"),
                                                   NameList(endless.states(), endless.count()));
  text += DescribeRadius(analysis);
  text += fmt::format("\nStarting from {}:\n", render::Printable(analysis.start()));
  if (analysis.endings_size() > 0) {
    text += fmt::format("Ends in: {}\nExpected moves: {}\n", ShareList(analysis.endings()),
                        FormatNumber(analysis.expected_steps()));
  }
  return text;
}

class Analyze : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Text({"--policy", "FILE", "The policy to describe; the best by default"}, policy_);
    flags.Text({"--explain", "STATE", "Show this state's Q values and their branches"}, explain_);
    flags.Switch("--shares-only", "Find only the long-run shares, which is quicker", shares_only_);
    output_.Declare(flags, "every state's long-run share as .csv");
    model_flags_.Declare(flags);
    flags.Examples({"bellman analyze examples/robot-4x3.grid --explain 2,1",
                    "bellman analyze stock.csv --discount 0.95 -o shares.csv"});
  }

  absl::StatusOr<Exit> Run() override {
    BELLMAN_RETURN_IF_ERROR(
        output_.Check({".csv"}, {model_flags_.file.path, model_flags_.final_values, policy_}));
    if (explain_ && shares_only_) {
      return UsageError("give --explain or --shares-only, not both");
    }
    BELLMAN_ASSIGN_OR_RETURN(const auto model, Model::Open(model_flags_));
    BELLMAN_ASSIGN_OR_RETURN(const v1::AnalyzeRequest request, Request(*model));
    std::vector<double> shares(request.all_shares() ? model->summary().state_count() : 0);
    const auto listen = [&](const v1::AnalyzeResponse& response) {
      for (int i = 0; i < response.shares().states_size(); ++i) {
        shares.at(response.shares().states(i)) = response.shares().values(i);
      }
      return absl::OkStatus();
    };
    BELLMAN_ASSIGN_OR_RETURN(const v1::Analysis analysis,
                             Follow(model->planner(), request, "Analyzing", listen));
    if (request.all_shares()) {
      BELLMAN_ASSIGN_OR_RETURN(const v1::StateValues states, model->ListStates());
      BELLMAN_RETURN_IF_ERROR(output_.SaveCsv(
          {states.states_size(),
           {{"state", [&](int row) { return Cell(states.state_names(row)); }},
            {"share", [&](int row) { return Cell(shares[states.states(row)]); }}}}));
    }
    BELLMAN_RETURN_IF_ERROR(output_.json ? PrintJson(*model, analysis)
                                         : Print(Text(*model, analysis)));
    return Exit::kDone;
  }

 private:
  absl::StatusOr<v1::AnalyzeRequest> Request(Model& model) const {
    auto request = model.Ask<v1::AnalyzeRequest>();
    if (policy_) {
      BELLMAN_ASSIGN_OR_RETURN(*request.mutable_policy(), model.ReadPolicy(*policy_));
    }
    if (model_flags_.file.start) {
      request.set_start(*model_flags_.file.start);
    }
    if (explain_) {
      request.set_explain(*explain_);
    }
    request.set_shares_only(shares_only_);
    request.set_all_shares(!output_.paths.empty());
    return request;
  }

  std::string Text(const Model& model, const v1::Analysis& analysis) const {
    std::string text = DescribeModel(model.title(), model.summary(), model.notes()) + "\n";
    if (!shares_only_) {
      text += (policy_ ? "The policy has " : "The model has ") +
              DescribeComponents(analysis, output_.all) +
              DescribeBehaviour(analysis, policy_ ? "The policy" : "The best policy");
    }
    // For a policy that ends, the shares only repeat the endings.
    if (const auto& shares = analysis.long_run_shares();
        !shares.empty() && (shares_only_ || !analysis.ends()) && output_.paths.empty()) {
      text += output_.Table(
          {shares.size(),
           {{"state", [&](int row) { return Cell(shares[row].state()); }},
            {"long-run share", [&](int row) { return Cell(shares[row].share()); }, 6}}},
          shares.size());
    }
    if (analysis.has_explanation()) {
      text += "\n" + DescribeState(analysis.explanation(), kExplainedDecimals);
    }
    return text + output_.Written();
  }

  absl::Status PrintJson(const Model& model, const v1::Analysis& analysis) const {
    JsonOutput json;
    if (shares_only_) {
      json.Field("start", analysis.start()).Key("long_run_shares").BeginArray();
      for (const v1::StateShare& share : analysis.long_run_shares()) {
        json.Object(share);
      }
      json.EndArray();
    } else {
      json.Members(analysis, {"seconds"});
    }
    json.Seconds({{"load", model.load_seconds()}, {"solve", analysis.seconds()}});
    json.List("notes", model.notes());
    return json.Finish();
  }

  ModelFlags model_flags_;
  OutputFlags output_;
  std::optional<std::string> policy_;
  std::optional<std::string> explain_;
  bool shares_only_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeAnalyze() { return std::make_unique<Analyze>(); }

}  // namespace bellman::cli
