#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <string>
#include <vector>

#include "client/formats/upload_sink.h"

namespace bellman::formats {

// Writes an upload stream as a model file, which appears whole at Commit or not at all.
class ModelWriter : public UploadSink {
 public:
  // `path` ends in .csv or .npz. Fails at once if its folder cannot be written.
  static absl::StatusOr<std::unique_ptr<ModelWriter>> Create(const std::string& path);

  // Call once a server has accepted the same stream. Returns sentences for the user on what the
  // format could not hold, or refuses a model that it cannot express.
  virtual absl::StatusOr<std::vector<std::string>> Commit() = 0;
};

}  // namespace bellman::formats
