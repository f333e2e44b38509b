#pragma once

#include <absl/status/status.h>

#include "bellman/v1/service.pb.h"

namespace bellman::formats {

// Takes a model as the messages of UploadSession: `start`, chunks of about 1 MiB, then `complete`.
// `start` has only its header set; a sink that talks to a server adds the session's name.
class UploadSink {
 public:
  virtual ~UploadSink() = default;

  // A failure stops the reader. For `complete`, a sink that talks to a server returns the server's
  // verdict, so that the reader can list its own faults and the server's together.
  virtual absl::Status Write(const v1::UploadSessionRequest& request) = 0;
};

}  // namespace bellman::formats
