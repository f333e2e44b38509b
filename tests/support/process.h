#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/files.h"

namespace bellman::test {

// Variables laid over the test's own environment, from which BELLMAN_* is left out.
using Environment = std::map<std::string, std::string>;

// A running program whose output is kept. Killed on destruction if it has not ended.
class Process {
 public:
  // `command[0]` is a path, or a name to look up in PATH. Throws if it cannot be started.
  explicit Process(const std::vector<std::string>& command, const Environment& environment = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  void Signal(int signal) const;
  // Standard input is a pipe, open and empty until this call.
  void CloseInput();
  bool Running();
  // The exit status, or 128 plus the signal that ended the program.
  int Wait();

  // What has been written so far.
  std::string out() const { return ReadFile(files_.Path("out")); }
  std::string err() const { return ReadFile(files_.Path("err")); }

 private:
  void Reap(int flags);

  TempDir files_;
  pid_t pid_ = 0;
  int input_ = -1;
  std::optional<int> status_;
};

struct Finished {
  int status;  // as from Process::Wait
  std::string out;
  std::string err;
};

// Runs a program to its end, with nothing on standard input.
Finished RunProgram(const std::vector<std::string>& command, const Environment& environment = {});

}  // namespace bellman::test
