#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <thread>

#include "server/base/status.h"
#include "server/daemon/address.h"
#include "server/daemon/flags.h"
#include "server/daemon/log.h"
#include "server/daemon/metrics.h"
#include "server/daemon/security.h"
#include "server/daemon/standard_services.h"
#include "server/rpc/stored_model.h"

namespace bellman::daemon {
namespace {

// Waits for the reason to end. Create it before any thread, so that all leave the signals to it.
class Ending {
 public:
  Ending() {
    sigemptyset(&signals_);
    sigaddset(&signals_, SIGTERM);
    sigaddset(&signals_, SIGINT);
    pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
    // A closed log and a file that cannot grow are failed writes, not reasons to end.
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
  }

  void Wait(bool with_parent) const {
    constexpr timespec kInterval = {.tv_sec = 0, .tv_nsec = 200'000'000};
    while (sigtimedwait(&signals_, nullptr, with_parent ? &kInterval : nullptr) < 0) {
      if (with_parent && getppid() != parent_) break;
    }
    // All that was acknowledged is on the disk, so whatever is slow to stop can be abandoned.
    std::thread([] {
      std::this_thread::sleep_for(std::chrono::seconds(4));
      LogError("stopped without waiting for the work that was left");
      _exit(0);
    }).detach();
  }

 private:
  sigset_t signals_ = {};
  pid_t parent_ = getppid();
};

absl::StatusOr<std::unique_ptr<Sessions>> OpenSessions(SessionOptions options) {
  options.codec = rpc::StoredModelCodec();
  options.yielding = true;
  options.keeper.on_problem = LogError;
  absl::StatusOr<std::unique_ptr<Sessions>> sessions = Sessions::Open(options);
  if (!sessions.ok()) {
    return absl::UnavailableError(fmt::format("cannot use {}: {}", options.data_dir,
                                              std::string(sessions.status().message())));
  }
  LogEvent(options.data_dir.empty()
               ? "sessions are kept in memory only"
               : fmt::format("sessions in {}: {}", options.data_dir, (*sessions)->count()));
  return sessions;
}

// Nothing for a flag that was not given.
absl::StatusOr<std::optional<Address>> PlainAddress(const Flags& flags, const std::string& text) {
  if (text.empty()) return std::nullopt;
  BELLMAN_ASSIGN_OR_RETURN(Address address, Address::Parse(text));
  BELLMAN_RETURN_IF_ERROR(CheckPlain(flags, address));
  BELLMAN_RETURN_IF_ERROR(address.CheckFree());
  return address;
}

absl::Status Serve(const Flags& flags, const Ending& ending) {
  rpc::ServerOptions options = flags.server;
  BELLMAN_ASSIGN_OR_RETURN(const Address address, Address::Parse(flags.listen));
  BELLMAN_RETURN_IF_ERROR(Secure(flags, address, options));
  BELLMAN_RETURN_IF_ERROR(address.CheckFree());
  BELLMAN_ASSIGN_OR_RETURN(const auto metrics_address, PlainAddress(flags, flags.metrics_listen));
  BELLMAN_ASSIGN_OR_RETURN(const auto health_address, PlainAddress(flags, flags.health_listen));
  BELLMAN_ASSIGN_OR_RETURN(const std::unique_ptr<Sessions> sessions, OpenSessions(flags.sessions));

  std::unique_ptr<Metrics> metrics;
  if (metrics_address) {
    BELLMAN_ASSIGN_OR_RETURN(metrics, Metrics::Start(*metrics_address, *sessions));
    LogEvent("metrics on " + metrics_address->WithPort(metrics->port()));
  }
  options.address = address.ToString();
  options.on_call = [&metrics](const rpc::CallRecord& call) {
    LogCall(call);
    if (metrics) metrics->Count(call);
  };
  EnableStandardServices();
  BELLMAN_ASSIGN_OR_RETURN(const auto server, rpc::Server::Start(*sessions, options));
  std::shared_ptr<void> health;
  if (health_address) {
    BELLMAN_ASSIGN_OR_RETURN(health, ServeHealth(*health_address));
  }

  std::printf("listening on %s\n", address.WithPort(server->port()).c_str());
  std::fflush(stdout);
  ending.Wait(flags.exit_with_parent);
  LogEvent("shutting down");
  return absl::OkStatus();
}

}  // namespace
}  // namespace bellman::daemon

int main(int argc, char** argv) {
  namespace daemon = bellman::daemon;
  const daemon::Ending ending;
  const auto parsed = daemon::ParseFlags(argc, argv);
  if (const int* exit_status = std::get_if<int>(&parsed)) return *exit_status;
  const auto& flags = std::get<daemon::Flags>(parsed);
  daemon::StartLog(flags.log_format);
  const absl::Status status = daemon::Serve(flags, ending);
  if (!status.ok()) daemon::LogError(std::string(status.message()));
  return status.ok() ? 0 : 1;
}
