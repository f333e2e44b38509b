#include <absl/strings/escaping.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <png.h>

#include <regex>
#include <string>
#include <vector>

#include "client/render/charts.h"
#include "client/render/map_picture.h"
#include "client/render/sheet.h"
#include "client/render/terminal.h"
#include "client/render/text.h"

namespace bellman::render {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

ValueMap SmallMap() {
  ValueMap map(2, 4);
  map.values = {0.81234, 1, NAN, -INFINITY};
  map.moves = {1, -1, -1, 7};
  return map;
}

// The text between `before` and the next `after`.
std::string Between(const std::string& text, const std::string& before, const std::string& after) {
  const size_t start = text.find(before) + before.size();
  return text.substr(start, text.find(after, start) - start);
}

TEST(Sheet, AlignsByColumnsAndCutsOnlyText) {
  const std::vector<std::string> names = {"在庫", "a very long name for a state\x1b"};
  const Sheet sheet = {
      2,
      {{"state", [&](int row) { return Cell(names[row]); }},
       {"best_value", [](int row) { return row == 0 ? Cell(-12.345) : Cell(); }, 1}}};
  EXPECT_EQ(sheet.Draw(2, 30),
            "state               best value\n"
            "在庫                     -12.3\n"
            "a very long name …\n");
  EXPECT_THAT(sheet.Draw(2, 80), HasSubstr("state\\x1b\n"));
  JsonWriter json;
  sheet.WriteRow(1, json);
  EXPECT_EQ(json.text(), R"({"state": "a very long name for a state\u001b"})");
}

TEST(TerminalMap, GivesUpDigitsThenValuesToFit) {
  const auto drawn = [](size_t columns) {
    return TerminalMap(SmallMap(), {.decimals = 4}, {.columns = columns});
  };
  EXPECT_EQ(drawn(20), " 0.8123 →  1.0000 •\n ########    -inf ↖\n");
  EXPECT_EQ(drawn(16), " 0.81 →  1.00 •\n ######  -inf ↖\n");
  EXPECT_EQ(drawn(4), "→ •\n# ↖\nValues run from 0.8 to 1.0.\n");
  EXPECT_EQ(drawn(2), "→•\n#↖\nValues run from 0.8 to 1.0.\n");
}

TEST(ColourScale, IsBluerForBetterValues) {
  const std::vector maps = {SmallMap()};
  const ColourScale rewards(maps, false);
  const ColourScale costs(maps, true);
  EXPECT_GT(rewards.At(1).blue, rewards.At(1).red);
  EXPECT_LT(costs.At(1).blue, costs.At(1).red);
  EXPECT_EQ(rewards.low(), 0.81234);
}

TEST(TerminalHistogram, MarksTheExactValueOnceAndHidesNoEpisode) {
  const std::string text = TerminalHistogram(
      std::vector{0.0, 1.0, 2.0, 3.0}, std::vector<uint64_t>{1, 1000, 0}, 1.0, {.columns = 60});
  EXPECT_EQ(text,
            "from    to  episodes\n"
            "0.00  1.00         1  ▏ ◂ exact value\n"
            "1.00  2.00     1,000  ██████████\n");
}

TEST(ProgressLine, FitsOnOneLine) {
  EXPECT_EQ(ProgressLine("Solving", 0.25, "bound 2", 80),
            "Solving █████░░░░░░░░░░░░░░░  25%  bound 2");
  EXPECT_EQ(DisplayWidth(ProgressLine("Solving", 7, "bound 2", 20)), 19U);
}

TEST(MapPicture, ShowsValuesAndKeepsNamesAsText) {
  EXPECT_THAT(MapPicture(std::vector{SmallMap()}, {.decimals = 3}, {"<script>&", ""}),
              AllOf(HasSubstr(">0.812<"), HasSubstr(">-inf<"), HasSubstr("&lt;script&gt;&amp;"),
                    Not(HasSubstr("<script"))));
}

TEST(MapPicture, DrawsALargeMapAsAPixelACell) {
  constexpr size_t kSide = 1024;
  std::vector maps = {ValueMap(kSide, kSide * kSide)};
  for (size_t cell = 0; cell < kSide * kSide; ++cell) {
    const size_t row = cell / kSide;
    maps[0].values[cell] = static_cast<double>(row + (cell % kSide));
    maps[0].moves[cell] = 1;
  }
  maps[0].values[(3 * kSide) + 5] = NAN;
  const std::string svg = MapPicture(maps, {}, {"large", ""});
  EXPECT_LT(svg.size(), 2'000'000U);

  std::string png;
  ASSERT_TRUE(absl::Base64Unescape(Between(svg, "base64,", "\""), &png));
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  ASSERT_TRUE(png_image_begin_read_from_memory(&image, png.data(), png.size()));
  ASSERT_EQ(image.width, kSide);
  ASSERT_EQ(image.height, kSide);
  std::vector<Colour> pixels(kSide * kSide);
  ASSERT_TRUE(png_image_finish_read(&image, nullptr, pixels.data(), 0, nullptr));
  EXPECT_LT(pixels[(3 * kSide) + 5].red, 100);
  EXPECT_GT(pixels[(5 * kSide) + 3].red, 200);
  EXPECT_GT(pixels.back().blue, pixels.back().red);
}

TEST(SeriesChart, DrawsAGeometricFallAsAStraightLine) {
  const std::vector<Series> series = {
      {"bound", {{0, INFINITY}, {1, 1}, {2, 1e-2}, {3, 1e-4}, {4, 0}}}};
  const std::string svg = SeriesChart(series, {"x", "y", true}, {"title", ""});
  const std::regex three_points(R"(points="\S+,(\S+) \S+,(\S+) \S+,(\S+) ")");
  std::smatch line;
  ASSERT_TRUE(std::regex_search(svg, line, three_points));
  EXPECT_LT(std::stod(line[1]), std::stod(line[2]));
  EXPECT_NEAR(std::stod(line[1]) + std::stod(line[3]), 2 * std::stod(line[2]), 0.1);
}

TEST(Charts, HaveOnlyFiniteCoordinatesWhateverTheData) {
  const auto finite = AllOf(Not(HasSubstr("nan")), Not(HasSubstr("inf")));
  for (const double value : {0.0, 5.0, -1e307, 1e-300, double{INFINITY}}) {
    const std::vector<Series> series = {{"one", {{0, value}}}};
    EXPECT_THAT(SeriesChart(series, {}, {}), finite) << value;
    EXPECT_THAT(HistogramChart(std::vector{value, value}, std::vector<uint64_t>{3},
                               std::vector<Marker>{{"exact", value}}, {}),
                finite)
        << value;
  }
}

}  // namespace
}  // namespace bellman::render
