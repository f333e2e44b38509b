#include "tests/support/daemon.h"

#include <algorithm>
#include <chrono>
#include <stdexcept>
#include <string_view>
#include <thread>

namespace bellman::test {
namespace {

std::vector<std::string> Command(const std::vector<std::string>& flags) {
  std::vector<std::string> command = {ProgramPath("bellmand"), "--exit-with-parent"};
  if (std::ranges::find(flags, "--listen") == flags.end()) {
    command.insert(command.end(), {"--listen", "127.0.0.1:0"});
  }
  command.insert(command.end(), flags.begin(), flags.end());
  return command;
}

}  // namespace

Daemon::Daemon(const std::vector<std::string>& flags, const Environment& environment)
    : process_(Command(flags), environment) {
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
