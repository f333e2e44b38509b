#include "tests/support/process.h"

#include <absl/strings/str_cat.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <string_view>
#include <system_error>

namespace bellman::test {
namespace {

std::vector<std::string> Variables(const Environment& extra) {
  std::vector<std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    const std::string name(variable.substr(0, variable.find('=')));
    if (!name.starts_with("BELLMAN_") && !extra.contains(name)) variables.emplace_back(variable);
  }
  for (const auto& [name, value] : extra) variables.push_back(absl::StrCat(name, "=", value));
  return variables;
}

std::vector<char*> NullTerminated(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

Process::Process(const std::vector<std::string>& command, const Environment& environment) {
  std::array<int, 2> ends = {};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category());
  input_ = ends[1];

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, files_.Write("out", "").c_str(),
                                   O_WRONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, files_.Write("err", "").c_str(),
                                   O_WRONLY, 0);
  std::vector<std::string> arguments = command;
  std::vector<std::string> variables = Variables(environment);
  const int error =
      posix_spawnp(&pid_, command.at(0).c_str(), &actions, nullptr,
                   NullTerminated(arguments).data(), NullTerminated(variables).data());
  posix_spawn_file_actions_destroy(&actions);
  close(ends[0]);
  if (error != 0) {
    CloseInput();
    throw std::system_error(error, std::generic_category(), "cannot start " + command[0]);
  }
}

Process::~Process() {
  Signal(SIGKILL);
  Reap(0);
  CloseInput();
}

void Process::Signal(int signal) const {
  if (!status_) kill(pid_, signal);
}

void Process::CloseInput() {
  if (input_ >= 0) close(input_);
  input_ = -1;
}

bool Process::Running() {
  Reap(WNOHANG);
  return !status_;
}

int Process::Wait() {
  Reap(0);
  return status_.value_or(-1);
}

void Process::Reap(int flags) {
  int status = 0;
  if (status_ || TEMP_FAILURE_RETRY(waitpid(pid_, &status, flags)) != pid_) return;
  status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

Finished RunProgram(const std::vector<std::string>& command, const Environment& environment) {
  Process process(command, environment);
  process.CloseInput();
  const int status = process.Wait();
  return {.status = status, .out = process.out(), .err = process.err()};
}

}  // namespace bellman::test
