#include "client/formats/table.h"

#include <algorithm>
#include <ranges>

#include "client/formats/numbers.h"
#include "server/base/status.h"

namespace bellman::formats {
namespace {

constexpr size_t kPrefetchedRows = 32;
constexpr size_t kRowsInCache = 256;

// Whether looking a name up is likely to miss the cache.
bool IsSlow(const NameTable& names) {
  constexpr uint32_t kNamesInCache = 10'000;
  return !names.all_whole() && names.size() > kNamesInCache;
}

}  // namespace

Table::Row& Table::Add(std::string_view state, std::string_view action,
                       std::string_view next_state) {
  if (empty() || blocks_.back().size() == kChunkEntries) {
    blocks_.emplace_back().reserve(kChunkEntries);
  }
  if (filling_.rows.size() == kRowsInCache && !lookup_.valid() && !IsSlow(states_) &&
      !IsSlow(actions_)) {
    LookUp(filling_);
  } else if (filling_.rows.size() == kChunkEntries) {
    if (lookup_.valid()) lookup_.get();
    std::swap(filling_, handed_over_);
    lookup_ = std::async(std::launch::async, [this] { LookUp(handed_over_); });
  }
  Row& row = blocks_.back().emplace_back();
  std::string& text = filling_.text;
  filling_.rows.push_back({&row,
                           {text.size(), text.append(state).size(), text.append(action).size(),
                            text.append(next_state).size()}});
  return row;
}

void Table::Settle() {
  if (lookup_.valid()) lookup_.get();
  LookUp(filling_);
}

void Table::LookUp(Batch& batch) {
  const auto name = [&](size_t row, size_t which) {
    const auto& bounds = batch.rows[row].bounds;
    return std::string_view(batch.text.data() + bounds[which], bounds[which + 1] - bounds[which]);
  };
  const auto prefetch = [](const NameTable& names, std::string_view wanted) {
    if (IsSlow(names)) names.Prefetch(wanted);
  };
  uint32_t state = 0;
  for (size_t i = 0; i < batch.rows.size(); ++i) {
    const size_t ahead = i + kPrefetchedRows;
    if (ahead < batch.rows.size()) {
      prefetch(states_, name(ahead, 0));
      prefetch(actions_, name(ahead, 1));
      prefetch(states_, name(ahead, 2));
    }
    if (i == 0 || name(i, 0) != name(i - 1, 0)) Place(state = states_.Intern(name(i, 0)));
    Row& row = *batch.rows[i].row;
    row.state = state;
    row.action = actions_.Intern(name(i, 1));
    row.next_state = states_.Intern(name(i, 2));
  }
  batch.rows.clear();
  batch.text.clear();
}

void Table::DeclareTerminal(std::string_view state) {
  Settle();
  Place(declared_.emplace_back(states_.Intern(state)));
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
  BELLMAN_RETURN_IF_ERROR(SendRows(upload));
  for (uint32_t& state : declared_) state = numbers_[state];
  return upload.SendTerminalStates(declared_);
}

absl::Status Table::SendRows(Upload& upload) {
  v1::UploadSessionRequest request;
  v1::TableChunk& chunk = *request.mutable_table();
  const bool any_ends = std::ranges::any_of(blocks_ | std::views::join,
                                            [](const Row& row) { return row.terminated; });
  for (std::vector<Row>& block : blocks_) {
    chunk.Clear();
    const auto fill = [&](auto* column, auto of_row) {
      std::ranges::transform(block, Extend(*column, block.size()).begin(), of_row);
    };
    fill(chunk.mutable_states(), [&](const Row& row) { return numbers_[row.state]; });
    fill(chunk.mutable_actions(), [](const Row& row) { return row.action; });
    fill(chunk.mutable_next_states(), [&](const Row& row) { return numbers_[row.next_state]; });
    fill(chunk.mutable_probabilities(), [](const Row& row) { return row.probability; });
    fill(chunk.mutable_rewards(), [](const Row& row) { return row.reward; });
    fill(chunk.mutable_lines(), [](const Row& row) { return row.line; });
    if (any_ends) fill(chunk.mutable_terminated(), [](const Row& row) { return row.terminated; });
    block = std::vector<Row>();
    BELLMAN_RETURN_IF_ERROR(upload.Send(request));
  }
  return absl::OkStatus();
}

}  // namespace bellman::formats
