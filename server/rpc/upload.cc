#include "server/rpc/upload.h"

#include "server/base/status.h"
#include "server/model/builder.h"
#include "server/rpc/decode.h"

namespace bellman::rpc {
namespace {

absl::Status AddPart(const v1::UploadSessionRequest& request, ModelBuilder& builder) {
  if (request.has_choices()) return builder.Add(Decode(request.choices()));
  if (request.has_table()) return builder.Add(Decode(request.table()));
  if (request.has_names()) return builder.Add(Decode(request.names()));
  if (request.has_states()) return builder.Add(Decode(request.states()));
  return absl::InvalidArgumentError(
      request.has_start() ? "an upload has only one start"
                          : "each message of an upload must be a chunk, or set complete to true");
}

}  // namespace

absl::StatusOr<Model> BuildUpload(const v1::UploadStart& start, NextPart next,
                                  const ReserveMemory& reserve) {
  BELLMAN_ASSIGN_OR_RETURN(ModelBuilder builder,
                           ModelBuilder::Start(Decode(start.header()), reserve));
  v1::UploadSessionRequest request;
  while (true) {
    BELLMAN_ASSIGN_OR_RETURN(const bool more, next(request));
    if (!more) {
      return absl::InvalidArgumentError(
          "the upload ended without complete, so nothing was created");
    }
    if (request.complete()) break;
    BELLMAN_RETURN_IF_ERROR(AddPart(request, builder));
  }
  BELLMAN_ASSIGN_OR_RETURN(const bool more, next(request));
  if (more) return absl::InvalidArgumentError("the upload went on after complete");
  return builder.Finish();
}

}  // namespace bellman::rpc
