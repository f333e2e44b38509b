#pragma once

#include <string>
#include <vector>

#include "tests/support/process.h"

namespace bellman::test {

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
