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
  // episode; empty if there are none. `model` is what the table became.
  std::string Warning(const std::string& path, const v1::ModelSummary& model) const;

 private:
  struct State {
    bool acted_in = false;
    bool reached = false;  // By an outcome that is not terminated,
    uint32_t line = 0;     // first on this line, if the file has lines.
  };

  std::vector<State> states_;
};

}  // namespace bellman::cli
