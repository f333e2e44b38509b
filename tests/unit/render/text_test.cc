#include "client/render/text.h"

#include <gtest/gtest.h>

#include <cmath>
#include <cstdlib>
#include <random>
#include <string>

#include "client/render/json_writer.h"
#include "client/render/numbers.h"

namespace bellman::render {
namespace {

TEST(Printable, KeepsOrdinaryText) {
  EXPECT_EQ(Printable("größe 2 \\ 在庫 \"x\""), "größe 2 \\ 在庫 \"x\"");
}

TEST(Printable, EscapesWhatATerminalWouldObey) {
  EXPECT_EQ(Printable("a\x1b[2J\r\n\x7f"), "a\\x1b[2J\\x0d\\x0a\\x7f");
  EXPECT_EQ(Printable("\xc2\x9b \xe2\x80\xae"), "\\u009b \\u202e");
  EXPECT_EQ(Printable(std::string("a\0b", 3)), "a\\x00b");
}

TEST(Printable, EscapesBytesThatAreNotUtf8) {
  EXPECT_EQ(Printable("\x9b caf\xe9 \xc0\x9b \xe2\x82"), "\\x9b caf\\xe9 \\xc0\\x9b \\xe2\\x82");
  EXPECT_EQ(Printable("\xed\xa0\x80"), "\\xed\\xa0\\x80");
}

TEST(Clipped, CountsColumnsAndCutsBetweenCharacters) {
  EXPECT_EQ(DisplayWidth("é在e\u0301"), 4U);
  EXPECT_EQ(Clipped("在庫切れ", 8), "在庫切れ");
  EXPECT_EQ(Clipped("在庫切れ", 6), "在庫…");
}

TEST(XmlText, LeavesNoMarkup) { EXPECT_EQ(XmlText("<a>&\x01"), "&lt;a&gt;&amp;\\x01"); }

TEST(JsonWriter, NestsAndEscapes) {
  JsonWriter json;
  json.BeginObject().Field("name", "\"é\"\\\n\xc2\x9b\xff").Field("done", true);
  json.Key("values").BeginArray().Value(INFINITY).Value(-INFINITY).Value(-0.0).Value(UINT64_MAX);
  json.BeginObject().EndObject().EndArray().EndObject();
  EXPECT_EQ(json.text(), R"({"name": "\"é\"\\\u000a\u009b\ufffd", "done": true, )"
                         R"("values": ["Infinity", "-Infinity", 0, 18446744073709551615, {}]})");
}

double AnyPositive(std::mt19937_64& random) {
  return std::pow(10.0, std::uniform_real_distribution(-300.0, 300.0)(random));
}

TEST(JsonWriter, DoublesReadBackExactly) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 2000; ++i) {
    const double number = -AnyPositive(random);
    JsonWriter json;
    EXPECT_EQ(std::stod(std::string(json.Value(number).text())), number);
  }
}

TEST(FormatBound, IsNeverRoundedDown) {
  EXPECT_EQ(FormatBound(2.101e-9), "2.2e-9");
  EXPECT_EQ(FormatBound(9.91e-7), "1e-6");
  EXPECT_EQ(FormatBound(1e-6), "1e-6");
  EXPECT_EQ(FormatBound(123), "130");
  EXPECT_EQ(FormatBound(0), "0");
  std::mt19937_64 random(2);
  for (int i = 0; i < 5000; ++i) {
    const double any = AnyPositive(random);
    for (const double bound : {any, std::nextafter(std::stod(FormatBound(any)), INFINITY)}) {
      const double shown = std::stod(FormatBound(bound));
      ASSERT_GE(shown, bound);
      ASSERT_LE(shown, 1.101 * bound);
    }
  }
}

TEST(FormatValue, ShowsTheDigitsThatABoundSupports) {
  const auto shown = [](double value, double bound) {
    return FormatValue(value, SupportedDecimals(bound));
  };
  EXPECT_EQ(shown(-37.9310345, 4e-7), "-37.931035");
  EXPECT_EQ(shown(-37.9310345, 6e-7), "-37.93103");
  EXPECT_EQ(shown(-37.9310345, 3), "-38");
  EXPECT_EQ(shown(-1e-9, 1e-3), "0.00");
  EXPECT_EQ(shown(1.23456e-15, 4e-18), "1.23e-15");
  EXPECT_EQ(shown(1e-30, 4e-18), "0");
  EXPECT_EQ(shown(1e300, 1), "1.0000000000000001e300");
  EXPECT_EQ(shown(-INFINITY, 0), "-inf");
}

TEST(Numbers, ReadAsPeopleWriteThem) {
  EXPECT_EQ(Counted(1, "state"), "1 state");
  EXPECT_EQ(Counted(1002003, "state"), "1,002,003 states");
  EXPECT_EQ(FormatShare(0.2), "20%");
  EXPECT_EQ(FormatShare(0.9999999), ">99.99%");
  EXPECT_EQ(FormatSeconds(0.1234), "120 ms");
  EXPECT_EQ(FormatBytes(1'234'567), "1.23 MB");
}

}  // namespace
}  // namespace bellman::render
