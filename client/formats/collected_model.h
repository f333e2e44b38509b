#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "bellman/v1/service.pb.h"

namespace bellman::formats {

// An upload stream gathered into compressed rows, to be written as a file.
class CollectedModel {
 public:
  void Add(const v1::UploadSessionRequest& request);

  // Call after the last message of a stream that a server has accepted. Fills the columns that
  // the stream left out, and adds each state's reward to those of its choices.
  void Finish();

  std::string StateName(uint32_t state) const;
  std::string ActionName(uint32_t action) const;
  uint32_t state_count() const { return state_ptr.size() - 1; }
  double OutcomeReward(int64_t outcome) const {
    return outcome_rewards.empty() ? 0 : outcome_rewards[outcome];
  }
  bool Ends(int64_t outcome) const { return !terminated.empty() && terminated[outcome] != 0; }

  v1::UploadHeader header;
  std::vector<int64_t> state_ptr = {0};
  // By choice.
  std::vector<int64_t> row_ptr = {0};
  std::vector<double> choice_rewards;
  std::vector<int32_t> actions;
  // By outcome. The last two may be empty.
  std::vector<int32_t> next_states;
  std::vector<double> probabilities;
  std::vector<double> outcome_rewards;
  std::vector<uint8_t> terminated;

  // Empty where numbers serve as names.
  std::vector<std::string> state_names;
  std::vector<std::string> action_names;
  v1::StateNumbers start;
  std::map<std::string, std::vector<uint32_t>> labels;
  bool has_terminal_values = false;

 private:
  void AddRows(const v1::ChoiceChunk& chunk);
  void AddTable(const v1::TableChunk& chunk);
  void AddFacts(const v1::StateChunk& chunk);
  void GroupTable();
  void Normalize();

  // By outcome, for a table.
  std::vector<uint32_t> table_states_;
  std::vector<int32_t> table_actions_;
  v1::StateNumbers state_rewards_;
};

}  // namespace bellman::formats
