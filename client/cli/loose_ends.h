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
  void Add(const v1::TableChunk& table);

  // Lines for standard error on those that an outcome reaches without saying that it ends the
  // episode; empty if there are none. `model` is what the table became.
  std::string Warning(const std::string& path, const v1::ModelSummary& model) const;

 private:
  // By state. The line is the first that leads there and is not terminated; 0 for none.
  std::vector<uint32_t> first_lines_;
  std::vector<bool> acted_in_;
};

}  // namespace bellman::cli
