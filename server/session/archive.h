// The stored form of what is kept beside a model. Changing it needs a new format version.
#pragma once

#include <absl/functional/function_ref.h>

#include <string>
#include <string_view>

#include "server/session/snapshot.h"

namespace bellman {

// Takes, or gives, the next chunk of bytes. May throw.
using ChunkSink = absl::FunctionRef<void(std::string)>;
using ChunkSource = absl::FunctionRef<std::string()>;

std::string EncodeInfo(const SessionInfo& info);
SessionInfo DecodeInfo(std::string_view bytes);

void EncodeSolved(const Solved& solved, ChunkSink sink);
// Sets all but the revision, whose number is returned.
uint64_t DecodeSolved(ChunkSource source, Solved& solved);

}  // namespace bellman
