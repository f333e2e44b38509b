#include "client/formats/write_model.h"

#include "client/formats/messages.h"
#include "client/formats/model_files.h"
#include "client/formats/text.h"
#include "server/base/status.h"

namespace bellman::formats {
namespace {

// Neither format holds these parts of a criterion.
void NoteQuestion(const v1::Criterion& criterion, std::vector<std::string>& notes) {
  const auto note = [&](const std::string& flag) {
    notes.push_back(fmt::format("The file does not hold the question: give {} again.", flag));
  };
  if (criterion.has_horizon()) note(fmt::format("--horizon {}", criterion.horizon()));
  if (criterion.average()) note("--average");
  if (!criterion.reach().empty()) note("--reach " + Quote(criterion.reach()));
  if (!criterion.until().empty()) note("--until " + Quote(criterion.until()));
  if (criterion.final_values_size() > 0) note("the final values");
}

class CollectingWriter : public ModelWriter {
 public:
  explicit CollectingWriter(std::unique_ptr<OutputFile> file) : file_(std::move(file)) {}

  absl::Status Write(const v1::UploadSessionRequest& request) override {
    if (request.start().header().has_grid()) {
      return FaultIn(file_->path(), "a grid or map cannot be converted; solve it as it is");
    }
    model_.Add(request);
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<std::string>> Commit() override {
    if (model_.has_terminal_values) {
      return FaultIn(file_->path(), "the model has terminal values, which this format cannot hold");
    }
    model_.Finish();
    std::vector<std::string> notes;
    NoteQuestion(model_.header.criterion(), notes);
    BELLMAN_RETURN_IF_ERROR(Extension(file_->path()) == "csv"
                                ? WriteCsvModel(model_, *file_, notes)
                                : WriteNpzModel(std::move(model_), *file_, notes));
    return notes;
  }

 private:
  std::unique_ptr<OutputFile> file_;
  CollectedModel model_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<ModelWriter>> ModelWriter::Create(const std::string& path) {
  if (Extension(path) != "csv" && Extension(path) != "npz") {
    return FaultIn(path, "models are written as .csv or .npz");
  }
  BELLMAN_ASSIGN_OR_RETURN(std::unique_ptr<OutputFile> file, OutputFile::Create(path));
  return std::make_unique<CollectingWriter>(std::move(file));
}

}  // namespace bellman::formats
