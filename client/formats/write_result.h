#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <string>

#include "bellman/v1/results.pb.h"

namespace bellman::formats {

// Writes the states' figures to a file, which appears whole at Commit or not at all.
class ResultWriter {
 public:
  // `path` ends in .csv or .npz. Fails at once if its folder cannot be written.
  // `states` is how many to expect, if that is known.
  static absl::StatusOr<std::unique_ptr<ResultWriter>> Create(const std::string& path,
                                                              size_t states = 0);

  virtual ~ResultWriter() = default;

  // Takes the next piece. A .csv needs VIEW_NAMES. An .npz takes either view, and holds the names
  // as well if it is given them: ask for them when the model has its own.
  virtual absl::Status Add(const v1::StateValues& piece) = 0;
  virtual absl::Status Commit() = 0;
};

}  // namespace bellman::formats
