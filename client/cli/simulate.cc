#include <fmt/core.h>

#include <algorithm>

#include "client/cli/command.h"
#include "client/cli/describe.h"
#include "client/cli/episodes.h"
#include "client/cli/json_output.h"
#include "client/cli/model.h"
#include "client/cli/output.h"
#include "client/cli/progress.h"
#include "client/cli/state_views.h"
#include "client/render/charts.h"
#include "client/render/numbers.h"
#include "client/render/text.h"

namespace bellman::cli {
namespace {

constexpr uint64_t kTerminalBins = 16;
constexpr uint64_t kUsualEpisodes = 10'000;
constexpr uint64_t kUsualLongRuns = 100;

template <typename Number>
std::span<const Number> Span(const google::protobuf::RepeatedField<Number>& numbers) {
  return {numbers.data(), static_cast<size_t>(numbers.size())};
}

class Simulate : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Text({"--policy", "FILE", "The policy to follow; the best by default"}, policy_);
    flags.Count({"--episodes", "N", "How many; 10,000 by default, or 100 with --average"}, 1,
                UINT64_MAX, episodes_);
    flags.Count({"--seed", "S", "The same seed gives the same episodes; 0 by default"}, 0,
                UINT64_MAX, seed_);
    flags.Count({"--max-steps", "N", "Cut episodes off after N moves"}, 1, UINT64_MAX, max_steps_);
    flags.Count({"--trajectories", "N", "Show the first N episodes move by move"}, 0, UINT32_MAX,
                trajectories_);
    flags.Count({"--bins", "N", "Bins in the histogram"}, 1, UINT32_MAX, bins_);
    output_.Declare(flags, "a picture as .svg, or the trajectories as .csv");
    flags.Choice({"--picture", "KIND", "What an .svg shows"}, {"histogram", "path"}, picture_);
    model_flags_.Declare(flags);
    flags.Examples({"bellman simulate examples/slippery-4x4.grid --start 13 -o returns.svg",
                    "bellman simulate examples/robot-4x3.grid -o path.svg --picture path",
                    "bellman simulate stock.csv --discount 0.95 --start 0 --policy today.csv"});
  }

  absl::StatusOr<Exit> Run() override {
    BELLMAN_RETURN_IF_ERROR(output_.Check(
        {".csv", ".svg"}, {model_flags_.file.path, model_flags_.final_values, policy_}));
    if (picture_ && !output_.Wants(".svg")) {
      return UsageError("--picture needs -o FILE.svg");
    }
    BELLMAN_ASSIGN_OR_RETURN(const auto model, Model::Open(model_flags_));
    if (DrawsPath() && !model->is_grid()) {
      return UsageError("--picture path is for grids; -o FILE.csv saves any model's trajectories");
    }
    if (!start() && !model->summary().has_start()) {
      return absl::InvalidArgumentError(
          "the model does not say where to start: give --start STATE");
    }
    BELLMAN_ASSIGN_OR_RETURN(const v1::SimulateRequest request, Prepare(*model));
    BELLMAN_ASSIGN_OR_RETURN(
        simulation_, Follow(model->planner(), request, "Simulating", [&](const auto& response) {
          episodes_seen_.Add(response.trajectory());
          return absl::OkStatus();
        }));
    BELLMAN_RETURN_IF_ERROR(output_.SaveCsv(episodes_seen_.Sheet()));
    if (output_.Wants(".svg")) {
      BELLMAN_RETURN_IF_ERROR(output_.SaveSvg(DrawsPath() ? Path(*model) : Histogram(*model)));
    }
    BELLMAN_RETURN_IF_ERROR(output_.json ? PrintJson(*model) : Print(Text(*model)));
    const bool done = simulation_.episodes() >= request.episodes() && !SolveStoppedEarly();
    return done ? Exit::kDone : Exit::kStoppedEarly;
  }

