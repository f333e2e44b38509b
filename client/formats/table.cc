#include "client/formats/table.h"

#include <algorithm>

#include "client/formats/numbers.h"
#include "server/base/status.h"

namespace bellman::formats {

Table::Row& Table::Add(std::string_view state, std::string_view action,
                       std::string_view next_state) {
  if (empty() || state != last_state_name_) {
    last_state_name_ = state;
    last_state_ = states_.Intern(state);
    Place(last_state_);
  }
  if (empty() || blocks_.back().size() == kChunkEntries) {
    blocks_.emplace_back().reserve(kChunkEntries);
  }
  Row& row = blocks_.back().emplace_back();
  row.state = last_state_;
  row.action = actions_.Intern(action);
  row.next_state = states_.Intern(next_state);
  return row;
}

void Table::Place(uint32_t state) {
  if (state >= placed_.size()) placed_.resize(2 * size_t{states_.size()});
  if (!placed_[state]) order_.push_back(state);
  placed_[state] = true;
}

bool Table::IsConnected() const {
  return std::ranges::any_of(blocks_, [&](const std::vector<Row>& block) {
    return std::ranges::any_of(block, [&](const Row& row) {
      return row.next_state < placed_.size() && placed_[row.next_state];
    });
  });
}

void Table::NumberStates() {
  for (uint32_t state = 0; state < states_.size(); ++state) Place(state);
  if (states_.all_whole()) {
    std::vector<uint64_t> values(states_.size());
    for (const uint32_t state : order_) values[state] = *ParseCount(states_[state]);
    const auto value_of = [&](uint32_t state) { return values[state]; };
    if (!std::ranges::is_sorted(order_, {}, value_of)) std::ranges::sort(order_, {}, value_of);
  }
  numbers_.resize(order_.size());
  for (uint32_t number = 0; number < order_.size(); ++number) numbers_[order_[number]] = number;
}

absl::Status Table::Send(v1::UploadHeader header, Upload& upload) {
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
  for (std::vector<Row>& block : blocks_) {
    chunk.Clear();
    const bool any_ends = std::ranges::any_of(block, [](const Row& row) { return row.terminated; });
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
