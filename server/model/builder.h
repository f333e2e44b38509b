#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <memory>

#include "server/model/input.h"
#include "server/model/model.h"

namespace bellman {

// Validates a model as it arrives, and stores it. The same calls give the same model, bit for bit.
//
// A chunk of the wrong shape (INVALID_ARGUMENT), or past a limit or the memory granted
// (RESOURCE_EXHAUSTED), fails at once, and so does every later call. Faults in the model itself are
// collected, and Finish() lists them.
class ModelBuilder {
 public:
  static absl::StatusOr<ModelBuilder> Start(UploadHeader header, ReserveMemory reserve = {});

  ModelBuilder(ModelBuilder&&) noexcept;
  ModelBuilder& operator=(ModelBuilder&&) noexcept;
  ~ModelBuilder();

  absl::Status Add(const ChoiceChunk& chunk);
  absl::Status Add(const TableChunk& chunk);
  absl::Status Add(const NameChunk& chunk);
  absl::Status Add(const StateChunk& chunk);

  // Call it once, last.
  absl::StatusOr<Model> Finish();

 private:
  class Upload;
  explicit ModelBuilder(std::unique_ptr<Upload> upload);

  std::unique_ptr<Upload> upload_;
};

// Numbers the names and feeds a ModelBuilder.
absl::StatusOr<Model> BuildModel(const NamedModel& named, ReserveMemory reserve = {});

}  // namespace bellman
