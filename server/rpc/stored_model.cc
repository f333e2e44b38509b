#include "server/rpc/stored_model.h"

#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include "server/base/status.h"
#include "server/model/builder.h"
#include "server/rpc/decode.h"
#include "server/rpc/edit_folder.h"
#include "server/rpc/parsed_size.h"
#include "server/rpc/upload.h"

namespace bellman::rpc {
namespace {

absl::Status Parse(std::string_view bytes, google::protobuf::Message& request) {
  return request.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))
             ? absl::OkStatus()
             : absl::DataLossError("the store is damaged: a stored request cannot be read");
}

absl::StatusOr<Model> Build(const Chunks& chunks, const ReserveMemory& reserve) {
  size_t position = 0;
  auto next = [&](google::protobuf::Message& request) -> absl::StatusOr<bool> {
    if (++position >= chunks.count) return false;
    BELLMAN_ASSIGN_OR_RETURN(const std::string bytes, chunks.read(position));
    BELLMAN_RETURN_IF_ERROR(Parse(bytes, request));
    return true;
  };
  BELLMAN_ASSIGN_OR_RETURN(const std::string mark, chunks.read(0));
  if (mark == kCreateMark) {
    v1::CreateSessionRequest request;
    BELLMAN_RETURN_IF_ERROR(next(request).status());
    return BuildModel(Decode(request.model()), reserve);
  }
  v1::UploadSessionRequest first;
  BELLMAN_RETURN_IF_ERROR(next(first).status());
  return BuildUpload(first.start(), next, reserve);
}

absl::StatusOr<Model> Edit(const Model& model, std::string_view bytes,
                           const ReserveMemory& reserve) {
  v1::EditModelRequest request;
  BELLMAN_RETURN_IF_ERROR(Parse(bytes, request));
  return ApplyEdit(model, Decode(request.edit()), reserve);
}

absl::StatusOr<std::vector<std::string>> Fold(const Chunks& chunks, const Model& result,
                                              const ReserveMemory& reserve) {
  EditFolder folder(result);
  v1::EditModelRequest request;
  for (size_t i = 0; i < chunks.count; ++i) {
    BELLMAN_ASSIGN_OR_RETURN(const std::string bytes, chunks.read(i));
    google::protobuf::io::ArrayInputStream stream(bytes.data(), static_cast<int>(bytes.size()));
    if (reserve && !reserve(bytes.size() + ParsedSize(*request.GetDescriptor(), stream))) {
      return absl::ResourceExhaustedError("there is no memory to fold the edits with");
    }
    BELLMAN_RETURN_IF_ERROR(Parse(bytes, request));
    folder.Add(std::move(*request.mutable_edit()));
  }
  std::vector<std::string> edits;
  for (v1::ModelEdit& edit : std::move(folder).Finish()) {
    *request.mutable_edit() = std::move(edit);
    edits.push_back(request.SerializeAsString());
  }
  return edits;
}

}  // namespace

ModelCodec StoredModelCodec() { return {.build = Build, .edit = Edit, .fold = Fold}; }

}  // namespace bellman::rpc
