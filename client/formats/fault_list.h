#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace bellman::formats {

// The bad rows of a file: the first twenty in words, and a count.
class FaultList {
 public:
  explicit FaultList(std::string path) : path_(std::move(path)) {}

  // Lines ascend. Only the first fault of a line is kept.
  void Add(uint32_t line, std::string_view what);

  bool empty() const { return count_ == 0; }

  // The list as an error; OK if it is empty.
  absl::Status status() const;

  // The server's verdict on a model whose bad rows were sent as NaN, with this list's words in
  // place of the server's for those rows.
  absl::Status MergeWith(const absl::Status& verdict) const;

 private:
  struct Fault {
    std::string location;
    std::string what;
  };

  std::string path_;
  std::vector<Fault> faults_;
  uint64_t count_ = 0;
  uint32_t last_line_ = 0;
};

}  // namespace bellman::formats
