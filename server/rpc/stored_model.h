// A model is stored as the requests that made it: a mark, then its CreateSession or UploadSession
// requests; then each EditModel request.
#pragma once

#include <string_view>

#include "server/session/codec.h"

namespace bellman::rpc {

inline constexpr std::string_view kCreateMark = "CreateSession";
inline constexpr std::string_view kUploadMark = "UploadSession";

ModelCodec StoredModelCodec();

}  // namespace bellman::rpc
