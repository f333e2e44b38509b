#include "server/daemon/log.h"

#include <google/protobuf/stubs/logging.h>
#include <grpc/support/log.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <nlohmann/json.hpp>

namespace bellman::daemon {
namespace {

constexpr size_t kMaxQuotedBytes = 300;

bool json_lines = false;

// A JSON string in ASCII, which is as safe in a terminal.
std::string Quoted(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', /*ensure_ascii=*/true,
                                   nlohmann::json::error_handler_t::replace);
}

void Log(spdlog::level::level_enum level, std::string_view message) {
  if (json_lines) {
    spdlog::log(level, R"("message":{})", Quoted(message));
  } else {
    std::string line(message);
    std::ranges::replace_if(line, [](unsigned char c) { return c < ' '; }, ' ');
    spdlog::log(level, "{}", line);
  }
}

}  // namespace

void StartLog(LogFormat format) {
  json_lines = format == LogFormat::kJson;
  spdlog::set_default_logger(spdlog::stderr_logger_mt("bellmand"));
  spdlog::set_pattern(
      json_lines ? R"({"time":"%Y-%m-%dT%T.%eZ","level":"%l",%v})" : "%Y-%m-%dT%T.%eZ %l %v",
      spdlog::pattern_time_type::utc);
  if (format == LogFormat::kNone) spdlog::set_level(spdlog::level::err);
  gpr_set_log_function([](gpr_log_func_args* entry) {
    Log(spdlog::level::warn, fmt::format("gRPC: {}", entry->message));
  });
  // Protobuf speaks only of bad requests, which their own calls report.
  google::protobuf::SetLogHandler(nullptr);
}

void LogCall(const rpc::CallRecord& call) {
  if (!spdlog::should_log(spdlog::level::info)) return;
  const std::string session = Quoted(call.session.substr(0, kMaxQuotedBytes));
  const std::string code = absl::StatusCodeToString(call.status.code());
  const std::string error = Quoted(std::string(call.status.message().substr(0, kMaxQuotedBytes)));
  if (json_lines) {
    spdlog::info(R"("method":"{}","session":{},"code":"{}","seconds":{:.6f},"peer":{}{})",
                 call.method, session, code, call.seconds, Quoted(call.peer),
                 call.status.ok() ? "" : R"(,"error":)" + error);
  } else {
    spdlog::info("{} session={} code={} seconds={:.6f} peer={}{}", call.method, session, code,
                 call.seconds, Quoted(call.peer), call.status.ok() ? "" : " error=" + error);
  }
}

void LogEvent(std::string_view message) { Log(spdlog::level::info, message); }

void LogError(std::string_view message) { Log(spdlog::level::err, message); }

}  // namespace bellman::daemon
