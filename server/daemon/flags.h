#pragma once

#include <string>
#include <variant>

#include "server/daemon/log.h"
#include "server/rpc/server.h"
#include "server/session/sessions.h"

namespace bellman::daemon {

struct Flags {
  std::string listen = "127.0.0.1:50051";
  std::string health_listen;
  std::string metrics_listen;
  std::string tls_cert_file;
  std::string tls_key_file;
  std::string client_ca_file;
  std::string token_file;
  bool insecure = false;
  bool exit_with_parent = false;
  LogFormat log_format = LogFormat::kText;
  // With their limits, and the data directory.
  SessionOptions sessions = {.keeper = {.idle_seconds = 900, .temporary_seconds = 3600}};
  rpc::ServerOptions server = {.stall_seconds = 120};
};

// The flags, or the exit status after help or a complaint has been printed.
std::variant<Flags, int> ParseFlags(int argc, char** argv);

}  // namespace bellman::daemon
