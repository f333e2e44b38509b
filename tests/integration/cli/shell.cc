#include "tests/integration/cli/shell.h"

#include <cstdlib>
#include <filesystem>
#include <nlohmann/json.hpp>

namespace bellman::test {

Shell::Shell() {
  std::filesystem::create_directory_symlink(SourcePath("examples"), folder_.Path("examples"));
  const std::string programs = std::filesystem::path(ProgramPath("bellman")).parent_path();
  environment_ = {
      {"PATH", programs + ":" + std::getenv("PATH")}, {"TERM", "xterm"}, {"NO_COLOR", ""}};
}

void Shell::Serve(const std::vector<std::string>& flags) {
  server_.emplace(flags);
  environment_["BELLMAN_SERVER"] = server_->address();
}

std::vector<std::string> Shell::Command(const std::string& line) const {
  return {"bash", "-c", "cd \"$0\" || exit\n" + line, folder_.path()};
}

Finished Shell::Run(const std::string& line) const {
  return RunProgram(Command(line), environment_);
}

std::string Shell::Out(const std::string& line) const {
  const Finished run = Run(line);
  EXPECT_EQ(run.status, 0) << line;
  EXPECT_EQ(run.err, "") << line;
  return run.out;
}

std::string Shell::Refusal(const std::string& line, int status) const {
  const Finished run = Run(line);
  EXPECT_EQ(run.status, status) << line << "\n" << run.err;
  EXPECT_EQ(run.out, "") << line;
  return run.err;
}

nlohmann::json Shell::Json(const std::string& line, int status) const {
  const Finished run = Run(line + " --json");
  EXPECT_EQ(run.status, status) << line << "\n" << run.err;
  return nlohmann::json::parse(run.out);
}

std::string Shell::OnTerminal(const std::string& line) const {
  Write("typed.sh", "stty columns 80 rows 24\n" + line);
  return Run("script --quiet --command 'bash typed.sh' /dev/null").out;
}

double Number(const nlohmann::json& number) {
  return number.is_string() ? std::stod(number.get<std::string>()) : number.get<double>();
}

std::vector<double> Numbers(const nlohmann::json& objects, const std::string& key) {
  std::vector<double> numbers;
  for (const nlohmann::json& object : objects) {
    numbers.push_back(Number(object.at(key)));
  }
  return numbers;
}

std::string Initials(const nlohmann::json& states) {
  std::string initials;
  for (const nlohmann::json& state : states) {
    initials += state.value("action", ".").at(0);
  }
  return initials;
}

}  // namespace bellman::test
