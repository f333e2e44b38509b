#include "client/cli/model.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/numbers.h>
#include <fmt/core.h>

#include <filesystem>
#include <random>
#include <unordered_map>

#include "client/cli/console.h"
#include "client/cli/loose_ends.h"
#include "client/cli/progress.h"
#include "client/formats/read_policy.h"
#include "client/render/numbers.h"
#include "server/base/status.h"

namespace bellman::cli {
namespace {

// Passes an upload on, showing how far it has come.
class WatchedSink : public formats::UploadSink {
 public:
  WatchedSink(UploadSink& server, UploadSink* copy, LooseEnds& loose_ends)
      : server_(server), copy_(copy), loose_ends_(loose_ends) {}

  absl::Status Write(const v1::UploadSessionRequest& request) override {
    expected_ += request.start().header().outcome_count();
    sent_ += request.choices().next_states_size() + request.table().next_states_size();
    has_names_ = has_names_ || request.names().states_size() > 0;
    loose_ends_.Add(request);
    bar_.Show(expected_ > 0
                  ? std::optional(static_cast<double>(sent_) / static_cast<double>(expected_))
                  : std::nullopt,
              render::Counted(sent_, "transition"));
    BELLMAN_RETURN_IF_ERROR(server_.Write(request));
    return copy_ == nullptr ? absl::OkStatus() : copy_->Write(request);
  }

  bool has_names() const { return has_names_; }

