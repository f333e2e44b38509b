#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <memory>

#include "client/cli/flags.h"

namespace bellman::cli {

// The program's exit status.
enum class Exit : uint8_t { kDone = 0, kFailed = 1, kBadUsage = 2, kStoppedEarly = 3 };

class Command {
 public:
  virtual ~Command() = default;

  virtual void Declare(Flags& flags) = 0;
  // Called once the flags have been parsed.
  virtual absl::StatusOr<Exit> Run() = 0;
};

// Each is in the file of its name.
std::unique_ptr<Command> MakeSolve();
std::unique_ptr<Command> MakeValueIterate();
std::unique_ptr<Command> MakePolicyIterate();
std::unique_ptr<Command> MakeEvaluate();
std::unique_ptr<Command> MakeSweep();
std::unique_ptr<Command> MakeSimulate();
std::unique_ptr<Command> MakeAnalyze();
std::unique_ptr<Command> MakeScan();
std::unique_ptr<Command> MakeConvert();
std::unique_ptr<Command> MakeQuery();
std::unique_ptr<Command> MakeHealth();
std::unique_ptr<Command> MakeSessionEdit();

// These are in session.cc.
std::unique_ptr<Command> MakeSessionCreate();
std::unique_ptr<Command> MakeSessionList();
std::unique_ptr<Command> MakeSessionShow();
std::unique_ptr<Command> MakeSessionResult();
std::unique_ptr<Command> MakeSessionFork();
std::unique_ptr<Command> MakeSessionDelete();

}  // namespace bellman::cli
