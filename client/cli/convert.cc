#include "client/cli/command.h"
#include "client/cli/console.h"
#include "client/cli/describe.h"
#include "client/cli/json_output.h"
#include "client/cli/model.h"
#include "client/cli/output.h"
#include "client/formats/write_model.h"
#include "server/base/status.h"

namespace bellman::cli {
namespace {

class Convert : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Text({.name = "MODEL", .help = "The model file to read", .required = true}, file_.path);
    flags.Text({.name = "OUTPUT,-o,--output",
                .value = "FILE",
                .help = "The .csv or .npz to write",
                .required = true},
               path_);
    DeclareJson(flags, json_);
    criterion_.Declare(flags);
    file_.Declare(flags);
    flags.Examples({"bellman convert protocol.drn protocol.csv",
                    "bellman convert stock.csv stock.npz --discount 0.95"});
  }

  absl::StatusOr<Exit> Run() override {
    const OutputFlags output = {.paths = {*path_}};
    BELLMAN_RETURN_IF_ERROR(output.Check({".csv", ".npz"}, {file_.path}));
    BELLMAN_ASSIGN_OR_RETURN(const v1::Criterion criterion, criterion_.Criterion());
    BELLMAN_ASSIGN_OR_RETURN(const auto writer, formats::ModelWriter::Create(*path_));
    // The service is what checks a model.
    Planner planner(InProcessChannel());
    BELLMAN_ASSIGN_OR_RETURN(Uploaded uploaded,
                             UploadFile(planner, file_, criterion, "", true, writer.get()));
    BELLMAN_ASSIGN_OR_RETURN(const auto losses, writer->Commit());
    std::vector<std::string>& notes = uploaded.info.notes;
    notes.insert(notes.end(), losses.begin(), losses.end());
    if (json_) {
      JsonOutput json;
      json.Key("model");
      json.Object(uploaded.session.model());
      json.List("notes", notes);
      BELLMAN_RETURN_IF_ERROR(json.Finish());
    } else {
      BELLMAN_RETURN_IF_ERROR(
          Print(DescribeModel(*file_.path, uploaded.session.model(), notes) + output.Written()));
    }
    return Exit::kDone;
  }

 private:
  FileFlags file_;
  CriterionFlags criterion_;
  std::optional<std::string> path_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeConvert() { return std::make_unique<Convert>(); }

}  // namespace bellman::cli
