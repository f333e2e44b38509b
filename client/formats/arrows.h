#pragma once

#include <absl/status/statusor.h>

#include "bellman/v1/model.pb.h"
#include "client/formats/text_reader.h"

namespace bellman::formats {

// Reads a picture of `grid` with an arrow in each cell that has moves. What stands in a wall or a
// terminal cell does not matter.
absl::StatusOr<v1::Policy> ReadArrows(TextReader& text, const v1::Grid& grid);

}  // namespace bellman::formats
