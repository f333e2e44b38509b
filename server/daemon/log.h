// The log, on standard error. Every entry is one line, whatever callers have sent.
#pragma once

#include <cstdint>
#include <string_view>

#include "server/rpc/server.h"

namespace bellman::daemon {

enum class LogFormat : uint8_t { kText, kJson, kNone };

// Call it once, first. It takes in what gRPC has to say, too.
void StartLog(LogFormat format);

void LogCall(const rpc::CallRecord& call);
void LogEvent(std::string_view message);
// Written whatever the format.
void LogError(std::string_view message);

}  // namespace bellman::daemon
