// JSON: the Model message, or a Gymnasium table.
#include <filesystem>
#include <map>

#include "client/formats/grid_cells.h"
#include "client/formats/gymnasium.h"
#include "client/formats/json_message.h"
#include "client/formats/limits.h"
#include "client/formats/name_table.h"
#include "client/formats/readers.h"
#include "client/formats/text.h"
#include "client/formats/text_reader.h"
#include "server/base/status.h"

namespace bellman::formats {
namespace {

absl::StatusOr<std::string> ReadText(const std::string& path) {
  BELLMAN_ASSIGN_OR_RETURN(TextReader text, TextReader::Open(path));
  std::string all;
  std::error_code unknown;
  if (const uintmax_t size = std::filesystem::file_size(path, unknown); size < kMaxJsonBytes) {
    all.reserve(size + size / 8);  // simdjson copies a text that has no room after it.
  }
  for (std::string_view line; text.Next(line);) {
    all.append(line).append("\n");
    if (all.size() > kMaxJsonBytes) {
      return FaultIn(path, "JSON is read up to {} MiB; use .csv or .npz", kMaxJsonBytes >> 20);
    }
  }
  BELLMAN_RETURN_IF_ERROR(text.status());
  return all;
}

// A Gymnasium table is a list, or a dictionary whose keys are numbers.
bool IsGymnasiumTable(std::string_view text) {
  text = Trim(text);
  if (!TakePrefix(text, "{")) return text.starts_with('[');
  text = Trim(text);
  return TakePrefix(text, "\"") && !text.empty() && IsDigit(text.front());
}

absl::Status SendTransitions(const v1::Model& model, NameTable& states, Upload& upload) {
  NameTable actions;
  v1::UploadSessionRequest request;
  for (int i = 0; i < model.transitions_size();) {
    v1::TableChunk& chunk = *request.mutable_table();
    for (chunk.Clear(); i < model.transitions_size() && chunk.states_size() < kChunkEntries; ++i) {
      const v1::Transition& transition = model.transitions(i);
      chunk.add_states(states.Intern(transition.state()));
      chunk.add_actions(actions.Intern(transition.action()));
      chunk.add_next_states(states.Intern(transition.next_state()));
      chunk.add_probabilities(transition.probability());
      chunk.add_rewards(transition.reward());
      chunk.add_terminated(transition.terminated());
    }
    BELLMAN_RETURN_IF_ERROR(upload.Send(request));
  }
  return upload.SendActionNames(actions.size(), [&](uint32_t number) { return actions[number]; });
}

absl::Status SendStateFacts(const v1::Model& model, Upload& upload) {
  std::map<std::string, std::vector<uint32_t>> labels;
  v1::UploadSessionRequest request;
  for (int number = 0; number < model.states_size(); ++number) {
    const v1::State& state = model.states(number);
    const auto add = [&](v1::StateNumbers* numbers, double value) {
      if (value == 0) return;
      numbers->add_states(number);
      numbers->add_values(value);
    };
    v1::StateChunk& chunk = *request.mutable_states();
    add(chunk.mutable_rewards(), state.reward());
    // Even a terminal value of 0 shows that the state is meant, and no typing slip.
    chunk.mutable_terminal_values()->add_states(number);
    chunk.mutable_terminal_values()->add_values(state.terminal_value());
    add(chunk.mutable_start(), state.start_probability());
    for (const std::string& label : state.labels()) labels[label].push_back(number);
    if ((number + 1) % kChunkEntries == 0 || number + 1 == model.states_size()) {
      BELLMAN_RETURN_IF_ERROR(upload.Send(request));
      chunk.Clear();
    }
  }
  for (const auto& [label, states] : labels)
    BELLMAN_RETURN_IF_ERROR(upload.SendLabel(label, states));
  return absl::OkStatus();
}

// Numbers the states as the Model message says: those listed, then the rest as they appear.
absl::StatusOr<NameTable> NumberStates(const v1::Model& model, const std::string& path) {
  NameTable states;
  for (const v1::State& state : model.states()) {
    const uint32_t next = states.size();
    if (states.Intern(state.name()) != next) {
      return FaultIn(path, "state {} is listed twice", Quote(state.name()));
    }
  }
  for (const v1::Transition& transition : model.transitions()) {
    states.Intern(transition.state());
    states.Intern(transition.next_state());
  }
  if (states.size() == 0) return FaultIn(path, "the model has no transitions and no grid");
  if (states.Find("")) return FaultIn(path, "a state or next state has no name");
  return states;
}

absl::Status SendModel(const v1::Model& model, Upload& upload) {
  v1::UploadHeader header;
  *header.mutable_criterion() = model.criterion();
  header.set_normalize(model.normalize());
  if (model.has_grid()) {
    if (!model.transitions().empty() || !model.states().empty()) {
      return FaultIn(upload.path(), "a model has a grid or transitions and states, not both");
    }
    *header.mutable_grid() = model.grid();
    return SendGrid(std::move(header), upload);
  }
  BELLMAN_ASSIGN_OR_RETURN(NameTable states, NumberStates(model, upload.path()));
  header.set_state_count(states.size());
  BELLMAN_RETURN_IF_ERROR(upload.Start(std::move(header)));
  BELLMAN_RETURN_IF_ERROR(
      upload.SendStateNames(states.size(), [&](uint32_t number) { return states[number]; }));
  BELLMAN_RETURN_IF_ERROR(SendTransitions(model, states, upload));
  return SendStateFacts(model, upload);
}

}  // namespace

absl::Status ReadJsonModel(Upload& upload) {
  BELLMAN_ASSIGN_OR_RETURN(const std::string text, ReadText(upload.path()));
  if (IsGymnasiumTable(text)) return SendGymnasiumTable(text, upload);
  BELLMAN_ASSIGN_OR_RETURN(const v1::Model model, ParseModelMessage(text, upload.path()));
  return SendModel(model, upload);
}

}  // namespace bellman::formats
