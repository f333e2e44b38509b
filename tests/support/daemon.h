#pragma once

#include <string>
#include <vector>

#include "tests/support/process.h"

namespace bellman::test {

// The command line that Daemon runs.
std::vector<std::string> DaemonCommand(const std::vector<std::string>& flags);

// Makes NAME.pem, a certificate for "bellman" and 127.0.0.1 that signs itself, and NAME.key.
// Throws if it cannot.
void Certify(const TempDir& folder, const std::string& name);

// A real bellmand, ready for calls once constructed. It ends with this object, or with the test.
// A test that uses it needs add_dependencies(NAME_test bellmand).
class Daemon {
 public:
  // Listens on a free loopback port unless `flags` has --listen. Throws, with the server's own
  // message, if it does not start.
  explicit Daemon(const std::vector<std::string>& flags = {"--in-memory"},
                  const Environment& environment = {});

  // Such as "127.0.0.1:40123".
  const std::string& address() const { return address_; }
  // The log is process().err().
  Process& process() { return process_; }

  // Sends the signal, and returns the exit status once the server has ended.
  int Stop(int signal);

 private:
  Process process_;
  std::string address_;
};

}  // namespace bellman::test
