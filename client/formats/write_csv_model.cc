#include <algorithm>
#include <cmath>

#include "client/formats/csv_names.h"
#include "client/formats/messages.h"
#include "client/formats/model_files.h"
#include "client/formats/numbers.h"
#include "server/base/status.h"

namespace bellman::formats {
namespace {

// Terminal states that no outcome leads to have no line to appear on.
void NoteMissingStates(const CollectedModel& model, const std::vector<bool>& reached,
                       std::vector<std::string>& notes) {
  std::vector<std::string> missing;
  for (uint32_t state = 0; state < model.state_count(); ++state) {
    if (!reached[state] && model.state_ptr[state] == model.state_ptr[state + 1]) {
      missing.push_back(model.StateName(state));
    }
  }
  if (missing.empty()) return;
  notes.push_back(
      fmt::format("Terminal states that nothing leads to are left out: {}.", QuoteList(missing)));
}

void NoteFacts(const CollectedModel& model, std::vector<std::string>& notes) {
  if (const v1::Criterion& criterion = model.header.criterion(); criterion.has_discount()) {
    notes.push_back(
        fmt::format("A table holds no discount: give --discount {}.", criterion.discount()));
  }
  if (model.start.states_size() > 0) notes.emplace_back("A table holds no start distribution.");
  std::vector<std::string> labels;
  for (const auto& [label, states] : model.labels) labels.push_back(label);
  if (!labels.empty()) {
    notes.push_back(fmt::format("A table holds no labels: {} left out. An .npz keeps them.",
                                QuoteList(labels)));
  }
}

}  // namespace

absl::Status WriteCsvModel(const CollectedModel& model, OutputFile& file,
                           std::vector<std::string>& notes) {
  const bool any_ends = std::ranges::count(model.terminated, 1) > 0;
  BELLMAN_RETURN_IF_ERROR(file.Write(fmt::format(
      "state,action,next_state,probability,{}{}\n",
      model.header.criterion().minimize() ? "cost" : "reward", any_ends ? ",terminated" : "")));
  std::vector<bool> reached(model.state_count());
  std::string line;
  size_t choice_bytes = 0;  // The state and the action, which start each of a choice's lines.
  const auto write = [&](uint32_t next_state, double probability, double reward, bool ends) {
    reached[next_state] = true;
    line.resize(choice_bytes);
    AppendName(line, model.StateName(next_state));
    AppendNumber(line += ',', probability);
    AppendNumber(line += ',', reward);
    if (any_ends) line += ends ? ",true" : ",false";
    return file.Write(line += '\n');
  };
  for (uint32_t state = 0; state < model.state_count(); ++state) {
    for (int64_t choice = model.state_ptr[state]; choice < model.state_ptr[state + 1]; ++choice) {
      line.clear();
      AppendName(line, model.StateName(state));
      AppendName(line += ',', model.ActionName(model.actions[choice]));
      choice_bytes = (line += ',').size();
      const double reward = model.choice_rewards[choice];
      if (std::isinf(reward)) {  // An unavailable choice, whose outcomes may be anything.
        BELLMAN_RETURN_IF_ERROR(write(state, 1, reward, false));
        continue;
      }
      for (int64_t i = model.row_ptr[choice]; i < model.row_ptr[choice + 1]; ++i) {
        BELLMAN_RETURN_IF_ERROR(write(model.next_states[i], model.probabilities[i],
                                      reward + model.OutcomeReward(i), model.Ends(i)));
      }
    }
  }
  NoteMissingStates(model, reached, notes);
  NoteFacts(model, notes);
  return file.Commit();
}

}  // namespace bellman::formats
