// The bellman program: finds the command, runs it and reports how it ended.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <exception>
#include <new>
#include <string>
#include <string_view>
#include <vector>

#include "client/cli/command.h"
#include "client/cli/console.h"
#include "client/cli/interrupt.h"
#include "server/base/status.h"

namespace bellman::cli {
namespace {

struct Entry {
  std::string_view name;
  std::string_view summary;
  std::unique_ptr<Command> (*make)();
};

constexpr auto kCommands = std::to_array<Entry>({
    {"solve", "Find the best policy, by the fastest method", MakeSolve},
    {"value-iterate", "Find the best policy by value iteration", MakeValueIterate},
    {"policy-iterate", "Find the best policy by policy iteration", MakePolicyIterate},
    {"evaluate", "Find what a policy is worth, and what it loses against the best", MakeEvaluate},
    {"sweep", "Take single steps of value iteration", MakeSweep},
    {"simulate", "Run episodes and show how their returns are spread", MakeSimulate},
    {"analyze", "Describe a model's structure and a policy's behaviour", MakeAnalyze},
    {"scan", "Find where the best policy changes as a setting varies", MakeScan},
    {"convert", "Check a model and write it as .csv or .npz", MakeConvert},
    {"session create", "Keep a model on a server", MakeSessionCreate},
    {"session list", "List a server's sessions", MakeSessionList},
    {"session show", "Describe a session", MakeSessionShow},
    {"session result", "Print or save a session's last solution", MakeSessionResult},
    {"session edit", "Change a session's model, wholly or not at all", MakeSessionEdit},
    {"session fork", "Copy a session", MakeSessionFork},
    {"session delete", "Delete a session", MakeSessionDelete},
    {"query", "Look up states in a session's last solution", MakeQuery},
    {"health", "Check that a server is serving", MakeHealth},
});

std::string Overview() {
  std::string text =
      "Bellman solves Markov decision processes, with a proven bound on every answer.\n\n"
      "Usage: bellman COMMAND [OPTIONS]\n\nCommands:\n";
  for (const Entry& entry : kCommands) {
    text += fmt::format("  {:<17}{}\n", entry.name, entry.summary);
  }
  return text +
         "\nExamples:\n"
         "  bellman solve examples/robot-4x3.grid\n"
         "  bellman solve stock.csv --discount 0.95 -o policy.csv\n"
         "  bellman solve --help\n\n"
         "Exit status: 0 done, 1 bad input or failure, 2 bad usage, 3 stopped before the "
         "tolerance.\n";
}

// `topic` becomes the command whose help would explain a usage error.
absl::StatusOr<Exit> Dispatch(std::vector<std::string> words, std::string& topic) {
  if (!words.empty() && words[0] == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  const size_t length = !words.empty() && words[0] == "session" ? 2 : 1;
  if (words.size() < length) {
    PrintAside(Overview());
    return Exit::kBadUsage;
  }
  const std::string& last = words[length - 1];
  if (last == "--help" || last == "-h" || last == "--version") {
    BELLMAN_RETURN_IF_ERROR(
        Print(last == "--version" ? "bellman " BELLMAN_VERSION "\n" : Overview()));
    return Exit::kDone;
  }
  const std::string name = length == 2 ? "session " + last : last;
  const auto* entry = std::ranges::find(kCommands, name, &Entry::name);
  if (entry == kCommands.end()) {
    return UsageError(last.starts_with('-') ? "the command comes first, before any flag"
                      : length == 1 && last.find('.') != std::string::npos
                          ? "a command comes first, as in \"bellman solve " + last + "\""
                          : "there is no command \"" + name + "\"");
  }
  topic += " " + name;
  Flags flags(topic, std::string(entry->summary) + ".");
  const std::unique_ptr<Command> command = entry->make();
  command->Declare(flags);
  BELLMAN_ASSIGN_OR_RETURN(const auto help, flags.Parse(std::span(words).subspan(length)));
  if (help) {
    BELLMAN_RETURN_IF_ERROR(Print(*help));
    return Exit::kDone;
  }
  return command->Run();
}

Exit Main(const std::vector<std::string>& words) {
  std::string topic = "bellman";
  absl::StatusOr<Exit> outcome;
  try {
    outcome = Dispatch(words, topic);
  } catch (const std::bad_alloc&) {
    outcome = absl::ResourceExhaustedError("out of memory");
  } catch (const std::exception& error) {
    outcome = absl::InternalError(error.what());
  }
  EndIfInterrupted();
  if (outcome.ok()) {
    return *outcome;
  }
  PrintFailure(outcome.status());
  if (!IsUsageError(outcome.status())) {
    return Exit::kFailed;
  }
  PrintAside(fmt::format("See \"{} --help\".\n", topic));
  return Exit::kBadUsage;
}

}  // namespace
}  // namespace bellman::cli

int main(int argc, char** argv) {
  bellman::cli::CatchInterrupts();
  // All output has been written by now. Shutting gRPC down would only take time.
  std::_Exit(static_cast<int>(bellman::cli::Main({argv + 1, argv + argc})));
}
