// .grid files, Moving AI maps, and policies drawn as arrows.
#include <fmt/core.h>

#include "client/formats/grid_cells.h"
#include "client/formats/read_policy.h"
#include "tests/unit/formats/reading.h"

namespace bellman::formats {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// Each row as its cells: # wall, S start, ~ water, +arrival reward, =terminal value, :label.
Lines Cells(const Reading& reading) {
  EXPECT_EQ(reading.fault, "");
  const v1::Grid& grid = reading.header.grid();
  Lines rows;
  uint32_t cell = 0;
  for (const std::string& symbols : grid.rows()) {
    std::string& row = rows.emplace_back();
    for (size_t column = 0; column < symbols.size(); ++column) {
      const v1::CellKind& kind = KindOf(grid, cell++);
      std::string text = kind.wall() ? "#" : (kind.start() ? "S" : "");
      if (kind.water()) text += "~";
      if (kind.arrival_reward() != 0) text += fmt::format("{:+}", kind.arrival_reward());
      if (kind.has_terminal_value()) text += fmt::format("={}", kind.terminal_value());
      if (!kind.label().empty()) text += ":" + kind.label();
      row += (column > 0 ? " " : "") + (text.empty() ? "." : text);
    }
  }
  return rows;
}

TEST(Grid, ReadsAPictureSettingsAndALegend) {
  const Reading reading = Read("m.grid",
                               "#\u00A0Small\n\n# # . G\nS M . -2.5\n\nSlip = 20%\n"
                               "step reward: -0,5  # a move\ngamma 1\nmoves: 8\n"
                               "G: reward 10\nM: reward -3, label mud\n");
  EXPECT_THAT(Cells(reading), ElementsAre("# # . +10=0:goal", "S -3:mud . =-2.5:pit"));
  EXPECT_EQ(reading.header.grid().slip(), 0.2);
  EXPECT_EQ(reading.header.grid().step_reward(), -0.5);
  EXPECT_TRUE(reading.header.grid().diagonals());
  EXPECT_EQ(reading.header.criterion().discount(), 1);
}

TEST(Grid, ReadsTeachingGridsAsTheyArePasted) {
  for (const char* lake : {"SF\nHG\n", "SF / HG", "desc = [\"SF\", \"HG\"]"}) {
    EXPECT_THAT(Cells(Read("m.grid", lake)), ElementsAre("S .", "=0:hole +1=0:goal")) << lake;
  }
  for (const char* book : {"_ # 1\nS _ -1", "grid = [[' ','#',+1],\n ['S',' ',-1]]"}) {
    EXPECT_THAT(Cells(Read("m.grid", book)), ElementsAre(". # =1:goal", "S . =-1:pit")) << book;
  }
}

TEST(Grid, HasAnyNumberOfDifferentExits) {
  EXPECT_THAT(Cells(Read("m.grid", "9 8 7 6 5 4 3\n2 1 0 -1 -2 9 -1\n")),
              ElementsAre("=9:goal =8:goal =7:goal =6:goal =5:goal =4:goal =3:goal",
                          "=2:goal =1:goal =0 =-1:pit =-2:pit =9:goal =-1:pit"));
}

TEST(Grid, LetsFlagsOverrideTheFile) {
  const Reading reading =
      Read("m.grid", "S . 5\n. . .\nslip: 0.2\n", {.slip = 0, .goal = "0,1", .start = "4"});
  EXPECT_THAT(Cells(reading), ElementsAre(". . .", "=5:goal S ."));
  EXPECT_EQ(reading.header.grid().slip(), 0);
  EXPECT_THAT(Cells(Read("m.grid", "SGG\n...\n", {.goal = "2,1", .start = "0,1"})),
              ElementsAre(". . .", "S . +1=0:goal"));
}

TEST(Grid, NamesTheCauseOfARefusal) {
  ExpectRefusals("m.grid", {{"slip: 0.1\n", "there is no picture"},
                            {"S . G\n. .\n", "m.grid:2: this row has 2 cells, but the first has 3"},
                            {"S X G\n", "m.grid:1: \"X\" is not a cell"},
                            {"SG\nslipp: 0.1\n", "m.grid:2: \"slipp\" is not one of the settings"},
                            {"SG\nslip: lots\n", "needs a number"},
                            {"SG\nslip: 0\nnoise: 0\n", "already set on line 2"},
                            {"SG\nG: prize 3\n", "\"prize\" is not one of"}});
}

const std::string kMap = "type octile\r\nheight 2\r\nwidth 4\r\nmap\r\n.G@W\r\nSTO.";

TEST(Map, IsTheLeastCostToTheGoal) {
  const Reading reading = Read("m.map", kMap, {.goal = "3,1", .start = "0,0"});
  EXPECT_THAT(Cells(reading), ElementsAre("S . # ~", ". # # =0:goal"));
  EXPECT_TRUE(reading.header.grid().diagonals());
  EXPECT_EQ(reading.header.grid().step_reward(), 1);
  EXPECT_TRUE(reading.header.criterion().minimize());
  EXPECT_EQ(reading.header.criterion().discount(), 1);
  EXPECT_FALSE(Read("m.map", kMap, {.goal = "0", .moves = 4}).header.grid().diagonals());
}

TEST(Map, NamesTheCauseOfARefusal) {
  EXPECT_THAT(Read("m.map", kMap).fault, HasSubstr("--goal COLUMN,ROW"));
  EXPECT_THAT(Read("m.map", kMap, {.goal = "2,0"}).fault, HasSubstr("is a wall"));
  EXPECT_THAT(Read("m.map", kMap, {.goal = "4,0"}).fault, HasSubstr("to 3,1"));
  ExpectRefusals("m.map", {{"....\n", "a map starts with"},
                           {Replaced(kMap, "STO.", "STO"), "m.map:6: this row has 3 cells"},
                           {Replaced(kMap, "height 2", "height 3"), "there are 2 rows"},
                           {Replaced(kMap, "@", "?"), "m.map:5: column 2 has \"?\""},
                           {Replaced(kMap, "width 4", "width 4000000000"), "more than the limit"}});
}

TEST(Arrows, AreReadInEachSpelling) {
  const v1::Grid grid = Read("m.grid", ". # G\nS . .\n").header.grid();
  const test::TempDir folder;
  const auto read = [&](const char* text) {
    return ReadPolicy(folder.Write("p.txt", text), &grid);
  };
  for (const char* text : {"v # G\n> < ^\n", "# My policy\r\n↓#.\r\n→←↑", "D,#,+1\nR,left,U\n"}) {
    const absl::StatusOr<v1::Policy> policy = read(text);
    ASSERT_TRUE(policy.ok()) << policy.status();
    EXPECT_THAT(policy->states(), ElementsAre(0, 3, 4, 5));
    EXPECT_THAT(policy->actions(), ElementsAre(2, 1, 3, 0));
  }
  EXPECT_THAT(FaultOf(read("v # G\n> . ^\n").status()), HasSubstr("p.txt:2: cell 1,1 needs one"));
  EXPECT_THAT(FaultOf(read("v # G\n").status()), HasSubstr("1 rows of arrows"));
}

}  // namespace
}  // namespace bellman::formats
