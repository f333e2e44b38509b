// What a person sees: help, errors, the terminal and pictures.

#include <gmock/gmock.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <regex>
#include <thread>

#include "tests/integration/cli/shell.h"

namespace bellman::test {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

const std::string kRobot = " examples/robot-4x3.grid";
// Sweeps that go on until something stops them.
const std::string kEndless = "bellman sweep examples/stock-control.csv --discount 1 --count 1e15 ";

class Display : public Shell {
 protected:
  void WriteChain(int states) const {
    std::string table = "state,next_state,probability,reward\ns0,s0,1,0\n";
    for (int state = 1; state < states; ++state) {
      table += "s" + std::to_string(state) + ",s" + std::to_string(state - 1) + ",1,1\n";
    }
    Write("chain.csv", table);
  }

  std::string Picture(const std::string& command) const {
    Out("bellman " + command + " -o picture.svg");
    std::string svg = Read("picture.svg");
    EXPECT_THAT(svg, AllOf(StartsWith("<svg "), EndsWith("</svg>\n"), Not(HasSubstr("nan"))));
    return svg;
  }
};

TEST_F(Display, EveryCommandHasHelpAndEveryFlagIsInTheManual) {
  const std::string manual = ReadFile(SourcePath("docs/command-line.md"));
  const std::string overview = Out("bellman --help");
  const std::regex listed("\n  ([a-z-]+(?: [a-z]+)?)  +[A-Z]");
  const std::regex flag("--[a-z-]+");
  int commands = 0;
  for (std::sregex_iterator name(overview.begin(), overview.end(), listed), end; name != end;
       ++name, ++commands) {
    const std::string help = Out("bellman " + name->str(1) + " --help");
    EXPECT_THAT(help, HasSubstr("Usage: bellman " + name->str(1)));
    for (std::sregex_iterator found(help.begin(), help.end(), flag); found != end; ++found) {
      EXPECT_NE(manual.find(found->str()), std::string::npos) << found->str();
    }
  }
  EXPECT_EQ(commands, 18);
}

TEST_F(Display, BadUsageExitsTwoAndNamesTheCause) {
  for (const auto& [words, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "Commands:"},
           {"slove", "slove"},
           {"solve", "model file"},
           {"solve" + kRobot + " --discont 0.9", "--discont"},
           {"solve" + kRobot + " --discount 1.5", "from 0 to 1"},
           {"solve" + kRobot + " --tolerance nan", "--tolerance"},
           {"solve" + kRobot + " --horizon -1", "whole number"},
           {"solve" + kRobot + " --average --horizon 3", "--average"},
           {"solve" + kRobot + " --session a", "not both"},
           {"solve" + kRobot + " -o result.txt", ".csv or .npz or .svg"},
           {"solve" + kRobot + " extra", "extra"},
           {"evaluate" + kRobot + " --method guess", "direct, components, sweeps"},
           {"scan" + kRobot + " --vary slip --from 0 --to 2", "0 to 1"}}) {
    EXPECT_THAT(Refusal("bellman " + words, 2), HasSubstr(cause)) << words;
  }
}

TEST_F(Display, FilesThatCannotBeUsedAreNamed) {
  EXPECT_THAT(Refusal("bellman solve missing.csv", 1), HasSubstr("missing.csv"));
  EXPECT_THAT(Refusal("bellman solve" + kRobot + " -o nowhere/a.csv", 1), HasSubstr("nowhere"));
  EXPECT_THAT(Refusal("bellman solve" + kRobot + " >/dev/full", 1), HasSubstr("standard output"));
  WriteChain(3);
  const std::string model = Read("chain.csv");
  Refusal("bellman solve chain.csv --discount 1 -o ./chain.csv", 2);
  EXPECT_EQ(Read("chain.csv"), model);
}

TEST_F(Display, ATableIsCutToTheScreen) {
  WriteChain(50'000);
  const std::string solve = "bellman solve chain.csv --discount 1";
  const std::string screen = OnTerminal(solve);
  EXPECT_LE(std::ranges::count(screen, '\n'), 24);
  EXPECT_THAT(screen, HasSubstr("more rows: --all"));
  EXPECT_THAT(Out(solve + " --all"), ContainsRegex("\ns49999 +49999\\.0"));
  EXPECT_EQ(Out(solve + " --json | head -c 12"), "{\"states\": [");
}

TEST_F(Display, ColourIsOnlyForATerminalThatWantsIt) {
  const std::string solve = "bellman solve" + kRobot;
  EXPECT_THAT(OnTerminal(solve), ContainsRegex("48;5;[0-9]+m +0\\.8115[0-9]* →"));
  const auto plain = AllOf(HasSubstr("0.8115"), Not(HasSubstr("48;5;")));
  EXPECT_THAT(OnTerminal("NO_COLOR=1 " + solve), plain);
  EXPECT_THAT(OnTerminal("TERM=dumb " + solve), plain);
  EXPECT_THAT(OnTerminal(solve + " | cat"), plain);
}

TEST_F(Display, ProgressIsOnlyForATerminal) {
  const std::string slow = kEndless + "--time-limit 1 --json >answer.json";
  EXPECT_THAT(OnTerminal(slow), AllOf(HasSubstr("\rSweeping"), EndsWith("\r\x1b[K")));
  EXPECT_THAT(Read("answer.json"), Not(HasSubstr("Sweeping")));
  EXPECT_EQ(Run(slow).err, "");
}

TEST_F(Display, AnInterruptLeavesNoFileAndNoSession) {
  Serve();
  Process sweep(Command("exec " + kEndless + "--time-limit 100 -o values.csv"), environment_);
  while (sweep.Running() && Out("bellman session list") == "No sessions.\n") {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  sweep.Signal(SIGINT);
  EXPECT_EQ(sweep.Wait(), 128 + SIGINT);
  EXPECT_EQ(Out("bellman session list"), "No sessions.\n");
  EXPECT_EQ(Out("ls -A"), "examples\n");
}

TEST_F(Display, DrawsEachKindOfPicture) {
  const std::string fixed =
      " examples/slippery-4x4.grid --policy examples/slippery-4x4-fixed.policy";
  EXPECT_THAT(Picture("solve" + kRobot), AllOf(HasSubstr(">0.812<"), HasSubstr(">wall<")));
  EXPECT_THAT(Picture("solve examples/stock-control.csv --discount 0.95"), HasSubstr(">order 8<"));
  EXPECT_THAT(Picture("value-iterate" + kRobot + " --picture convergence"),
              HasSubstr(">proven bound<"));
  EXPECT_THAT(Picture("sweep" + fixed + " --show 1,2,8"),
              AllOf(HasSubstr(">sweep 2<"), HasSubstr(">sweep 8<"), HasSubstr(">5.90")));
  EXPECT_THAT(Picture("simulate" + fixed), HasSubstr(">exact value -2.005"));
  EXPECT_THAT(Picture("simulate" + kRobot + " --slip 0 --picture path"),
              HasSubstr("5 moves, return 0.8"));
  EXPECT_THAT(Picture("scan" + kRobot + " --vary slip --from 0 --to 0.5"), HasSubstr(">slip 0<"));
}

}  // namespace
}  // namespace bellman::test
