// Runs the commands in the documents, in order, and holds them to the output shown.
//
// In an `sh` block, a line that starts with "bellman ", "./dev run " or "sed " must exit 0, or N if
// it ends in "# exits N". A `text` block that follows is the output of the block's commands; in it,
// a line of "…" stands for any lines.

#include <algorithm>
#include <cmath>
#include <regex>
#include <span>
#include <sstream>

#include "tests/integration/cli/shell.h"

namespace bellman::test {
namespace {

using Words = std::vector<std::string>;

// Each line's words, without what depends on the machine or on the method that is chosen.
std::vector<Words> Lines(std::string text) {
  for (const auto& [varying, fixed] : {std::pair{R"(Solved \(.*\):)", "Solved:"},
                                       {R"(proven (within [-+.e0-9]*[0-9]|exact))", "proven"},
                                       {R"([-.e0-9]+ (ms|s|kB|MB)\b)", "some"}}) {
    text = std::regex_replace(text, std::regex(varying), fixed);
  }
  std::vector<Words> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) {
    std::istringstream words(std::regex_replace(line, std::regex("#+"), "#"));
    if (Words split(std::istream_iterator<std::string>{words}, {}); !split.empty()) {
      lines.push_back(std::move(split));
    }
  }
  return lines;
}

// A value is printed to as many decimals as its bound supports, so the last may differ.
bool SameWord(const std::string& shown, const std::string& printed) {
  static const std::regex kValue(R"(-?\d+\.(\d{5,}),?)");
  std::smatch a;
  std::smatch b;
  if (!std::regex_match(shown, a, kValue) || !std::regex_match(printed, b, kValue)) {
    return shown == printed;
  }
  const auto decimals = static_cast<double>(std::min(a.length(1), b.length(1)));
  return std::abs(std::stod(shown) - std::stod(printed)) < 1.5 * std::pow(10, -decimals);
}

bool Matches(std::span<const Words> shown, std::span<const Words> printed) {
  if (shown.empty()) {
    return printed.empty();
  }
  if (shown[0] == Words{"…"}) {
    return Matches(shown.subspan(1), printed) ||
           (!printed.empty() && Matches(shown, printed.subspan(1)));
  }
  return !printed.empty() && std::ranges::equal(shown[0], printed[0], SameWord) &&
         Matches(shown.subspan(1), printed.subspan(1));
}

class Documents : public Shell, public ::testing::WithParamInterface<const char*> {
 protected:
  // What the block's commands print; nothing if it has none to run.
  std::optional<std::string> RunBlock(const std::string& block) {
    static const std::regex kCommand(R"(((?:bellman|\./dev run|sed) .*?)(?:# exits (\d))?)");
    static const std::regex kNeedsServer(R"(\b(session|query|health)\b)");
    std::optional<std::string> printed;
    std::istringstream lines(std::regex_replace(block, std::regex(R"(\\\n)"), ""));
    for (std::string line; std::getline(lines, line);) {
      std::smatch command;
      if (!std::regex_match(line, command, kCommand)) {
        continue;
      }
      if (line.find("--server") != std::string::npos) {
        ADD_FAILURE() << "a command that is run must use the test's own server: " << line;
        continue;
      }
      const bool served = std::regex_search(line, kNeedsServer);
      const std::string typed =
          std::regex_replace(command.str(1), std::regex(R"(^\./dev run)"), "bellman");
      const Finished run = Run((served ? "" : "unset BELLMAN_SERVER\n") + typed);
      EXPECT_EQ(run.status, command[2].matched ? std::stoi(command[2]) : 0) << line << run.err;
      printed = printed.value_or("") + run.out + run.err;
      ++commands_;
    }
    return printed;
  }

  int commands_ = 0;
};

TEST_P(Documents, ShowWhatTheirCommandsPrint) {
  Serve();
  std::istringstream document(ReadFile(SourcePath(GetParam())));
  std::optional<std::string> printed;
  for (std::string fence; std::getline(document, fence);) {
    if (!fence.starts_with("```")) {
      continue;
    }
    std::string block;
    for (std::string line; std::getline(document, line) && line != "```";) {
      block += line + "\n";
    }
    if (fence == "```text" && printed) {
      EXPECT_TRUE(Matches(Lines(block), Lines(*printed))) << "Shown:\n"
                                                          << block << "Printed:\n"
                                                          << *printed;
    }
    printed = fence == "```sh" ? RunBlock(block) : std::nullopt;
  }
  EXPECT_GT(commands_, 0);
}

INSTANTIATE_TEST_SUITE_P(Cli, Documents,
                         ::testing::Values("README.md", "docs/tutorial.md", "docs/command-line.md",
                                           "examples/README.md"),
                         [](const auto& path) {
                           return std::regex_replace(path.param, std::regex("\\W"), "");
                         });

}  // namespace
}  // namespace bellman::test
