#pragma once

#include <absl/status/statusor.h>

#include <string>

#include "bellman/v1/model.pb.h"

namespace bellman::formats {

// The Model message from its JSON form. `path` is for messages.
absl::StatusOr<v1::Model> ParseModelMessage(const std::string& text, const std::string& path);

}  // namespace bellman::formats
