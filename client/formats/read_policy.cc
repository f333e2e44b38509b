#include "client/formats/read_policy.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <deque>

#include "client/formats/arrows.h"
#include "client/formats/cell_numbers.h"
#include "client/formats/csv_names.h"
#include "client/formats/csv_reader.h"
#include "client/formats/fault_list.h"
#include "client/formats/npy_array.h"
#include "client/formats/text.h"
#include "server/base/status.h"

namespace bellman::formats {
namespace {

constexpr const char* kStateNames = "state idstate idstatefrom from cell";

// A result that has been through a spreadsheet keeps its guards, but loses its quotes.
std::string NameIn(const CsvReader& csv, size_t column) {
  const std::string_view text = csv[column];
  return csv.quoted(column) ? std::string(text) : NameOfField(text);
}

std::optional<std::string> CheckRow(const CsvReader& csv, size_t state_column) {
  return csv[state_column].empty() ? "the state is empty" : csv.Misfit();
}

enum PolicyColumn : uint8_t { kPolicyState, kPolicyAction, kPolicyProbability, kActionIs };

// A result's one action a state would otherwise pass for another policy than the one it came from.
absl::Status PartOfAPolicy(const std::string& path, std::string_view action_is) {
  return FaultIn(path,
                 "this result holds only part of its policy (its \"action_is\" is {}): {}; or "
                 "remove \"action_is\" to take these actions at every move",
                 Quote(action_is),
                 action_is.starts_with("stage")
                     ? "the best actions change from stage to stage, so leave out --policy"
                     : "the policy is stochastic, so give its table of probabilities");
}

absl::StatusOr<v1::Policy> ReadPolicyTable(CsvReader& csv, const std::string& path) {
  v1::Policy policy;
  FaultList faults(path);
  CellNumbers numbers(csv.delimiter());
  std::deque<double> chances;
  while (csv.Next()) {
    if (!csv[kActionIs].empty()) return PartOfAPolicy(path, csv[kActionIs]);
    v1::PolicyEntry& entry = *policy.add_entries();
    entry.set_state(NameIn(csv, kPolicyState));
    entry.set_action(NameIn(csv, kPolicyAction));
    entry.set_line(csv.line());
    if (const auto fault = CheckRow(csv, kPolicyState)) faults.Add(csv.line(), *fault);
    if (!csv.has(kPolicyProbability)) continue;
    double& chance = chances.emplace_back(1);
    if (csv[kPolicyProbability].empty()) continue;
    if (const auto fault = numbers.Read(csv[kPolicyProbability], csv.line(), chance)) {
      faults.Add(csv.line(), fmt::format("state {}, action {}: the probability {}",
                                         Quote(entry.state()), Quote(entry.action()), *fault));
    }
  }
  BELLMAN_RETURN_IF_ERROR(csv.status());
  BELLMAN_RETURN_IF_ERROR(faults.status());
  BELLMAN_RETURN_IF_ERROR(numbers.Finish(path));
  if (policy.entries().empty()) return FaultIn(path, "the table has a header but no rows");
  for (int i = 0; std::cmp_less(i, chances.size()); ++i) {
    policy.mutable_entries(i)->set_probability(chances[i]);
  }
  return policy;
}

absl::StatusOr<v1::Policy> ReadTextPolicy(const std::string& path, const v1::Grid* grid) {
  BELLMAN_ASSIGN_OR_RETURN(TextReader text, TextReader::Open(path));
  const std::vector<Column> columns = {
      {kStateNames, true}, {"action idaction policy", true}, {"probability prob p"}, {"action_is"}};
  absl::StatusOr<CsvReader> csv = CsvReader::Open(text, columns);
  if (csv.ok()) return ReadPolicyTable(*csv, path);
  const std::string extension = Extension(WithoutPacking(path));
  if (grid == nullptr || extension == "csv" || extension == "tsv") return csv.status();
  return ReadArrows(text, *grid);
}

absl::StatusOr<std::vector<std::string>> ReadTextArray(const std::string& path, const char* key) {
  BELLMAN_ASSIGN_OR_RETURN(NpyArray array, NpyArray::OpenList(path, key));
  return array.ReadText();
}

// By name if the result has names, so that it still fits a table whose rows have been reordered.
absl::StatusOr<v1::Policy> ReadNpzPolicy(const std::string& path) {
  BELLMAN_ASSIGN_OR_RETURN(const std::vector<std::string> keys, ListArrays(path));
  if (std::ranges::count(keys, "action_is") > 0) {
    BELLMAN_ASSIGN_OR_RETURN(const auto action_is, ReadTextArray(path, "action_is"));
    if (!action_is.empty()) return PartOfAPolicy(path, action_is.front());
  }
  v1::Policy policy;
  if (std::ranges::count(keys, "action_name") == 0) {
    BELLMAN_ASSIGN_OR_RETURN(NpyArray array, NpyArray::OpenList(path, "action"));
    if (array.size() == 0) return array.Fault("is empty");
    BELLMAN_ASSIGN_OR_RETURN(const std::vector<int32_t> positions, array.ReadAll<int32_t>());
    policy.mutable_positions()->Add(positions.begin(), positions.end());
    return policy;
  }
  BELLMAN_ASSIGN_OR_RETURN(auto states, ReadTextArray(path, "state_name"));
  BELLMAN_ASSIGN_OR_RETURN(auto actions, ReadTextArray(path, "action_name"));
  if (states.size() != actions.size()) {
    return FaultIn(path, "there are {} state names for {} actions", states.size(), actions.size());
  }
  for (size_t i = 0; i < states.size(); ++i) {
    v1::PolicyEntry& entry = *policy.add_entries();
    entry.set_state(std::move(states[i]));
    entry.set_action(std::move(actions[i]));
  }
  return policy;
}

absl::StatusOr<std::vector<double>> ReadNpzRewards(const std::string& path) {
  BELLMAN_ASSIGN_OR_RETURN(const std::vector<std::string> keys, ListArrays(path));
  const char* key = std::ranges::count(keys, "R") > 0 ? "R" : "reward";
  BELLMAN_ASSIGN_OR_RETURN(NpyArray array, NpyArray::Open(path, key));
  if (array.shape().size() > 2) {
    return array.Fault("has the shape {}, not one reward for each choice", array.ShapeText());
  }
  return array.ReadAllByRows();
}

}  // namespace

absl::StatusOr<v1::Policy> ReadPolicy(const std::string& path, const v1::Grid* grid) {
  BELLMAN_ASSIGN_OR_RETURN(v1::Policy policy, Extension(path) == "npz"
                                                  ? ReadNpzPolicy(path)
                                                  : ReadTextPolicy(path, grid));
  policy.set_source(ToUtf8(path));
  return policy;
}

absl::StatusOr<std::vector<NamedValue>> ReadStateValues(const std::string& path) {
  constexpr size_t kValue = 1;
  BELLMAN_ASSIGN_OR_RETURN(TextReader text, TextReader::Open(path));
  const std::vector<Column> columns = {{kStateNames, true}, {"value final_value", true}};
  BELLMAN_ASSIGN_OR_RETURN(CsvReader csv, CsvReader::Open(text, columns));
  FaultList faults(path);
  CellNumbers numbers(csv.delimiter());
  std::deque<NamedValue> values;
  absl::flat_hash_map<std::string_view, uint32_t> lines;
  while (csv.Next()) {
    NamedValue& named = values.emplace_back(NamedValue{NameIn(csv, kPolicyState)});
    if (const auto fault = CheckRow(csv, kPolicyState)) faults.Add(csv.line(), *fault);
    if (const auto fault = numbers.Read(csv[kValue], csv.line(), named.value)) {
      faults.Add(csv.line(), fmt::format("state {}: the value {}", Quote(named.state), *fault));
    }
    if (const auto [earlier, first] = lines.emplace(named.state, csv.line()); !first) {
      faults.Add(csv.line(), fmt::format("state {} already has a value on line {}",
                                         Quote(named.state), earlier->second));
    }
  }
  BELLMAN_RETURN_IF_ERROR(csv.status());
  BELLMAN_RETURN_IF_ERROR(faults.status());
  BELLMAN_RETURN_IF_ERROR(numbers.Finish(path));
  return std::vector(values.begin(), values.end());
}

absl::StatusOr<std::vector<double>> ReadRewards(const std::string& path) {
  if (Extension(path) == "npz") return ReadNpzRewards(path);
  BELLMAN_ASSIGN_OR_RETURN(TextReader text, TextReader::Open(path));
  FaultList faults(path);
  CellNumbers numbers(',');
  std::deque<double> rewards;
  for (std::string_view line; text.Next(line);) {
    line = Trim(line);
    if (line.empty() || line.starts_with("# ")) continue;
    if (rewards.empty() && (Keyword(line) == "reward" || Keyword(line) == "cost")) continue;
    if (TakePrefix(line, "\"")) TakeSuffix(line, "\"");
    if (const auto fault = numbers.Read(line, text.line(), rewards.emplace_back())) {
      faults.Add(text.line(), "the reward " + *fault);
    }
  }
  BELLMAN_RETURN_IF_ERROR(text.status());
  BELLMAN_RETURN_IF_ERROR(faults.status());
  BELLMAN_RETURN_IF_ERROR(numbers.Finish(path));
  if (rewards.empty()) return FaultIn(path, "there are no rewards in the file");
  return std::vector(rewards.begin(), rewards.end());
}

}  // namespace bellman::formats
