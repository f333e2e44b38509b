#include "tests/support/daemon.h"

#include <algorithm>
#include <chrono>
#include <stdexcept>
#include <string_view>
#include <thread>

namespace bellman::test {

std::vector<std::string> DaemonCommand(const std::vector<std::string>& flags) {
  std::vector<std::string> command = {ProgramPath("bellmand"), "--exit-with-parent"};
  if (std::ranges::find(flags, "--listen") == flags.end()) {
    command.insert(command.end(), {"--listen", "127.0.0.1:0"});
  }
  command.insert(command.end(), flags.begin(), flags.end());
  return command;
}

void Certify(const TempDir& folder, const std::string& name) {
  const Finished made =
      RunProgram({"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                  "ec_paramgen_curve:prime256v1", "-nodes", "-days", "2", "-subj", "/CN=bellman",
                  "-addext", "subjectAltName=DNS:bellman,IP:127.0.0.1", "-keyout",
                  folder.Path(name + ".key"), "-out", folder.Path(name + ".pem")});
  if (made.status != 0) throw std::runtime_error("openssl failed: " + made.err);
}

Daemon::Daemon(const std::vector<std::string>& flags, const Environment& environment)
    : process_(DaemonCommand(flags), environment) {
  constexpr std::string_view kPrefix = "listening on ";
  while (process_.Running()) {
    const std::string out = process_.out();
    const size_t end = out.find('\n');
    if (out.starts_with(kPrefix) && end != std::string::npos) {
      address_ = out.substr(kPrefix.size(), end - kPrefix.size());
      return;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  throw std::runtime_error("bellmand did not start: " + process_.err());
}

int Daemon::Stop(int signal) {
  process_.Signal(signal);
  return process_.Wait();
}

}  // namespace bellman::test
