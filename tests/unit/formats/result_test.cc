// Results and converted models as they are written, and policies as they are read.
#include <fmt/core.h>

#include <cmath>
#include <filesystem>

#include "client/formats/read_policy.h"
#include "client/formats/write_model.h"
#include "client/formats/write_result.h"
#include "tests/unit/formats/reading.h"

namespace bellman::formats {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

class WithFolder : public testing::Test {
 protected:
  // "STATE ACTION PROBABILITY" for each entry, or the fault.
  static Lines Entries(const std::string& path) {
    const absl::StatusOr<v1::Policy> policy = ReadPolicy(path, nullptr);
    if (!policy.ok()) return {FaultOf(policy.status())};
    Lines lines;
    for (const v1::PolicyEntry& entry : policy->entries()) {
      lines.push_back(fmt::format("{} {} {}", entry.state(), entry.action(),
                                  entry.has_probability() ? entry.probability() : 1));
    }
    return lines;
  }

  std::string WriteResult(const std::string& name, const std::vector<v1::StateValues>& pieces) {
    const auto writer = ResultWriter::Create(folder_.Path(name)).value();
    for (const v1::StateValues& piece : pieces) EXPECT_TRUE(writer->Add(piece).ok());
    EXPECT_TRUE(writer->Commit().ok());
    return folder_.Path(name);
  }

  // The notes, or the fault.
  Lines Convert(const std::string& from, const std::string& contents, const std::string& to) {
    const auto writer = ModelWriter::Create(folder_.Path(to)).value();
    const absl::Status read = ReadModel(folder_.Write(from, contents), {}, *writer).status();
    if (!read.ok()) return {FaultOf(read)};
    const absl::StatusOr<Lines> notes = writer->Commit();
    return notes.ok() ? *notes : Lines{FaultOf(notes.status())};
  }

  test::TempDir folder_;
};

using PolicyFile = WithFolder;
using ResultFile = WithFolder;
using ModelFile = WithFolder;

v1::StateValues Piece(const std::string& state, double value, const std::string& action) {
  v1::StateValues piece;
  piece.add_state_names(state);
  piece.add_values(value);
  piece.add_action_names(action);
  piece.add_positions(action.empty() ? -1 : 0);
  return piece;
}

TEST_F(PolicyFile, IsReadAsPeopleSaveIt) {
  for (const char* text : {"state,action,probability\na,go,0.25\na,stay,3/4\nb,go,\n",
                           "\uFEFFRegel\r\nP;Action;State\r\n25%;go;a\r\n0,75; stay;a\r\n1;go;b"}) {
    EXPECT_THAT(Entries(folder_.Write("p.csv", text)),
                ElementsAre("a go 0.25", "a stay 0.75", "b go 1"));
  }
}

TEST_F(PolicyFile, ListsItsBadRows) {
  EXPECT_THAT(Entries(folder_.Write("p.csv", "state,action,p\na,go,x\n,go,1\n")),
              ElementsAre("p.csv:2: state \"a\", action \"go\": the probability \"x\" is not a "
                          "number\np.csv:3: the state is empty"));
}

TEST_F(PolicyFile, ValuesAndRewardsAreReadToo) {
  const auto values = ReadStateValues(folder_.Write("v.csv", "state;value\na;1,5\nb;-inf\n"));
  ASSERT_EQ(values.value().size(), 2);
  EXPECT_EQ(values->at(0).value, 1.5);
  EXPECT_EQ(values->at(1).state, "b");
  EXPECT_THAT(FaultOf(ReadStateValues(folder_.Write("v.csv", "state,value\na,1\na,2\n")).status()),
              HasSubstr("v.csv:3: state \"a\" already has a value on line 2"));
  EXPECT_THAT(ReadRewards(folder_.Write("r.txt", "reward\n1\n\n-2.5\n")).value(),
              ElementsAre(1, -2.5));
  const std::string npz =
      Pack({{"R.npy", Npy("<f8", "2, 2", Bytes<double>({1, 3, 2, 4}), true)}}, "zip");
  EXPECT_THAT(ReadRewards(folder_.Write("r.npz", npz)).value(), ElementsAre(1, 2, 3, 4));
}

TEST_F(ResultFile, CsvQuotesNamesAndGuardsFormulas) {
  const std::string path = WriteResult(
      "r.csv",
      {Piece("=1+1", 0.1, "@x"), Piece("-3", -INFINITY, "-a \"b\""), Piece("\t+A1", 1e-20, "")});
  EXPECT_EQ(test::ReadFile(path),
            "state,value,action\n\"'=1+1\",0.1,\"'@x\"\n\"-3\",-inf,\"'-a \"\"b\"\"\"\n"
            "\"'\t'+A1\",1e-20,\n");
}

TEST_F(ResultFile, CsvGuardsFormulasAfterOtherDelimiters) {
  EXPECT_EQ(test::ReadFile(WriteResult("r.csv", {Piece("(1;-2)", 0, "go;=A1;-A1\n@B")})),
            "state,value,action\n\"(1;-2)\",0,\"go;'=A1;'-A1\n'@B\"\n");
}

TEST_F(ResultFile, ReadsBackAsAPolicyWithTheSameNames) {
  std::vector<v1::StateValues> pieces;
  Lines expected;
  for (const char* name :
       {"=A1", "'=A1", "''", "'a", "+", "-1", "007", " a ", "a,b;c", "a;=b", "a;'=b", "a;\"+b",
        "\"", "#1", "two\nlines", "state", "NA", "東京", "🙂"}) {
    pieces.push_back(Piece(name, 1, name));
    expected.push_back(fmt::format("{0} {0} 1", name));
  }
  EXPECT_EQ(Entries(WriteResult("r.csv", pieces)), expected);
  EXPECT_EQ(Entries(WriteResult("r.npz", pieces)), expected);
}

TEST_F(ResultFile, NpzHoldsValueAndActionAsNumpyWritesThem) {
  std::vector<v1::StateValues> pieces(2);
  for (int state = 0; state < 2; ++state) {
    pieces[state].add_states(state);
    pieces[state].add_values(state + 0.5);
    pieces[state].add_positions(state == 0 ? 2 : -1);
  }
  const std::string path = WriteResult("r.npz", pieces);
  EXPECT_THAT(Unpack(path),
              ElementsAre(Pair("value.npy", Npy("<f8", "2,", Bytes<double>({0.5, 1.5}))),
                          Pair("action.npy", Npy("<i4", "2,", Bytes<int32_t>({2, -1})))));
  EXPECT_THAT(ReadPolicy(path, nullptr).value().positions(), ElementsAre(2, -1));
}

TEST_F(ResultFile, AppearsWholeOrNotAtAll) {
  const std::string path = folder_.Write("r.csv", "old");
  EXPECT_TRUE(
      ResultWriter::Create(path).value()->Add(Piece(std::string(1 << 20, 'x'), 1, "")).ok());
  EXPECT_EQ(test::ReadFile(path), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder_.path()), {}), 1);
  EXPECT_THAT(FaultOf(ResultWriter::Create(folder_.Path("none/r.csv")).status()),
              HasSubstr("cannot write the file"));
}

