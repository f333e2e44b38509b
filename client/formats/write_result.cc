#include "client/formats/write_result.h"

#include <vector>

#include "client/formats/csv_names.h"
#include "client/formats/messages.h"
#include "client/formats/npz_writer.h"
#include "client/formats/numbers.h"
#include "client/formats/output_file.h"
#include "client/formats/text.h"
#include "server/base/status.h"

namespace bellman::formats {
namespace {

// Whether each column of the piece is empty or has an entry for every state.
bool IsWhole(const v1::StateValues& piece) {
  const int size = piece.values_size();
  for (const int column :
       {piece.states_size(), piece.positions_size(), piece.state_names_size(),
        piece.action_names_size(), piece.biases_size(), piece.runner_up_names_size(),
        piece.gaps_size(), piece.tie_counts_size()}) {
    if (column != 0 && column != size) return false;
  }
  return true;
}

class CsvResultWriter : public ResultWriter {
 public:
  explicit CsvResultWriter(std::unique_ptr<OutputFile> file) : file_(std::move(file)) {}

  absl::Status Add(const v1::StateValues& piece) override {
    if (!IsWhole(piece) || piece.state_names_size() != piece.values_size()) {
      return absl::InternalError("a .csv result needs the name of every state");
    }
    std::string text = started_ ? "" : Header(piece);
    started_ = true;
    int tie = 0;
    for (int i = 0; i < piece.values_size(); ++i) {
      AppendName(text, piece.state_names(i));
      AppendNumber(text += ',', piece.values(i));
      if (!piece.action_names().empty()) AppendAction(text, piece.action_names(i));
      if (!piece.biases().empty()) AppendNumber(text += ',', piece.biases(i));
      if (!piece.runner_up_names().empty()) AppendAction(text, piece.runner_up_names(i));
      if (!piece.gaps().empty()) AppendNumber(text += ',', piece.gaps(i));
      if (!piece.tie_counts().empty()) {
        std::string tied;
        for (uint32_t k = 0; k < piece.tie_counts(i) && tie < piece.tied_names_size(); ++k) {
          tied.append(k > 0 ? " | " : "").append(piece.tied_names(tie++));
        }
        AppendAction(text, tied);
      }
      if (!piece.action_is().empty()) AppendAction(text, piece.action_is());
      text += '\n';
    }
    return file_->Write(text);
  }

  absl::Status Commit() override { return file_->Commit(); }

 private:
  static std::string Header(const v1::StateValues& piece) {
    std::string header = "state,value";
    if (!piece.action_names().empty()) header += ",action";
    if (!piece.biases().empty()) header += ",bias";
    if (!piece.runner_up_names().empty()) header += ",runner_up";
    if (!piece.gaps().empty()) header += ",gap";
    if (!piece.tie_counts().empty()) header += ",ties";
    if (!piece.action_is().empty()) header += ",action_is";
    return header + "\n";
  }

  static void AppendAction(std::string& text, const std::string& name) {
    text += ',';
    if (!name.empty()) AppendName(text, name);
  }

  std::unique_ptr<OutputFile> file_;
  bool started_ = false;
};

class NpzResultWriter : public ResultWriter {
 public:
  NpzResultWriter(std::unique_ptr<OutputFile> file, size_t states) : file_(std::move(file)) {
    states_.reserve(states);
    values_.reserve(states);
    positions_.reserve(states);
  }

  absl::Status Add(const v1::StateValues& piece) override {
    if (!IsWhole(piece)) return absl::InternalError("the columns of a result differ in length");
    const auto append = [](auto& all, const auto& column) {
      all.insert(all.end(), column.begin(), column.end());
    };
    append(states_, piece.states());
    append(values_, piece.values());
    append(positions_, piece.positions());
    append(biases_, piece.biases());
    append(runners_up_, piece.runner_up_actions());
    append(gaps_, piece.gaps());
    append(tie_counts_, piece.tie_counts());
    append(tied_actions_, piece.tied_actions());
    append(state_names_, piece.state_names());
    append(action_names_, piece.action_names());
    action_is_ = piece.action_is();
    return absl::OkStatus();
  }

  absl::Status Commit() override {
    NpzWriter npz(*file_);
    npz.Add("value", values_);
    npz.Add("action", positions_);
    // Numbers ascend, so the last one shows whether any was left out, as a grid's walls are.
    if (!states_.empty() && std::cmp_not_equal(states_.back() + 1, states_.size())) {
      npz.Add("state", states_);
    }
    if (!biases_.empty()) npz.Add("bias", biases_);
    if (!gaps_.empty()) {
      npz.Add("runner_up", runners_up_);
      npz.Add("gap", gaps_);
    }
    if (!tie_counts_.empty()) {
      npz.Add("tie_count", tie_counts_);
      npz.Add("ties", tied_actions_);
    }
    if (!state_names_.empty()) npz.AddText("state_name", state_names_);
    if (!action_names_.empty()) npz.AddText("action_name", action_names_);
    if (!action_is_.empty()) npz.AddText("action_is", {&action_is_, 1});
    return npz.Commit();
  }

 private:
  std::unique_ptr<OutputFile> file_;
  std::vector<double> values_, biases_, gaps_;
  std::vector<int32_t> states_, positions_, runners_up_, tie_counts_, tied_actions_;
  std::vector<std::string> state_names_, action_names_;
  std::string action_is_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<ResultWriter>> ResultWriter::Create(const std::string& path,
                                                                   size_t states) {
  const std::string extension = Extension(path);
  if (extension != "csv" && extension != "npz") {
    return FaultIn(path, "results are written as .csv or .npz");
  }
  BELLMAN_ASSIGN_OR_RETURN(std::unique_ptr<OutputFile> file, OutputFile::Create(path));
  if (extension == "csv") return std::make_unique<CsvResultWriter>(std::move(file));
  return std::make_unique<NpzResultWriter>(std::move(file), states);
}

}  // namespace bellman::formats
