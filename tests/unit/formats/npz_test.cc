#include <cmath>
#include <numeric>

#include "tests/unit/formats/reading.h"

namespace bellman::formats {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;
using Arrays = std::map<std::string, std::string>;

template <typename T>
std::string List(std::string_view type, const std::vector<T>& numbers) {
  return Npy(type, std::to_string(numbers.size()) + ",", Bytes(numbers));
}

std::string Longs(const std::vector<int64_t>& numbers) { return List("<i8", numbers); }
std::string Doubles(const std::vector<double>& numbers) { return List("<f8", numbers); }

std::string Npz(const Arrays& arrays) {
  Files members;
  for (const auto& [name, bytes] : arrays) members.emplace_back(name + ".npy", bytes);
  return Pack(members, "zip");
}

// Two choices in state 0, one in state 1 and none in state 2, with `changes` laid over them.
std::string Rows(Arrays changes = {}) {
  changes.insert({{"state_ptr", Longs({0, 2, 3, 3})},
                  {"row_ptr", Longs({0, 2, 3, 4})},
                  {"col", List<int32_t>("<i4", {0, 1, 2, 2})},
                  {"prob", Doubles({0.25, 0.75, 1, 1})},
                  {"reward", Doubles({1, -2, 3})}});
  return Npz(changes);
}

const Lines kRows = {"0 0 0 0.25 1", "0 0 1 0.75 1", "0 1 2 1 -2", "1 0 2 1 3"};

TEST(Npz, ReadsCompressedRows) {
  const Reading reading =
      Read("m.npz", Rows({{"discount", Npy("<f8", "", Bytes<double>({0.5}))}, {"x", Longs({})}}));
  EXPECT_EQ(reading.outcomes, kRows);
  EXPECT_EQ(reading.header.state_count(), 3);
  EXPECT_EQ(reading.header.criterion().discount(), 0.5);
  EXPECT_THAT(reading.notes, ElementsAre("Arrays not used: \"x\"."));
}

TEST(Npz, ReadsEveryTypeOfNumber) {
  for (const Arrays& changes :
       std::vector<Arrays>{{{"col", List<uint8_t>("|u1", {0, 1, 2, 2})}},
                           {{"col", List<uint64_t>("<u8", {0, 1, 2, 2})}},
                           {{"col", Doubles({0, 1, 2, 2})}},
                           {{"col", Npy(">i2", "4,", std::string("\0\0\0\1\0\2\0\2", 8))}},
                           {{"row_ptr", List<uint32_t>("<u4", {0, 2, 3, 4})}},
                           {{"prob", List<float>("<f4", {0.25, 0.75, 1, 1})}},
                           {{"prob", List<uint16_t>("<f2", {0x3400, 0x3A00, 0x3C00, 0x3C00})}},
                           {{"reward", List<int8_t>("|i1", {1, -2, 3})}},
                           {{"reward", Npy("<f8", "3, 1", Bytes<double>({1, -2, 3}))}}}) {
    EXPECT_EQ(Read("m.npz", Rows(changes)).outcomes, kRows) << changes.begin()->second;
  }
}

TEST(Npz, ReadsNamesStartAndLabels) {
  const Reading reading =
      Read("m.npz",
           Rows({{"state_names", Npy("<U2", "3,", Bytes<char32_t>({U'é', 0, 'b', 'c', 'z', 0}))},
                 {"action_names", List<char32_t>("<U1", {'x', 'y'})},
                 {"action", Longs({1, 0, 1})},
                 {"start", Doubles({0, 1, 0})},
                 {"label_goal", List<uint8_t>("|b1", {0, 0, 1})}}));
  EXPECT_THAT(reading.outcomes,
              ElementsAre("é y é 0.25 1", "é y bc 0.75 1", "é x z 1 -2", "bc y z 1 3"));
  EXPECT_THAT(reading.start, ElementsAre("bc 1"));
  EXPECT_THAT(reading.labels, ElementsAre(Pair("goal", ElementsAre("z"))));
}

TEST(Npz, StreamsRowsOfAnyLength) {
  constexpr int64_t kCount = 150'000;  // The outcomes of state 0, and the states after it.
  std::vector<int64_t> state_ptr(kCount + 2);
  std::iota(state_ptr.begin(), state_ptr.end(), 0);
  std::vector<int64_t> row_ptr(kCount + 2);
  std::iota(row_ptr.begin() + 1, row_ptr.end(), kCount);
  std::vector<int64_t> col(2 * kCount);
  std::iota(col.begin(), col.begin() + kCount, 1);
  const Reading reading =
      Read("m.npz", Rows({{"state_ptr", Longs(state_ptr)},
                          {"row_ptr", Longs(row_ptr)},
                          {"col", Longs(col)},
                          {"prob", Doubles(std::vector(col.size(), 1.0))},
                          {"reward", Longs({state_ptr.begin() + 1, state_ptr.end()})}}));
  ASSERT_EQ(reading.outcomes.size(), 2 * kCount) << reading.fault;
  EXPECT_EQ(reading.outcomes[kCount - 1], "0 0 150000 1 1");
  EXPECT_EQ(reading.outcomes.back(), "150000 0 0 1 150001");
  EXPECT_LT(reading.largest_message, 2 << 20);
}

TEST(Npz, ReadsQuantEconInEitherOrder) {
  const Lines expected = {"0 0 0 0.25 1", "0 0 1 0.75 1", "0 1 1 1 2", "1 0 0 1 3", "1 1 0 9 -inf"};
  const auto read = [](const std::vector<double>& r, const std::vector<double>& q, bool fortran) {
    return Read("m.npz", Npz({{"R", Npy("<f8", "2, 2", Bytes(r), fortran)},
                              {"Q", Npy("<f8", "2, 2, 2", Bytes(q), fortran)}}))
        .outcomes;
  };
  EXPECT_EQ(read({1, 2, 3, -INFINITY}, {0.25, 0.75, 0, 1, 1, 0, 9, 0}, false), expected);
  EXPECT_EQ(read({1, 3, 2, -INFINITY}, {0.25, 1, 0, 9, 0.75, 0, 1, 0}, true), expected);
}

TEST(Npz, ReadsPymdptoolboxWithEachShapeOfReward) {
  const auto read = [](std::string_view shape, const std::vector<double>& r) {
    // Action 0 stays and action 1 goes to state 0.
    return Read("m.npz", Npz({{"P", Npy("<f8", "2, 2, 2", Bytes<double>({1, 0, 0, 1, 1, 0, 1, 0}))},
                              {"R", Npy("<f8", shape, Bytes(r))}}))
        .outcomes;
  };
  EXPECT_THAT(read("2, 2", {1, 2, 3, 4}),
              ElementsAre("0 0 0 1 1", "0 1 0 1 2", "1 0 1 1 3", "1 1 0 1 4"));
  EXPECT_THAT(read("2,", {5, 6}), ElementsAre("0 0 0 1 5", "0 1 0 1 5", "1 0 1 1 6", "1 1 0 1 6"));
  EXPECT_THAT(read("2, 2, 2", {1, 2, 3, 4, 5, 6, 7, 8}),
              ElementsAre("0 0 0 1 1", "0 1 0 1 5", "1 0 1 1 4", "1 1 0 1 7"));
}

TEST(Npz, ReadsPymdptoolboxRowsThatAreFullOrEmpty) {
  const std::string chances = Bytes<double>({0.25, 0.75, 0, 1, 1, 0, 0.5, 0.5});
  const std::string rewards = Bytes<double>({1, 2, 0, 0, 0, 6, 7, 0});
  EXPECT_THAT(Read("m.npz", Npz({{"P", Npy("<f8", "2, 2, 2", chances)},
                                 {"R", Npy("<f8", "2, 2, 2", rewards)}}))
                  .outcomes,
              ElementsAre("0 0 0 0.25 1", "0 0 1 0.75 2", "0 1 0 1 0", "1 0 1 1 0", "1 1 0 0.5 7",
                          "1 1 1 0.5 0"));
}

TEST(Npz, NamesTheCauseOfARefusal) {
  ExpectRefusals(
      "m.npz",
      {{"state,action\n", "not an archive as numpy.savez writes it"},
       {Rows().substr(0, 300), "cut short"},
       {Npz({{"arr_0", Longs({1})}}), "the file has \"arr_0\", but a model is"},
       {Rows({{"row_ptr", Longs({1, 2, 3, 4})}}), "\"row_ptr\" starts at 1"},
       {Rows({{"row_ptr", Longs({0, 3, 2, 4})}}), "goes from 3 to 2 at index 2"},
       {Rows({{"state_ptr", Longs({0, 2, 2})}}), "reaches 2, but must end at 3"},
       {Rows({{"reward", Doubles({1, 2})}}), "\"reward\" has 2 entries, but needs 3"},
       {Rows({{"col", Doubles({0, 1.5, 2, 2})}}), "holds 1.5"},
       {Rows({{"col", Longs({0, 1LL << 32, 2, 2})}}), "holds 4294967296"},
       {Rows({{"prob", Npy("|O", "4,", "")}}), "holds Python objects"},
       {Rows({{"prob", Npy("<c8", "4,", std::string(32, 0))}}), "not of an integer or float type"},
       {Rows({{"prob", Npy("<f8", "4,", "short")}}), "\"prob\" is cut short"},
       {Npz({{"P", Npy("<f8", "2, 3, 2", "")}, {"R", Doubles({1, 2})}}),
        "has the shape (2, 3, 2)"}});
}

TEST(Npz, RefusesDataThatFailsItsChecksum) {
  std::string zip = Rows();
  constexpr size_t kChecksumOffset = 16;  // In the first member's entry of the zip's directory.
  zip[zip.find("PK\1\2") + kChecksumOffset] ^= 1;
  EXPECT_THAT(Read("m.npz", zip).fault, HasSubstr("the file is damaged"));
}

TEST(Npz, ChecksDeclaredSizesFirst) {
  ExpectRefusals(
      "m.npz",
      {{Rows({{"col", Npy("<i4", "999999999999999,", "")}}), "more entries than the limit"},
       {Rows({{"state_ptr", Npy("<i8", "2000000000,", std::string(8, 0))}}), "the limit"},
       {Npz({{"Q", Npy("<f8", "1, 90000000000, 1", "")}, {"R", Npy("<f8", "1, 90000000000", "")}}),
        "more rows than the limit"}});
}

}  // namespace
}  // namespace bellman::formats