 private:
  const std::optional<std::string>& start() const { return model_flags_.file.start; }
  uint64_t Wanted() const {
    return episodes_.value_or(model_flags_.criterion.average ? kUsualLongRuns : kUsualEpisodes);
  }
  bool DrawsPath() const { return picture_ == "path"; }
  bool SolveStoppedEarly() const { return !policy_ && !values_.result.converged(); }

  // There is none for a start that is spread over states of both infinities.
  std::optional<double> StartValue() const {
    const v1::Result& result = values_.result;
    return result.has_start_value() ? std::optional(result.start_value()) : std::nullopt;
  }

  // Finds the policy to follow, and what it is worth.
  absl::StatusOr<v1::SimulateRequest> Prepare(Model& model) {
    v1::Policy policy;
    if (policy_) {
      BELLMAN_ASSIGN_OR_RETURN(policy, model.ReadPolicy(*policy_));
      // A script has "evaluate" for the exact value, which can take longer than the episodes.
      if (!output_.json || output_.Wants(".svg")) {
        BELLMAN_RETURN_IF_ERROR(Evaluate(model, policy));
      }
    } else {
      BELLMAN_RETURN_IF_ERROR(FindBest(model));
    }
    auto request = model.Ask<v1::SimulateRequest>();
    if (policy_) {
      *request.mutable_policy() = std::move(policy);
    }
    if (start()) {
      request.set_start(*start());
    }
    if (max_steps_) {
      request.set_max_steps(*max_steps_);
    }
    request.set_episodes(Wanted());
    request.set_seed(seed_.value_or(0));
    request.set_trajectories(std::max<uint64_t>(trajectories_.value_or(0),
                                                DrawsPath() || output_.Wants(".csv") ? 1 : 0));
    request.set_bins(bins_.value_or(output_.json || output_.Wants(".svg") ? 0 : kTerminalBins));
    return request;
  }

  absl::Status Evaluate(Model& model, const v1::Policy& policy) {
    auto request = model.Ask<v1::EvaluateRequest>();
    *request.mutable_policy() = policy;
    request.mutable_output()->set_view(start() || DrawsPath() ? v1::VIEW_NAMES : v1::VIEW_NONE);
    BELLMAN_ASSIGN_OR_RETURN(values_, Collect(model.planner(), request, "Evaluating"));
    if (!start()) {
      exact_ = StartValue();
      return absl::OkStatus();
    }
    const auto& names = values_.states.state_names();
    if (const auto found = std::ranges::find(names, model.ListedName(*start()));
        found != names.end()) {
      exact_ = values_.states.values(static_cast<int>(found - names.begin()));
    }
    return absl::OkStatus();
  }

  // Uses the session's solution if it answers the question; otherwise solves.
  absl::Status FindBest(Model& model) {
    const v1::Session& session = model.session();
    if (session.has_solution() && session.solution().revision() == session.revision() &&
        !model.Ask<v1::SolveRequest>().has_criterion() && !DrawsPath()) {
      values_.result = session.solution();
    } else {
      BELLMAN_RETURN_IF_ERROR(model.MakePrivate());
      auto request = model.Ask<v1::SolveRequest>();
      request.mutable_output()->set_view(DrawsPath() ? v1::VIEW_NUMBERS : v1::VIEW_NONE);
      BELLMAN_ASSIGN_OR_RETURN(values_, Collect(model.planner(), request, "Solving"));
    }
    exact_ = StartValue();
    if (start()) {
      v1::QueryRequest query;
      query.set_session(model.session().name());
      query.add_states(*start());
      BELLMAN_ASSIGN_OR_RETURN(const auto response, model.planner().Call(query));
      exact_ = response.states().at(0).value();
    }
    return absl::OkStatus();
  }

  // The exact value, if it is known well enough to be called that.
  std::optional<double> Exact() const { return values_.result.converged() ? exact_ : std::nullopt; }

