#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <vector>

#include "bellman/v1/model.pb.h"

namespace bellman::cli {

// Reads a transition table by name, for an edit. Only `criterion` and `transitions` are set.
// `notes` gets the reader's sentences for the user.
absl::StatusOr<v1::Model> ReadChoices(const std::string& path, std::vector<std::string>& notes);

}  // namespace bellman::cli
