#include "client/formats/table.h"

#include <algorithm>
#include <ranges>

#include "client/formats/numbers.h"
#include "server/base/status.h"

namespace bellman::formats {
namespace {

constexpr size_t kBatchRows = 32;
constexpr uint32_t kNamesInCache = 10'000;

}  // namespace

Table::Row& Table::Add(std::string_view state, std::string_view action,
                       std::string_view next_state) {
  if (empty() || blocks_.back().size() == kChunkEntries) {
    blocks_.emplace_back().reserve(kChunkEntries);
  }
  if (waiting_.size() == kBatchRows) Settle();
  Row& row = blocks_.back().emplace_back();
  row.action = actions_.Intern(action);
  waiting_.push_back({&row, state.size(), next_state.size()});
  waiting_names_.append(state).append(next_state);
  return row;
}

void Table::Settle() {
  std::string_view rest = waiting_names_;
  const auto take = [&](size_t size) {
    const std::string_view name = rest.substr(0, size);
    rest.remove_prefix(size);
    return name;
  };
  if (!states_.all_whole() && states_.size() > kNamesInCache) {
    for (const Waiting& waiting : waiting_) {
      states_.Prefetch(take(waiting.state_size));
      states_.Prefetch(take(waiting.next_state_size));
    }
    rest = waiting_names_;
  }
  std::string_view last_name;
  uint32_t state = 0;
  for (const Waiting& waiting : waiting_) {
    const std::string_view name = take(waiting.state_size);
    if (last_name.empty() || name != last_name) Place(state = states_.Intern(name));
    last_name = name;
    waiting.row->state = state;
    waiting.row->next_state = states_.Intern(take(waiting.next_state_size));
  }
  waiting_.clear();
  waiting_names_.clear();
}

void Table::Declare(std::string_view state) {
  Settle();
  Place(states_.Intern(state));
}

void Table::Place(uint32_t state) {
  if (state >= placed_.size()) placed_.resize(2 * size_t{states_.size()});
  if (!placed_[state]) order_.push_back(state);
  placed_[state] = true;
}

bool Table::IsConnected() const {
  return std::ranges::any_of(blocks_ | std::views::join,
                             [&](const Row& row) { return IsActedIn(row.next_state); });
}

void Table::NumberStates() {
  for (uint32_t state = 0; state < states_.size(); ++state) Place(state);
  if (states_.all_whole()) {
    std::vector<uint64_t> values(states_.size());
    for (uint32_t state = 0; state < values.size(); ++state) {
      values[state] = *ParseCount(states_[state]);
    }
    const auto value_of = [&](uint32_t state) { return values[state]; };
    if (!std::ranges::is_sorted(order_, {}, value_of)) std::ranges::sort(order_, {}, value_of);
  }
  numbers_.resize(order_.size());
  for (uint32_t number = 0; number < order_.size(); ++number) numbers_[order_[number]] = number;
}

absl::Status Table::Send(v1::UploadHeader header, Upload& upload) {
  Settle();
  NumberStates();
  header.set_state_count(states_.size());
  if (!empty()) {
    header.set_outcome_count((blocks_.size() - 1) * kChunkEntries + blocks_.back().size());
  }
  BELLMAN_RETURN_IF_ERROR(upload.Start(std::move(header)));
  // States called 0, 1, 2 and so on need no names.
  const bool numbered = states_.size() > 0 && states_.all_whole() &&
                        ParseCount(states_[order_.back()]) == states_.size() - 1;
  if (!numbered) {
    BELLMAN_RETURN_IF_ERROR(upload.SendStateNames(
        states_.size(), [&](uint32_t number) { return states_[order_[number]]; }));
  }
  if (actions_.size() > 1 || (actions_.size() == 1 && !actions_[0].empty())) {
    BELLMAN_RETURN_IF_ERROR(
        upload.SendActionNames(actions_.size(), [&](uint32_t number) { return actions_[number]; }));
  }
  return SendRows(upload);
}

absl::Status Table::SendRows(Upload& upload) {
  v1::UploadSessionRequest request;
  v1::TableChunk& chunk = *request.mutable_table();
  const bool any_ends = std::ranges::any_of(blocks_ | std::views::join,
                                            [](const Row& row) { return row.terminated; });
  for (std::vector<Row>& block : blocks_) {
    chunk.Clear();
    for (const Row& row : block) {
      chunk.add_states(numbers_[row.state]);
      chunk.add_actions(row.action);
      chunk.add_next_states(numbers_[row.next_state]);
      chunk.add_probabilities(row.probability);
      chunk.add_rewards(row.reward);
      chunk.add_lines(row.line);
      if (any_ends) chunk.add_terminated(row.terminated != 0);
    }
    block = std::vector<Row>();
    BELLMAN_RETURN_IF_ERROR(upload.Send(request));
  }
  return absl::OkStatus();
}

}  // namespace bellman::formats