  std::string Subject() const {
    return fmt::format(
        "{} of {} policy from {}, seed {}", render::Counted(simulation_.episodes(), "episode"),
        policy_               ? "the given"
        : SolveStoppedEarly() ? "an UNPROVEN"
                              : "the best",
        start() ? "state " + render::Printable(*start()) : "the start", simulation_.seed());
  }

  std::string Histogram(const Model& model) const {
    std::vector<render::Marker> markers;
    if (Exact()) {
      markers.push_back(
          {"exact value " + render::FormatValue(*exact_, ShownDecimals(values_.result)), *exact_});
    }
    markers.push_back({"mean " + DescribeMean(simulation_), simulation_.mean()});
    const v1::Histogram& bins = simulation_.histogram();
    return render::HistogramChart(Span(bins.edges()), Span(bins.counts()), markers,
                                  {model.title(), Subject()});
  }

  std::string Path(const Model& model) const {
    std::vector maps = {GridMap(model.summary(), values_.states)};
    maps[0].path = episodes_seen_.FirstPath();
    return GridPicture(
        maps, ShownDecimals(values_.result), values_.result.criterion(),
        {model.title(), fmt::format("One episode with seed {}: {}", simulation_.seed(),
                                    episodes_seen_.DescribeFirst())});
  }

  std::string Text(const Model& model) const {
    std::string text = DescribeModel(model.title(), model.summary(), model.notes()) + Subject() +
                       "\nValue: " + DescribeCriterion(simulation_.criterion(), false) + "\n\n";
    if (trajectories_ > 0 && !output_.Wants(".csv")) {
      const render::Sheet sheet = episodes_seen_.Sheet();
      text += output_.Table(sheet, sheet.rows) + "\n";
    }
    if (!output_.Wants(".svg")) {
      const v1::Histogram& bins = simulation_.histogram();
      text += render::TerminalHistogram(Span(bins.edges()), Span(bins.counts()), Exact(),
                                        OutputScreen()) +
              "\n";
    }
    text += DescribeSimulation(simulation_);
    if (Exact()) {
      text += fmt::format("Exact value: {} ({})\n",
                          render::FormatValue(*exact_, ShownDecimals(values_.result)),
                          DescribeBound(values_.result.error_bound()));
    } else if (SolveStoppedEarly()) {
      text += DescribeResult(values_.result, model.summary(), true);
    }
    if (simulation_.episodes() < Wanted()) {
      text += "STOPPED EARLY: the time limit came before the last episode.\n";
    }
    return text + output_.Written();
  }

  absl::Status PrintJson(const Model& model) const {
    JsonOutput json;
    json.Members(simulation_, {"seconds"});
    if (Exact()) {
      json.Field("value", *exact_).Field("error_bound", values_.result.error_bound());
    }
    json.Seconds({{"load", model.load_seconds()},
                  {"solve", values_.result.seconds()},
                  {"simulate", simulation_.seconds()}});
    json.List("notes", model.notes());
    if (trajectories_ > 0 && !output_.Wants(".csv")) {
      json.Key("trajectories").BeginArray();
      for (const v1::Trajectory& episode : episodes_seen_.all()) {
        json.Object(episode);
      }
      json.EndArray();
    }
    return json.Finish();
  }

  ModelFlags model_flags_;
  OutputFlags output_;
  std::optional<std::string> policy_;
  std::optional<std::string> picture_;
  std::optional<uint64_t> episodes_;
  std::optional<uint64_t> seed_;
  std::optional<uint64_t> max_steps_;
  std::optional<uint64_t> trajectories_;
  std::optional<uint64_t> bins_;

  Answer values_;
  std::optional<double> exact_;
  v1::Simulation simulation_;
  Episodes episodes_seen_;
};

}  // namespace

std::unique_ptr<Command> MakeSimulate() { return std::make_unique<Simulate>(); }

}  // namespace bellman::cli
