// Transition tables, and what every text file shares: line ends, encoding and compression.
#include <fmt/core.h>

#include "tests/unit/formats/reading.h"

namespace bellman::formats {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const std::string kHeader = "state,action,next_state,probability,reward\n";
const std::string kClean = kHeader + "new,run,new,0.75,1200.5\nnew,run,worn,0.25,-2\n";

void ExpectClean(const std::string& contents, const std::string& name = "m.csv") {
  const Reading reading = Read(name, contents);
  EXPECT_THAT(reading.outcomes, ElementsAre("new run new 0.75 1200.5", "new run worn 0.25 -2"))
      << name << ": " << reading.fault << "\n"
      << contents;
}

TEST(Table, ReadsColumnsByName) {
  ExpectClean(kClean);
  ExpectClean("P,To,Reward (EUR),note,FROM,Action\n.75,new,1200.5,x,new,run\n.25,worn,-2,,new,run");
  ExpectClean(Replaced(kClean, kHeader, "idstatefrom,idaction,idstateto,prob,reward\n"));
  ExpectClean(Replaced(kClean, "next_state", "Next State"), "M.CSV");
}

TEST(Table, ReadsWhatSpreadsheetsSave) {
  ExpectClean(
      "\uFEFFMaschinen, Stand März;;;;\r\n;;;;\r\nstate;action;next_state;probability;reward\r\n"
      "new;run;new;0,75;1.200,50 €\r\n;;;;\r\n new ;run;worn\u00A0;25%;-2\r\n;;;;\r\n");
  ExpectClean(
      "sep=;\nstate;action;next_state;p;reward\nnew;run;new;3/4;1 200,5\nnew;run;worn;1/4;2−");
  ExpectClean(kHeader + "new,run,new,75%,\"$1,200.50\",,\rnew,run,worn,2.5E-01,($2.00),,\r");
  ExpectClean(
      "from\taction\tto\tp\treward\nnew\trun\tnew\t0,75\t1200,5\nnew\trun\tworn\t0,25\t-2\n",
      "m.tsv");
}

TEST(Table, ReadsWhatPandasAndRSave) {
  ExpectClean("," + kHeader + "0,new,run,new,0.75,1200.5\n1,new,run,worn,0.25,-2.0\n");
  ExpectClean(R"("";"state";"action";"next.state";"probability";"reward"
"1";"new";"run";"new";0,75;1200,5
"2";"new";"run";"worn";0,25;-2
)");
  ExpectClean(R"("state" "action" "next_state" "probability" "reward"
"1" "new" "run" "new" 0.75 1200.5
"2" "new" "run" "worn" 0.25 -2
)");
}

TEST(Table, ReadsUnquotedRowNamesBetweenTabs) {
  ExpectClean(
      "from\taction\tto\tp\treward\n1\tnew\trun\tnew\t0.75\t1200.5\n2\tnew\trun\tworn\t0.25\t-2\n",
      "m.txt");
}

TEST(Table, SkipsCommentsAndRepeatedHeaders) {
  ExpectClean("# a 5\" drive\n" +
              Replaced(kClean, "new,run,worn", "# more\n" + kHeader + "new,run,worn"));
}

TEST(Table, IsUnpacked) {
  ExpectClean(Pack({{"m", kClean}}, "raw", "gzip"), "m.csv.gz");
  ExpectClean(Pack({{"m", kClean}}, "raw", "xz"), "m.csv.xz");
  ExpectClean(Pack({{"m", kClean}}, "raw", "bzip2"), "m.csv.bz2");
  ExpectClean(Pack({{"m", kClean}}, "raw", "zstd"), "m.csv.zst");
  ExpectClean(Pack({{"m.csv", kClean}}, "ustar", "gzip"), "m.csv.tar.gz");
  ExpectClean(Pack({{"m.csv", kClean}, {"__MACOSX/._m.csv", "x"}}, "zip"), "m.csv.zip");
  ExpectRefusals("m.csv.gz", {{Pack({{"m", kClean}}, "raw", "gzip").substr(0, 60), "cut short"},
                              {Pack({{"a.csv", kClean}, {"b.csv", kClean}}, "zip"), "several"}});
}

TEST(Table, IsRefusedIfItFailsGzipsChecksum) {
  for (const char* format : {"raw", "ustar"}) {
    std::string gzip = Pack({{"m", kClean + std::string(1 << 20, '\n')}}, format, "gzip");
    gzip[gzip.size() - 8] ^= 1;
    EXPECT_THAT(Read("m.csv.gz", gzip).fault, HasSubstr("damaged")) << format;
  }
}

TEST(Table, KeepsNamesAsText) {
  const Reading reading = Read("m.csv", kHeader +
                                            "2,\"a, \"\"b\"\"\",02,1,0\n02,#1,NA,1,0\n"
                                            "NA,\"two\nlines\",Köln,1,0\n#4,=A1,2.0,1,0\n");
  EXPECT_THAT(reading.states, ElementsAre("2", "02", "NA", "#4", "Köln", "2.0"));
  EXPECT_THAT(reading.outcomes, ElementsAre("2 a, \"b\" 02 1 0", "02 #1 NA 1 0",
                                            "NA two\nlines Köln 1 0", "#4 =A1 2.0 1 0"));
}

TEST(Table, TakesEachUnicodeSpellingOfANameForTheFirst) {
  EXPECT_THAT(Read("m.csv", "from,to,p\nu\u0308,\u00E9,1\ne\u0301,\u00FC,1\n").outcomes,
              ElementsAre("u\u0308 0 \u00E9 1 0", "\u00E9 0 u\u0308 1 0"));
}

TEST(Table, OrdersWholeNumbersByValue) {
  EXPECT_THAT(Read("m.csv", "from,to,p\n10,9,1\n9,99999999999,1\n1,10,1\n").states,
              ElementsAre("1", "9", "10", "99999999999"));
}

TEST(Table, KnowsALargeNumberAgainAfterManySmallOnes) {
  std::string table = "from,to,p\n";
  for (int state = 0; state < 5000; ++state) table += fmt::format("{},100000,1\n", state);
  EXPECT_EQ(Read("m.csv", table).states.size(), 5001);
}

TEST(Table, ReadsCostsEndsAndChosenColumns) {
  const std::string table = "state,to,p,cost,time,done\na,b,0.5,1,7,FALSCH\na,a,0.5,inf,8,True\n";
  const Reading costs = Read("m.csv", table);
  EXPECT_TRUE(costs.header.criterion().minimize());
  EXPECT_THAT(costs.outcomes, ElementsAre("a 0 b 0.5 1", "a 0 a 0.5 inf end"));
  EXPECT_THAT(costs.notes, ElementsAre("Columns not used: \"time\"."));
  const Reading times = Read("m.csv", table, {.reward = "Time"});
  EXPECT_FALSE(times.header.criterion().minimize());
  EXPECT_THAT(times.outcomes, ElementsAre("a 0 b 0.5 7", "a 0 a 0.5 8 end"));
}

TEST(Table, SettlesThousandsByTheOtherNumbers) {
  const auto first = [](const std::string& rows) {
    const Reading reading = Read("m.csv", "state;to;p;reward\na;b;1;" + rows);
    return reading.fault.empty() ? reading.outcomes[0] : reading.fault;
  };
  EXPECT_EQ(first("1.250\nb;a;1;0,5"), "a 0 b 1 1250");
  EXPECT_EQ(first("1.250\nb;a;1;0.5"), "a 0 b 1 1.25");
  EXPECT_EQ(first("1,250\nb;a;1;0.5"), "a 0 b 1 1250");
  EXPECT_EQ(first("1,250\n"), "a 0 b 1 1.25");
  EXPECT_THAT(first("1.250\n"), HasSubstr("m.csv:2: in \"1.250\" the point may set off thousands"));
  EXPECT_THAT(first("0.5\nb;a;1;0,5"), HasSubstr("but line 2 has a decimal point"));
  EXPECT_THAT(Read("m.csv", "state;to;p;reward\na;b;1;1.250\nb;c;1;1.250\nc;a;1;0,5\n").outcomes,
              ElementsAre("a 0 b 1 1250", "b 0 c 1 1250", "c 0 a 1 0.5"));
}

TEST(Table, ReadsFormattedNumbersAndNothingLikeThem) {
  const auto read = [](const std::string& cell) {
    const Reading reading = Read("m.tsv", "state\tto\tp\treward\na\tb\t1\t" + cell);
    return reading.fault.empty() ? reading.outcomes[0].substr(8) : "refused";
  };
  for (const char* cell : {"-1,234,567.5", "-1.234.567,5", "-1’234’567.5", "£-1,234,567.50",
                           "-€1\u202F234\u202F567,5", "(1,234,567.5)", "-1,2345675E+06"}) {
    EXPECT_EQ(read(cell), "-1234567.5") << cell;
  }
  EXPECT_EQ(read("12,5 %"), "0.125");
  EXPECT_EQ(read("−∞"), "-inf");
  for (const char* cell :
       {"1,23,4", "1 2", "1.5.2020", "1 2345", "--1", "(-1)", "$5%", "0x10", "-"}) {
    EXPECT_EQ(read(cell), "refused") << cell;
  }
}

TEST(Table, ListsTwentyBadRowsAndCountsTheRest) {
  std::string table = kHeader;
  std::string expected;
  for (int i = 0; i < 23; ++i) table += fmt::format("s{},go,t,half,0\n", i);
  for (int i = 0; i < 20; ++i) {
    expected += fmt::format(
        "m.csv:{}: state \"s{}\", action \"go\": the probability \"half\" is not a number\n", i + 2,
        i);
  }
  EXPECT_EQ(Read("m.csv", table).fault, expected + "and 3 more");
}

TEST(Table, NamesTheCauseOfARefusal) {
  ExpectRefusals(
      "m.csv",
      {{"", "m.csv: the file is empty"},
       {kHeader, "a header but no rows"},
       {"a,go,b,1,0\n", "there is no header"},
       {Replaced(kClean, "next_state", "nxt"), "has no column called \"next_state\""},
       {Replaced(kClean, "reward", "rewrad"), "rename one of \"rewrad\""},
       {Replaced(kClean, "reward", "reward,cost"), "both give the reward"},
       {kHeader + "a,go,b,0,5,1\n", "m.csv:2: state \"a\", action \"go\": the row has 6 cells"},
       {kHeader + "a,go,b,1\n", "the reward is empty"},
       {kHeader + "a,go,b,1,NaN\n", "the reward \"NaN\" is not a number"},
       {kHeader + "a,go,b,1,1e999\n", "the reward \"1e999\" is not a number"},
       {kHeader + "a,go,b,1/0,1\n", "the probability \"1/0\" is not a number"},
       {kClean + ",run,new,1,0\n", "m.csv:4: the state is empty"},
       {kClean + "worn,,new,1,0\n", "m.csv:4: state \"worn\": the action is empty"},
       {kHeader + "a,,b,1,0\nb,go,a,1,0\n", "m.csv:2: state \"a\": the action is empty"},
       {"from,to,p\n1,1,1\n2,1e+05,1\n100000,1,1\n", "\"100000\" where the other has \"1e+05\""},
       {"from;to;p\n1;1;1\n2;1.000;1\n1000;1;1\n", "\"1000\" where the other has \"1.000\""},
       {kClean + "worn,run,,1,0\n", "the next state is empty"},
       {kClean + "\"worn,run,new,1,0\n", "m.csv:4: a quotation mark is never closed"},
       {"state,to,p,done\na,b,1,maybe\n", "terminated is \"maybe\""},
       {"from,to,idoutcome,p\n0,0,0,1\n0,0,1,1\n", "packs several models"},
       {"from,to,p\n1,2.0,1\n2,1.0,1\n", "names are text"},
       {kClean + "K\xF6ln,run,new,1,0\n", "m.csv:4: the text is not UTF-8"},
       {std::string("\xFF\xFEs\0t\0", 6), "m.csv:1: the text is not UTF-8"}});
}

TEST(Table, ReadsAcrossBlocksAndSendsSmallMessages) {
  constexpr int kRows = 100'000;
  std::string table = "state,to,p,reward,done\r\n";
  Lines expected;
  for (int i = 0; i < kRows; ++i) {
    const bool ends = i + 1 == kRows;
    table += fmt::format("é{},é{},1,{},{}\r\n", i, i + 1, i, ends);
    expected.push_back(fmt::format("é{} 0 é{} 1 {}{}", i, i + 1, i, ends ? " end" : ""));
  }
  const Reading reading = Read("m.csv", table);
  EXPECT_TRUE(reading.outcomes == expected) << reading.fault;
  EXPECT_LT(reading.largest_message, 2 << 20);
  EXPECT_THAT(Read("m.csv", table + "a,b,x,0,0").fault, HasSubstr("m.csv:100002: "));
}

TEST(Format, ComesFromTheExtensionOrTheFlag) {
  EXPECT_EQ(Read("m.dat", kClean, {.format = "csv"}).outcomes.size(), 2);
  EXPECT_THAT(Read("m.dat", kClean).fault, HasSubstr("give --format"));
  EXPECT_THAT(Read("m.xlsx", "").fault, HasSubstr("CSV UTF-8"));
  EXPECT_THAT(Read("m.prism", "mdp").fault, HasSubstr("the PRISM language is not read"));
  EXPECT_THAT(Read("m.csv", kClean, {.slip = 0.1}).fault, HasSubstr("for grids and maps only"));
  EXPECT_THAT(ReadPath("no-such.csv").fault, HasSubstr("No such file"));
}

}  // namespace
}  // namespace bellman::formats
