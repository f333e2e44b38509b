#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include "bellman/v1/service.pb.h"
#include "server/model/input.h"
#include "server/model/model.h"

namespace bellman::rpc {

// Reads the next request of an upload, or returns false at the end.
using NextPart = absl::FunctionRef<absl::StatusOr<bool>(v1::UploadSessionRequest&)>;

// Builds the model of an upload, from a caller or from the store, whose start has been read.
absl::StatusOr<Model> BuildUpload(const v1::UploadStart& start, NextPart next,
                                  const ReserveMemory& reserve);

}  // namespace bellman::rpc
