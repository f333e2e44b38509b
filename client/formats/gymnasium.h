#pragma once

#include <absl/status/status.h>

#include <string>

#include "client/formats/upload.h"

namespace bellman::formats {

// Sends json.dumps(env.unwrapped.P): for each state and action, a list of
// [probability, next state, reward, terminated].
absl::Status SendGymnasiumTable(const std::string& text, Upload& upload);

// What is wrong with the syntax of `text`, with its line, if anything.
absl::Status CheckJsonSyntax(const std::string& text, const std::string& path);

}  // namespace bellman::formats
