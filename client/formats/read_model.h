#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <string>
#include <vector>

#include "client/formats/upload_sink.h"

namespace bellman::formats {

// What flags say about a model file. Whatever is set overrides the file.
struct ReadOptions {
  // One of FormatNames(); empty to go by the file's extension.
  std::string format;
  // Merged into the file's own criterion, to become the model's default.
  v1::Criterion criterion;
  bool normalize = false;
  // The reward structure of a model-checker file; the first by default.
  std::optional<std::string> reward;

  // For grids and maps; refused for other models. Cells are "COLUMN,ROW" or a cell number.
  std::optional<double> slip;
  std::optional<double> step_reward;
  std::optional<std::string> goal;
  std::optional<int> moves;  // 4 or 8.
  // The only start cell of a grid or map. Other models ignore it.
  std::optional<std::string> start;
};

struct ModelInfo {
  // Sentences for the user, such as that a POMDP was read as its MDP.
  std::vector<std::string> notes;
  // The grid as it was sent, if the model is one.
  std::optional<v1::Grid> grid;
};

// The values that ReadOptions::format takes.
std::vector<std::string> FormatNames();

// Reads a model file, compressed or not, into `sink`, from `start` to `complete`. A failure names
// the file and the line; the sink then saw no `complete`, or refused it. Messages may quote the
// file's own text.
absl::StatusOr<ModelInfo> ReadModel(const std::string& path, const ReadOptions& options,
                                    UploadSink& sink);

}  // namespace bellman::formats