 private:
  UploadSink& server_;
  UploadSink* copy_;
  LooseEnds& loose_ends_;
  ProgressBar bar_{"Loading"};
  uint64_t expected_ = 0;
  uint64_t sent_ = 0;
  bool has_names_ = false;
};

// Made up here, so that the session can be deleted even if the reply that names it is lost.
std::string TemporaryName() {
  std::random_device random;
  return fmt::format("temporary-{:08x}{:08x}", random(), random());
}

absl::Status CheckSource(const ModelFlags& flags) {
  if (flags.file.path.has_value() == flags.session.has_value()) {
    return UsageError(flags.session ? "give a model file or --session, not both"
                                    : "give a model file, or --session NAME");
  }
  if (const auto flag = flags.file.AnyGiven(); flag && flags.session) {
    return UsageError(*flag + " is for files; \"bellman session edit\" changes a session");
  }
  const std::filesystem::path path = flags.file.path.value_or("");
  if (std::error_code ignored; flags.file.path && path == path.stem() && !exists(path, ignored)) {
    return absl::NotFoundError(
        fmt::format("there is no file \"{0}\"; for a session, give --session {0}", path.string()));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Uploaded> UploadFile(Planner& planner, const FileFlags& file,
                                    const v1::Criterion& criterion, const std::string& session,
                                    bool temporary, formats::UploadSink* copy) {
  Uploaded uploaded;
  LooseEnds loose_ends;
  const auto read = [&](formats::UploadSink& server) {
    WatchedSink sink(server, copy, loose_ends);
    BELLMAN_ASSIGN_OR_RETURN(uploaded.info,
                             formats::ReadModel(*file.path, file.Options(criterion), sink));
    uploaded.has_names = sink.has_names();
    return absl::OkStatus();
  };
  absl::StatusOr<v1::Session> created = planner.Upload(session, temporary, read);
  // Also for a table that is refused, so that one run shows all that needs a look.
  PrintAside(loose_ends.Warning(*file.path));
  BELLMAN_ASSIGN_OR_RETURN(uploaded.session, std::move(created));
  return uploaded;
}

absl::StatusOr<std::unique_ptr<Model>> Model::Open(const ModelFlags& flags) {
  BELLMAN_RETURN_IF_ERROR(CheckSource(flags));
  BELLMAN_ASSIGN_OR_RETURN(v1::Criterion criterion, flags.criterion.Criterion());
  BELLMAN_ASSIGN_OR_RETURN(Planner planner, flags.session || flags.server.address
                                                ? Planner::Remote(flags.server)
                                                : Planner(InProcessChannel()));
  std::unique_ptr<Model> model(new Model(std::move(planner)));
  model->criterion_ = std::move(criterion);
  model->limits_ = flags.limits.Limits();
  BELLMAN_RETURN_IF_ERROR(model->Load(flags));
  if (flags.final_values) {
    BELLMAN_RETURN_IF_ERROR(model->ReadFinalValues(*flags.final_values));
  }
  return model;
}

Model::~Model() {
  if (temporary_ && !planner_.in_process()) {
    planner_.Discard(*temporary_);
  }
}

absl::Status Model::Load(const ModelFlags& flags) {
  if (flags.session) {
    BELLMAN_ASSIGN_OR_RETURN(const auto response, planner_.GetSession(*flags.session));
    loaded_ = {.session = response.session(),
               .has_names = response.has_names() && response.session().model().grid_width() == 0};
    title_ = *flags.session;
    return absl::OkStatus();
  }
  const Stopwatch stopwatch;
  title_ = std::filesystem::path(*flags.file.path).filename();
  temporary_ = TemporaryName();
  v1::Criterion own = criterion_;
  if (flags.criterion.reach) {
    own.clear_minimize();  // the file's direction says which infinity marks a choice as unavailable
  }
  BELLMAN_ASSIGN_OR_RETURN(loaded_, UploadFile(planner_, flags.file, own, *temporary_, true));
  load_seconds_ = stopwatch.Seconds();
  return absl::OkStatus();
}

absl::Status Model::MakePrivate() {
  if (temporary_) {
    return absl::OkStatus();
  }
  temporary_ = TemporaryName();
  BELLMAN_ASSIGN_OR_RETURN(loaded_.session,
                           planner_.Fork(session().name(), *temporary_, /*temporary=*/true));
  return absl::OkStatus();
}

absl::StatusOr<v1::Policy> Model::ReadPolicy(const std::string& path) {
  std::optional<v1::Grid>& grid = loaded_.info.grid;
  if (is_grid() && !grid) {
    BELLMAN_ASSIGN_OR_RETURN(const auto response,
                             planner_.GetSession(session().name(), /*with_grid=*/true));
    grid = response.grid();
  }
  return formats::ReadPolicy(path, grid ? &*grid : nullptr);
}

absl::StatusOr<v1::StateValues> Model::ListStates() {
  // Any model can be solved for one move, in one pass. A copy takes that solution.
  v1::SolveRequest request;
  request.set_session(TemporaryName());
  request.mutable_criterion()->set_horizon(1);
  request.mutable_output()->set_view(v1::VIEW_NAMES);
  const absl::Cleanup discard = [&] { planner_.Discard(request.session()); };
  BELLMAN_RETURN_IF_ERROR(
      planner_.Fork(session().name(), request.session(), /*temporary=*/true).status());
  BELLMAN_ASSIGN_OR_RETURN(Answer answer, Collect(planner_, request, "Listing states"));
  return std::move(answer.states);
}

std::string Model::ListedName(const std::string& state) const {
  const size_t comma = state.find(',');
  uint32_t column = 0;
  uint32_t row = 0;
  if (comma == std::string::npos || !absl::SimpleAtoi(state.substr(0, comma), &column) ||
      !absl::SimpleAtoi(state.substr(comma + 1), &row) || column >= summary().grid_width()) {
    return state;
  }
  return std::to_string((uint64_t{row} * summary().grid_width()) + column);
}

absl::Status Model::ReadFinalValues(const std::string& path) {
  BELLMAN_ASSIGN_OR_RETURN(const auto given, formats::ReadStateValues(path));
  BELLMAN_ASSIGN_OR_RETURN(const v1::StateValues states, ListStates());
  std::unordered_map<std::string_view, uint32_t> numbers;
  for (int i = 0; i < states.states_size(); ++i) {
    numbers.emplace(states.state_names(i), states.states(i));
  }
  criterion_.mutable_final_values()->Resize(static_cast<int>(summary().state_count()), 0);
  for (const auto& [state, value] : given) {
    const auto found = numbers.find(ListedName(state));
    if (found == numbers.end()) {
      return absl::InvalidArgumentError(fmt::format("{}: there is no state \"{}\"", path, state));
    }
    criterion_.set_final_values(static_cast<int>(found->second), value);
  }
  return absl::OkStatus();
}

}  // namespace bellman::cli
