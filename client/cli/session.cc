// The session commands, but for edit.

#include <fmt/core.h>

#include "client/cli/json_output.h"
#include "client/cli/model.h"
#include "client/cli/server_command.h"
#include "client/cli/value_report.h"
#include "client/render/numbers.h"
#include "client/render/table.h"
#include "client/render/text.h"

namespace bellman::cli {
namespace {

constexpr const char* kTemporaryHelp = "Keep it in memory only, until it has an hour unused";

class Create : public ServerCommand {
  void DeclareOwn(Flags& flags) override {
    DeclareName(flags);
    flags.Text({.name = "MODEL", .help = "The model file", .required = true}, file_.path);
    flags.Switch("--temporary", kTemporaryHelp, temporary_);
    criterion_.Declare(flags);
    file_.Declare(flags);
    flags.Examples({"bellman session create robot city.map --goal 10,20 --slip 0.1"});
  }

  absl::Status RunOn(Planner& planner) override {
    BELLMAN_ASSIGN_OR_RETURN(const v1::Criterion criterion, criterion_.Criterion());
    BELLMAN_ASSIGN_OR_RETURN(Uploaded uploaded,
                             UploadFile(planner, file_, criterion, name(), temporary_));
    if (file_.start && !uploaded.info.grid) {
      uploaded.info.notes.emplace_back(
          "--start is kept only for grids: give it when you simulate.");
    }
    return PrintSession(uploaded.session, uploaded.info.notes);
  }

  FileFlags file_;
  CriterionFlags criterion_;
  bool temporary_ = false;
};

class List : public ServerCommand {
  void DeclareOwn(Flags& /*flags*/) override {}

  absl::Status RunOn(Planner& planner) override {
    v1::ListSessionsRequest request;
    v1::ListSessionsResponse all;
    do {
      BELLMAN_ASSIGN_OR_RETURN(const auto page, planner.Call(request));
      all.mutable_sessions()->MergeFrom(page.sessions());
      request.set_page_token(page.next_page_token());
    } while (!request.page_token().empty());
    if (json()) {
      JsonOutput json;
      json.Members(all, {"next_page_token"});
      return json.Finish();
    }
    render::Table table;
    table.AddColumn("session");
    for (const char* heading : {"revision", "states", "transitions", "memory"}) {
      table.AddColumn(heading, render::Table::Align::kRight);
    }
    for (const v1::Session& session : all.sessions()) {
      const v1::ModelSummary& model = session.model();
      table.Add(session.name());
      table.Add(std::to_string(session.revision()));
      table.Add(render::FormatCount(model.state_count() - model.wall_count()));
      table.Add(render::FormatCount(model.transition_count()));
      table.Add(render::FormatBytes(model.memory_bytes()));
    }
    return Print(all.sessions().empty() ? "No sessions.\n" : table.Draw(SIZE_MAX));
  }
};

class Show : public ServerCommand {
  void DeclareOwn(Flags& flags) override { DeclareName(flags); }

  absl::Status RunOn(Planner& planner) override {
    BELLMAN_ASSIGN_OR_RETURN(const auto response, planner.GetSession(name()));
    return PrintSession(response.session());
  }
};

class Fork : public ServerCommand {
  void DeclareOwn(Flags& flags) override {
    DeclareName(flags);
    flags.Text({.name = "COPY", .help = "The new session", .required = true}, copy_);
    flags.Switch("--temporary", kTemporaryHelp, temporary_);
  }

  absl::Status RunOn(Planner& planner) override {
    BELLMAN_ASSIGN_OR_RETURN(const v1::Session copy, planner.Fork(name(), *copy_, temporary_));
    return PrintSession(copy);
  }

  std::optional<std::string> copy_;
  bool temporary_ = false;
};

class Delete : public ServerCommand {
  void DeclareOwn(Flags& flags) override { DeclareName(flags); }

  absl::Status RunOn(Planner& planner) override {
    v1::DeleteSessionRequest request;
    request.set_session(name());
    BELLMAN_RETURN_IF_ERROR(planner.Call(request).status());
    if (!json()) {
      return Print("Deleted " + render::Printable(name()) + "\n");
    }
    JsonOutput json;
    json.Field("deleted", name());
    return json.Finish();
  }
};

class Result : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Text(SessionNameFlag(), model_flags_.session);
    report_flags_.Declare(flags);
    model_flags_.server.Declare(flags);
  }

  absl::StatusOr<Exit> Run() override {
    BELLMAN_RETURN_IF_ERROR(report_flags_.Check({}));
    BELLMAN_ASSIGN_OR_RETURN(const auto model, Model::Open(model_flags_));
    ValueReport report(report_flags_, *model);
    v1::ReadResultRequest request;
    request.set_session(model->session().name());
    BELLMAN_ASSIGN_OR_RETURN(*request.mutable_output(), report.Begin());
    BELLMAN_RETURN_IF_ERROR(
        model->planner().Stream(request, [&](const v1::ReadResultResponse& response) {
          if (response.has_states()) {
            return report.Add(response.states());
          }
          report.End(response.result());
          return absl::OkStatus();
        }));
    const bool stale = report.result().revision() < model->session().revision();
    report.json().Field("stale", stale);
    if (stale) {
      report.AddText(fmt::format("STALE: this is for revision {}, and the model is at {}.\n",
                                 report.result().revision(), model->session().revision()));
    }
    return report.Finish();
  }

 private:
  ModelFlags model_flags_;
  ReportFlags report_flags_;
};

}  // namespace

std::unique_ptr<Command> MakeSessionCreate() { return std::make_unique<Create>(); }
std::unique_ptr<Command> MakeSessionList() { return std::make_unique<List>(); }
std::unique_ptr<Command> MakeSessionShow() { return std::make_unique<Show>(); }
std::unique_ptr<Command> MakeSessionResult() { return std::make_unique<Result>(); }
std::unique_ptr<Command> MakeSessionFork() { return std::make_unique<Fork>(); }
std::unique_ptr<Command> MakeSessionDelete() { return std::make_unique<Delete>(); }

}  // namespace bellman::cli
