#include "client/cli/policy_scan.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "client/cli/state_views.h"
#include "client/render/numbers.h"

namespace bellman::cli {
namespace {

constexpr size_t kMostMaps = 12;

// The shortest decimal within `slack` of `value`, so that what is printed is what was solved.
double Round(double value, double slack) {
  for (int decimals = 0; decimals < 20; ++decimals) {
    const double rounded = std::stod(fmt::format("{:.{}f}", value, decimals)) + 0.0;
    if (std::abs(rounded - value) <= slack) {
      return rounded;
    }
  }
  return value;
}

class Scanner {
 public:
  Scanner(Model& model, const ScanPlan& plan) : model_(model), plan_(plan) {}

  absl::StatusOr<PolicyScan> Run() && {
    BELLMAN_ASSIGN_OR_RETURN(Sample last, SolveAt(plan_.from));
    scan_.first = last.answer;
    Record(last);
    KeepMap(last);
    const auto steps = static_cast<double>(plan_.steps);
    for (uint64_t step = 1; step <= plan_.steps; ++step) {
      fraction_ = static_cast<double>(step - 1) / steps;
      const double even = std::lerp(plan_.from, plan_.to, static_cast<double>(step) / steps);
      const double slack = step < plan_.steps ? std::abs(plan_.to - plan_.from) / steps / 1000 : 0;
      BELLMAN_ASSIGN_OR_RETURN(Sample next, SolveAt(Round(even, slack)));
      Record(next);
      BELLMAN_RETURN_IF_ERROR(Narrow(last, next));
      last = std::move(next);
    }
    return std::move(scan_);
  }

 private:
  struct Sample {
    double value;
    Answer answer;
  };

  absl::StatusOr<Sample> SolveAt(double value) {
    bar_.Show(fraction_, fmt::format("{} {}", plan_.setting, value));
    v1::EditModelRequest edit;
    edit.set_session(model_.session().name());
    if (plan_.setting == "discount") {
      edit.mutable_edit()->set_discount(value);
    } else if (plan_.setting == "slip") {
      edit.mutable_edit()->set_slip(value);
    } else {
      edit.mutable_edit()->set_step_reward(value);
    }
    BELLMAN_RETURN_IF_ERROR(model_.planner().Call(edit).status());
    auto solve = model_.Ask<v1::SolveRequest>();
    solve.mutable_output()->set_view(v1::VIEW_NAMES);
    BELLMAN_ASSIGN_OR_RETURN(Answer answer, Collect(model_.planner(), solve, "Solving"));
    ++scan_.solves;
    scan_.unconverged += answer.result.converged() ? 0 : 1;
    scan_.error_bound = std::max(scan_.error_bound, answer.result.error_bound());
    scan_.seconds += answer.result.seconds();
    return Sample{value, std::move(answer)};
  }

  // Reports the changes between two samples, in order.
  absl::Status Narrow(const Sample& low, const Sample& high) {
    const v1::StateValues& before = low.answer.states;
    const v1::StateValues& after = high.answer.states;
    if (std::ranges::equal(before.positions(), after.positions())) {
      return absl::OkStatus();
    }
    const double width = std::abs(high.value - low.value);
    const double middle = Round(std::midpoint(low.value, high.value), width / 4);
    if (width > plan_.precision * (1 + 1e-9) && middle != low.value && middle != high.value) {
      BELLMAN_ASSIGN_OR_RETURN(const Sample sample, SolveAt(middle));
      BELLMAN_RETURN_IF_ERROR(Narrow(low, sample));
      return Narrow(sample, high);
    }
    for (int row = 0; row < before.states_size(); ++row) {
      if (before.positions(row) != after.positions(row)) {
        scan_.changes.push_back({low.value, high.value, before.state_names(row),
                                 before.action_names(row), after.action_names(row)});
      }
    }
    KeepMap(high);
    return absl::OkStatus();
  }

  void Record(const Sample& sample) {
    scan_.points.push_back({sample.value, sample.answer.result});
    scan_.points.back().result.clear_history();
  }

  void KeepMap(const Sample& sample) {
    if (plan_.keep_maps && scan_.maps.size() < kMostMaps) {
      scan_.maps.push_back(GridMap(model_.summary(), sample.answer.states));
      scan_.maps.back().caption = fmt::format("{} {}", plan_.setting, sample.value);
    }
  }

  Model& model_;
  const ScanPlan& plan_;
  PolicyScan scan_;
  ProgressBar bar_{"Scanning"};
  double fraction_ = 0;
};

}  // namespace

absl::StatusOr<PolicyScan> ScanPolicy(Model& model, const ScanPlan& plan) {
  BELLMAN_RETURN_IF_ERROR(model.MakePrivate());
  return Scanner(model, plan).Run();
}

}  // namespace bellman::cli
