#pragma once

#include <absl/status/status.h>

#include <string>

#include "client/formats/upload.h"

namespace bellman::formats {

// Sends json.dumps(env.unwrapped.P): for each state and action, a list of
// [probability, next state, reward, terminated].
absl::Status SendGymnasiumTable(const std::string& text, Upload& upload);

}  // namespace bellman::formats
