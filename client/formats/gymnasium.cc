#include "client/formats/gymnasium.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "client/formats/json.h"
#include "client/formats/numbers.h"
#include "client/formats/table.h"
#include "server/base/status.h"

namespace bellman::formats {
namespace {

using Json = nlohmann::json;

// The entries of a dictionary or list, with numeric keys in their order.
std::vector<std::pair<std::string, const Json*>> Entries(const Json& level) {
  std::vector<std::pair<std::string, const Json*>> entries;
  for (const auto& [key, value] : level.items()) entries.emplace_back(key, &value);
  std::ranges::sort(entries, {}, [](const auto& entry) {
    return std::pair(entry.first.size(), std::string_view(entry.first));
  });
  return entries;
}

// json.dumps refuses NumPy's numbers, so people pass them through int, float or str.
std::optional<double> Number(const Json& json) {
  if (json.is_number()) return json.get<double>();
  if (json.is_boolean()) return json.get<bool>() ? 1 : 0;
  if (!json.is_string()) return std::nullopt;
  const std::string text = Lower(json.get_ref<const std::string&>());
  if (text == "true" || text == "false") return text == "true" ? 1 : 0;
  return ParseNumber(text);
}

bool AddOutcome(const std::string& state, const std::string& action, const Json& outcome,
                Table& table) {
  if (!outcome.is_array() || outcome.size() != 4) return false;
  const auto probability = Number(outcome[0]);
  const double next = Number(outcome[1]).value_or(-1);
  const auto reward = Number(outcome[2]);
  const auto ends = Number(outcome[3]);
  if (!probability || !reward || !ends || next < 0 || next > 1e15 || next != std::floor(next)) {
    return false;
  }
  Table::Row& row = table.Add(state, action, std::to_string(static_cast<uint64_t>(next)));
  row.probability = *probability;
  row.reward = *reward;
  row.terminated = *ends != 0;
  return true;
}

}  // namespace

absl::Status SendGymnasiumTable(const std::string& text, Upload& upload) {
  BELLMAN_ASSIGN_OR_RETURN(const Json json, ParseJson<Json>(text, upload.path()));
  Table table;
  for (const auto& [state, actions] : Entries(json)) {
    if (!ParseCount(state) || !actions->is_structured()) {
      return FaultIn(upload.path(), "state {}: expected a state's number, and its actions",
                     Quote(state));
    }
    if (actions->empty()) table.DeclareTerminal(state);
    for (const auto& [action, outcomes] : Entries(*actions)) {
      bool good = outcomes->is_array() && !outcomes->empty();
      for (size_t i = 0; good && i < outcomes->size(); ++i) {
        good = AddOutcome(state, action, (*outcomes)[i], table);
      }
      if (good) continue;
      return FaultIn(upload.path(),
                     "state {}, action {}: expected Gymnasium's list of "
                     "[probability, next state, reward, terminated]",
                     Quote(state), Quote(action));
    }
  }
  if (table.empty()) return FaultIn(upload.path(), "the table has no outcomes");
  return table.Send({}, upload);
}

}  // namespace bellman::formats
