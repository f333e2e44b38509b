#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "client/cli/describe.h"
#include "client/cli/state_views.h"
#include "client/cli/values_command.h"
#include "client/render/numbers.h"
#include "client/render/text.h"

namespace bellman::cli {
namespace {

using render::Cell;

// How much worse `own` is than `best`. It is never truly negative.
double Loss(double own, double best, const v1::Criterion& criterion) {
  return own == best ? 0 : std::max(0.0, criterion.minimize() ? own - best : best - own);
}

class Evaluate : public ValuesCommand {
  void DeclareOwn(Flags& flags) override {
    DeclarePolicy(flags, "A table of state, action [, probability], a result file, or arrows");
    flags.Choice({"--method", "NAME", "The fastest by default"}, {"direct", "components", "sweeps"},
                 method_);
    flags.Switch("--compare", "Also solve, and show what the policy loses against the best",
                 compare_);
    flags.Examples({"bellman evaluate stock.csv --discount 0.95 --policy today.csv --compare"});
  }

  absl::Status Ask(Model& model, ValueReport& report) override {
    report.ForGivenPolicy();
    if (compare_) {
      report.KeepAll();
      BELLMAN_RETURN_IF_ERROR(model.MakePrivate());
    }
    const v1::ModelSummary& summary = model.summary();
    if (!has_policy() &&
        summary.choice_count() > model.listed_states() - summary.terminal_count()) {
      return UsageError("--policy is required: this model has states with more than one action");
    }
    BELLMAN_ASSIGN_OR_RETURN(auto request, AskWithPolicy<v1::EvaluateRequest>(model));
    const bool stochastic = std::ranges::any_of(request.policy().entries(), [](const auto& entry) {
      return entry.probability() > 0 && entry.probability() < 1;
    });
    if (method_) {
      request.set_method(method_ == "direct"       ? v1::EVALUATION_METHOD_DIRECT
                         : method_ == "components" ? v1::EVALUATION_METHOD_COMPONENTS
                                                   : v1::EVALUATION_METHOD_SWEEPS);
    }
    BELLMAN_RETURN_IF_ERROR(report.Run(std::move(request), "Evaluating"));
    report.json().Field("stochastic", stochastic);
    if (stochastic) {
      report.AddText(
          "The policy is stochastic: these are its values, with each state's likeliest action.\n");
    }
    if (compare_) {
      auto solve = model.Ask<v1::SolveRequest>();
      solve.mutable_output()->set_view(v1::VIEW_NAMES);
      BELLMAN_ASSIGN_OR_RETURN(best_, Collect(model.planner(), solve, "Solving"));
      Compare(report);
    }
    return absl::OkStatus();
  }

  void Compare(ValueReport& report) {
    const v1::StateValues& own = report.kept();
    const v1::Criterion& criterion = report.result().criterion();
    v1::Result both = report.result();
    both.set_error_bound(std::nextafter(both.error_bound() + best_.result.error_bound(), INFINITY));
    const int decimals = ShownDecimals(both);
    const auto loss = [this, &own, &criterion](int row) {
      return Loss(own.values(row), best_.states.values(row), criterion);
    };

    render::Sheet sheet = StateSheet(own, decimals);
    sheet.columns.push_back(
        {"best_value", [this](int row) { return Cell(best_.states.values(row)); }, decimals});
    sheet.columns.push_back(ActionColumn("best_action", best_.states));
    sheet.columns.push_back({"loss", [loss](int row) { return Cell(loss(row)); }, decimals});

    // The rows that lose most are shown, in the model's order.
    std::vector<int> rows(sheet.rows);
    std::iota(rows.begin(), rows.end(), 0);
    std::ranges::stable_sort(rows, std::greater(), loss);
    const int worst = rows.front();
    rows.resize(std::min(sheet.rows, output().RowLimit()));
    std::ranges::sort(rows);
    if (std::ssize(rows) < sheet.rows && output().paths.empty()) {
      report.AddText("The states shown are those where the policy loses most.\n");
    }
    report.ShowInstead(std::move(sheet), std::move(rows));

    report.json().Field("largest_loss", loss(worst)).Field("loss_error_bound", both.error_bound());
    const std::string bound = std::isfinite(both.error_bound())
                                  ? "proven within " + render::FormatBound(both.error_bound())
                                  : "UNPROVEN";
    report.AddText(fmt::format("Largest loss against the best policy: {}{} ({})\n",
                               render::FormatValue(loss(worst), decimals),
                               loss(worst) > both.error_bound()
                                   ? ", from state " + render::Printable(own.state_names(worst))
                                   : "",
                               bound));
    if (both.has_start_value()) {
      const double start_loss = Loss(both.start_value(), best_.result.start_value(), criterion);
      report.json().Field("start_loss", start_loss);
      report.AddText("Loss from the start: " + render::FormatValue(start_loss, decimals) + "\n");
    }
    if (!best_.result.converged()) {
      report.AddText("NOT CONVERGED: the search for the best policy stopped early.\n");
      report.MarkStoppedEarly();
    }
  }

  std::optional<std::string> method_;
  bool compare_ = false;
  Answer best_;
};

}  // namespace

std::unique_ptr<Command> MakeEvaluate() { return std::make_unique<Evaluate>(); }

}  // namespace bellman::cli
