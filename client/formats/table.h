#pragma once

#include <absl/status/status.h>

#include <array>
#include <cstdint>
#include <future>
#include <string>
#include <string_view>
#include <vector>

#include "client/formats/name_table.h"
#include "client/formats/upload.h"

namespace bellman::formats {

// Named outcomes in any order, held until the last is read so that the states can be numbered in
// the file's order: by value if all their names are whole numbers, and otherwise as they are first
// acted in, with the terminal states last.
class Table {
 public:
  struct Row {
    uint32_t state = 0;
    uint32_t action = 0;
    uint32_t next_state = 0;
    uint32_t line : 31 = 0;
    uint32_t terminated : 1 = 0;
    double probability = 0;
    double reward = 0;
  };

  // The row stays where it is until Send.
  Row& Add(std::string_view state, std::string_view action, std::string_view next_state);

  // Names are looked up in batches, on a second thread if that is slow. This finishes that: call it
  // before reading a row's states or action, or the three below.
  void Settle();

  const NameTable& states() const { return states_; }
  // Whether a state, by its number in states(), has rows or was declared.
  bool IsActedIn(uint32_t state) const { return state < placed_.size() && placed_[state]; }
  // Whether some row leads to a state that is acted in.
  bool IsConnected() const;

  // Gives a state its place in the order, and says that it is meant to have no rows.
  void DeclareTerminal(std::string_view state);

  // Starts the upload with `header`, and sends the names and the rows, freeing the rows.
  absl::Status Send(v1::UploadHeader header, Upload& upload);

  bool empty() const { return blocks_.empty(); }

 private:
  // Rows whose names are yet to be looked up.
  struct Batch {
    struct Entry {
      Row* row;
      std::array<size_t, 4> bounds;  // Of the state, the action and the next state, in `text`.
    };
    std::vector<Entry> rows;
    std::string text;
  };

  void LookUp(Batch& batch);
  void Place(uint32_t state);
  void NumberStates();
  absl::Status SendRows(Upload& upload);

  NameTable states_;
  NameTable actions_;
  std::vector<bool> placed_;
  std::vector<uint32_t> declared_;
  std::vector<uint32_t> order_;    // From a state's final number to its number in `states_`.
  std::vector<uint32_t> numbers_;  // The other way.
  Batch handed_over_;
  // The adding thread's, on cache lines of their own.
  alignas(128) Batch filling_;
  std::vector<std::vector<Row>> blocks_;
  std::future<void> lookup_;  // Of `handed_over_`. Last, so that it ends before the rest is freed.
};

}  // namespace bellman::formats
