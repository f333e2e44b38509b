#pragma once

#include <absl/status/statusor.h>

#include <string>

#include "bellman/v1/model.pb.h"

namespace bellman::cli {

// Reads a transition table by name, for an edit. Only `criterion` and `transitions` are set.
absl::StatusOr<v1::Model> ReadChoices(const std::string& path);

}  // namespace bellman::cli
