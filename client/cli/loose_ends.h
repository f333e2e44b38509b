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
  void Add(const v1::UploadSessionRequest& request);

  // Lines for standard error on those that an outcome reaches without saying that it ends the
  // episode. Empty if there are none, or if the upload stopped before the table's end.
  std::string Warning(const std::string& path) const;

 private:
  std::string Name(size_t state) const;

  // By state. The line is the first that leads there and is not terminated; 0 for none.
  std::vector<uint32_t> first_lines_;
  std::vector<bool> acted_in_;
  std::string names_;  // end to end
  std::vector<size_t> name_starts_ = {0};
  bool complete_ = false;
};

}  // namespace bellman::cli