const std::string kTable =
    "from,action,to,p,cost,done\n=a,go,b,0.25,4,0\nb,go,b,1,0.1,1\n=a,go,=a,0.75,8,0\n";

TEST_F(ModelFile, CsvGroupsTheOutcomesOfAChoice) {
  EXPECT_THAT(Convert("m.csv", kTable, "out.csv"), ElementsAre());
  EXPECT_EQ(test::ReadFile(folder_.Path("out.csv")),
            R"(state,action,next_state,probability,cost,terminated
"'=a","go","b",0.25,4,false
"'=a","go","'=a",0.75,8,false
"b","go","b",1,0.1,true
)");
}

TEST_F(ModelFile, NpzKeepsNamesAndExpectedRewards) {
  EXPECT_THAT(Convert("m.csv", kTable, "out.npz"), Contains(HasSubstr("expected reward")));
  const Reading reading = ReadPath(folder_.Path("out.npz"));
  EXPECT_THAT(reading.outcomes,
              ElementsAre("=a go b 0.25 7", "=a go =a 0.75 7", "b go (ended) 1 0.1"));
  EXPECT_TRUE(reading.header.criterion().minimize());
}

TEST_F(ModelFile, KeepsOrNamesLabelsAndStart) {
  const std::string pexp = "2 1 1\n0 0 1 1 go\n# Labels\n0=\"goal\"\n1: 0\n";
  EXPECT_THAT(Convert("m.pexp", pexp, "out.csv"), Contains(HasSubstr("holds no labels")));
  EXPECT_THAT(Convert("m.pexp", pexp, "out.npz"), ElementsAre());
  const Reading reading = ReadPath(folder_.Path("out.npz"));
  EXPECT_THAT(reading.labels, ElementsAre(Pair("goal", ElementsAre("1"))));
  EXPECT_THAT(reading.start, ElementsAre("0 1"));
}

TEST_F(ModelFile, RefusesWhatItCannotHold) {
  EXPECT_THAT(Convert("m.grid", "SG", "out.csv"), ElementsAre(HasSubstr("cannot be converted")));
  EXPECT_THAT(Convert("m.json", R"({"states": [{"name": "a", "terminalValue": 1}]})", "out.csv"),
              ElementsAre(HasSubstr("terminal values")));
  EXPECT_FALSE(std::filesystem::exists(folder_.Path("out.csv")));
}

}  // namespace
}  // namespace bellman::formats
