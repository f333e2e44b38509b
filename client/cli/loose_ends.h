#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "bellman/v1/service.pb.h"

namespace bellman::cli {

// Watches a table's upload for next states that have no lines of their own. They are terminal by
// the table's rules, and a misspelt name looks just the same.
class LooseEnds {
 public:
  // A terminal value, sent after the rows, says that its state is meant.
  void Add(const v1::UploadSessionRequest& request);

  // Lines for standard error on those that an outcome reaches without saying that it ends the
  // episode. Empty if there are none, or if the upload stopped before the table's end.
  std::string Warning(const std::string& path) const;

 private:
  struct State {
    bool acted_in = false;
    bool reached = false;  // By an outcome that is not terminated,
    uint32_t line = 0;     // first on this line, if the file has lines.
  };

  std::string Name(size_t state) const;

  std::vector<State> states_;
  std::string names_;  // end to end
  std::vector<size_t> name_starts_ = {0};
  bool complete_ = false;
};

}  // namespace bellman::cli
