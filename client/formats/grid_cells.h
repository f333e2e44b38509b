// What the readers of grids, maps and arrows share.
#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "client/formats/upload.h"

namespace bellman::formats {

inline constexpr const char* kGoalLabel = "goal";

uint32_t GridWidth(const v1::Grid& grid);

// What a cell is, by its own entry, the legend, or the picture's defaults.
const v1::CellKind& KindOf(const v1::Grid& grid, uint32_t cell);

// Applies the grid flags to `header.grid()`, and starts the upload, which needs nothing more.
absl::Status SendGrid(v1::UploadHeader header, Upload& upload);

// Whether a line of a picture is a comment: "#", a space, and words, which no row of cells has.
bool IsPictureComment(std::string_view line);

// The rows on one line of a picture, each as its words. The brackets, quotes and commas of a
// pasted list are dropped, and a slash ends a row.
std::vector<std::vector<std::string>> PictureRows(std::string_view line);

}  // namespace bellman::formats
