#include "client/cli/read_choices.h"

#include "client/formats/read_model.h"
#include "server/base/status.h"

namespace bellman::cli {
namespace {

class TableSink : public formats::UploadSink {
 public:
  absl::Status Write(const v1::UploadSessionRequest& request) override {
    criterion_.MergeFrom(request.start().header().criterion());
    names_.MergeFrom(request.names());
    table_.MergeFrom(request.table());
    return absl::OkStatus();
  }

  v1::Model Named() const {
    const auto name = [](const auto& names, uint32_t number) {
      return names.empty() ? std::to_string(number) : names.at(static_cast<int>(number));
    };
    v1::Model model;
    *model.mutable_criterion() = criterion_;
    for (int row = 0; row < table_.states_size(); ++row) {
      v1::Transition& transition = *model.add_transitions();
      transition.set_state(name(names_.states(), table_.states(row)));
      transition.set_action(
          name(names_.actions(), table_.actions().empty() ? 0 : table_.actions(row)));
      transition.set_next_state(name(names_.states(), table_.next_states(row)));
      transition.set_probability(table_.probabilities(row));
      transition.set_reward(table_.rewards().empty() ? 0 : table_.rewards(row));
      transition.set_terminated(!table_.terminated().empty() && table_.terminated(row));
    }
    return model;
  }

 private:
  v1::Criterion criterion_;
  v1::NameChunk names_;
  v1::TableChunk table_;
};

}  // namespace

absl::StatusOr<v1::Model> ReadChoices(const std::string& path, std::vector<std::string>& notes) {
  TableSink sink;
  BELLMAN_ASSIGN_OR_RETURN(const auto info, formats::ReadModel(path, {.format = "csv"}, sink));
  notes = info.notes;
  return sink.Named();
}

}  // namespace bellman::cli
