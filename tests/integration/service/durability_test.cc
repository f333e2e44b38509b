#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sqlite3.h>
#include <sys/resource.h>

#include <csignal>
#include <filesystem>
#include <map>
#include <optional>

#include "tests/integration/service/models.h"
#include "tests/integration/service/server.h"

namespace bellman::test {
namespace {

using absl::StatusCode;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class Durability : public testing::Test {
 protected:
  // Kills the server that is running, if any, and starts another on the same store.
  void Restart(std::vector<std::string> flags = {}) {
    flags.insert(flags.end(), {"--data-dir", folder_.path()});
    server_.emplace(flags);
  }
  const Client& client() { return server_->client(); }
  void StopCleanly() { ASSERT_EQ(server_->Stop(SIGTERM), 0); }

  std::map<std::string, std::string> Files() const {
    std::map<std::string, std::string> files;
    for (const auto& file : std::filesystem::directory_iterator(folder_.path())) {
      files[file.path().filename()] = ReadFile(file.path());
    }
    return files;
  }

  uint64_t StoreBytes() const {
    uint64_t bytes = 0;
    for (const auto& file : std::filesystem::directory_iterator(folder_.path())) {
      std::error_code removed;  // by the server, meanwhile
      const uintmax_t size = file.file_size(removed);
      if (!removed) bytes += size;
    }
    return bytes;
  }

  // Gives the last number that `sql` selects. The server must have stopped.
  int64_t Sql(const char* sql) {
    sqlite3* database = nullptr;
    sqlite3_open(folder_.Path("sessions.db").c_str(), &database);
    int64_t number = -1;
    const auto keep = [](void* place, int /*columns*/, char** row, char** /*names*/) {
      *static_cast<int64_t*>(place) = std::stoll(row[0]);
      return 0;
    };
    EXPECT_EQ(sqlite3_exec(database, sql, keep, &number, nullptr), SQLITE_OK);
    sqlite3_close(database);
    return number;
  }

  void ExpectRefusedAndUntouched(const char* cause) {
    const auto before = Files();
    const Finished run = RunRefused({"--data-dir", folder_.path()});
    EXPECT_EQ(run.status, 1);
    EXPECT_THAT(run.err, HasSubstr(cause));
    EXPECT_THAT(run.err, HasSubstr(folder_.path()));
    EXPECT_TRUE(Files() == before);
  }

  void LimitFileSize(rlim_t bytes) {
    const rlimit limit = {bytes, RLIM_INFINITY};
    ASSERT_EQ(prlimit(server_->process().pid(), RLIMIT_FSIZE, &limit, nullptr), 0);
  }

  bool LeavesMemory() {
    return Eventually([&] { return server_->reserved_bytes() == 0; });
  }

  TempDir folder_;
  std::optional<Server> server_;
};

TEST_F(Durability, SessionsAreKeptInTheStateDirectoryByDefault) {
  const std::vector<std::string> no_flags;
  const Environment home = {{"HOME", folder_.path()}, {"XDG_STATE_HOME", ""}};
  Server({"--in-memory"}, home)->Create("a", Robot());
  EXPECT_THAT(Files(), IsEmpty());

  Server(no_flags, home)->Create("a", Robot());
  const Environment state = {{"HOME", folder_.path()},
                             {"XDG_STATE_HOME", folder_.Path(".local/state")}};
  EXPECT_THAT(Server(no_flags, state)->SessionNames(), ElementsAre("a"));
  EXPECT_EQ(std::filesystem::status(folder_.Path(".local/state/bellman")).permissions(),
            std::filesystem::perms::owner_all);
}

TEST_F(Durability, AcknowledgedChangesSurviveAKill) {
  Restart();
  client().Create("a", StayOrLeave());
  Require(RandomModel{50'000}.Upload(client(), "large"));
  const std::vector<double> values = client().Solve("large").values();
  client().Do("CreateSession", On("temporary", "temporary: true model {" + Robot() + "}"));
  Restart();
  EXPECT_THAT(client().SessionNames(), ElementsAre("a", "large"));
  EXPECT_TRUE(client().Solve("large", "cold: true").values() == values);

  client().Edit("a", "set_rewards { state: 'A' action: 'leave' reward: 9 }");
  Restart();
  EXPECT_EQ(client().Get("a").revision(), 2);
  client().Do("ForkSession", On("a", "new_session: 'b'"));
  client().Do("DeleteSession", On("a"));
  Restart();
  EXPECT_THAT(client().SessionNames(), ElementsAre("b", "large"));
  EXPECT_NEAR(client().Solve("b").value("A"), 9, 1e-6);
}

TEST_F(Durability, ASavedResultComesBackWithTheRevisionThatItNames) {
  Restart({"--idle-seconds", "0.01"});
  client().Create("a", StayOrLeave());
  const Answer answer = client().Solve("a", "criterion { horizon: 3 }");
  client().Edit("a", "remove_choices { state: 'A' action: 'stay' }");
  ASSERT_TRUE(LeavesMemory());  // which it does only once the result is saved
  Restart();

  const Answer saved = client().ReadResult("a");
  EXPECT_EQ(saved.result.DebugString(), answer.result.DebugString());
  EXPECT_EQ(saved.states.DebugString(), answer.states.DebugString());
  EXPECT_EQ(saved.result.revision(), 1);
  EXPECT_EQ(client().ReadResult("a", "output { stage: 2 }").action("A"), "leave");
  const v1::QueryResponse query = client().Query("a", "states: 'A'");
  EXPECT_TRUE(query.stale());
  EXPECT_EQ(query.states(0).action(), "leave");
}

TEST_F(Durability, SigtermEndsASolveAndSavesTheLastResult) {
  Restart();
  Require(RandomModel{50'000}.Upload(client(), "a"));
  const std::vector<double> values = client().Solve("a").values();
  Stream sweeps = StartEndlessSweeps(client(), "a");
  StopCleanly();
  // A server that has not ended after four seconds says so here.
  EXPECT_THAT(server_->log(), testing::Not(HasSubstr("without waiting")));
  EXPECT_THAT(sweeps.Finish(), Fails(StatusCode::kUnavailable));
  Restart();
  EXPECT_TRUE(client().ReadResult("a").values() == values);
}

TEST_F(Durability, SessionsLoadOnDemandAndIdleOnesLeaveMemory) {
  Restart();
  Require(RandomModel{20'000}.Upload(client(), "a"));
  const std::vector<double> values = client().Solve("a").values();
  StopCleanly();
  Restart();
  EXPECT_THAT(client().SessionNames(), ElementsAre("a"));
  EXPECT_EQ(server_->reserved_bytes(), 0);
  client().Get("a");
  EXPECT_GT(server_->reserved_bytes(), 20'000 * 16 * 8);

  Restart({"--idle-seconds", "0.01"});
  client().Get("a");
  EXPECT_TRUE(LeavesMemory());
  EXPECT_TRUE(client().ReadResult("a").values() == values);
}

TEST_F(Durability, UnusedSessionsMakeRoomForOthers) {
  Restart({"--memory-limit", "48MiB"});
  for (int i = 0; i < 16; ++i) Require(RandomModel{20'000}.Upload(client(), std::to_string(i)));
  EXPECT_LE(server_->reserved_bytes(), 48 << 20);
  EXPECT_TRUE(client().Solve("0").values() == client().Solve("15").values());
}

TEST_F(Durability, ArraysAreStoredInChunks) {
  Restart();
  Require(RandomModel{200'000}.Upload(client(), "a"));
  client().Solve("a");
  StopCleanly();
  const std::string sizes =
      " FROM (SELECT size FROM bulk_chunks UNION ALL SELECT length(bytes) FROM chunks)";
  EXPECT_GT(Sql(("SELECT sum(size)" + sizes).c_str()), 200'000 * ((16 * 12) + 12));
  EXPECT_LE(Sql(("SELECT max(size)" + sizes).c_str()), 1 << 20);
}

TEST_F(Durability, OverriddenEditsDoNotPileUp) {
  Restart();
  client().Create("a", Robot());
  for (int i = 0; i < 150; ++i) {
    client().Edit("a", fmt::format("block_cells: '{}' goal: '{}'", i % 2, 9 + (i % 3)));
    client().Edit("a", fmt::format("free_cells: '{},0' slip: {}", i % 2, i / 1000.0));
  }
  const Answer answer = client().Solve("a");
  Restart();
  EXPECT_EQ(client().Get("a").revision(), 301);
  EXPECT_EQ(client().Solve("a", "cold: true").values(), answer.values());
  StopCleanly();
  EXPECT_LT(Sql("WITH RECURSIVE trail(id) AS (SELECT model FROM sessions UNION "
                "SELECT parent FROM records JOIN trail USING(id)) "
                "SELECT sum(chunk_count) FROM records JOIN trail USING(id)"),
            50);
}

TEST_F(Durability, ALockedStoreIsRefusedAndLeftUntouched) {
  Restart();
  client().Create("a", Robot());
  // Stopped, so that only the second server could change the files.
  server_->process().Signal(SIGSTOP);
  ExpectRefusedAndUntouched("locked");
  server_->process().Signal(SIGCONT);
  EXPECT_TRUE(client().Solve("a").result.converged());
}

TEST_F(Durability, ANewerStoreIsRefusedAndLeftUntouched) {
  Restart();
  client().Create("a", Robot());
  StopCleanly();
  Sql("PRAGMA user_version = 1000");
  ExpectRefusedAndUntouched("newer release");
}

TEST_F(Durability, ADamagedStoreIsRefusedAndLeftUntouched) {
  Restart();
  Require(RandomModel{2000}.Upload(client(), "a"));
  StopCleanly();
  const std::string whole = ReadFile(folder_.Path("sessions.db"));
  Sql("UPDATE sessions SET info = 'other bytes'");
  ExpectRefusedAndUntouched("damaged");
  folder_.Write("sessions.db", whole.substr(0, whole.size() / 2));
  ExpectRefusedAndUntouched("damaged");
  folder_.Write("sessions.db", std::string(whole).replace(40'000, 60'000, 60'000, 'x'));
  ExpectRefusedAndUntouched("damaged");
  folder_.Write("sessions.db", std::string(5000, 'x'));
  ExpectRefusedAndUntouched("damaged");
}

TEST_F(Durability, AnotherProgramsDatabaseIsRefusedAndLeftUntouched) {
  Sql("CREATE TABLE notes(text)");
  ExpectRefusedAndUntouched("not a store");
}

TEST_F(Durability, AStoreThatWasBegunAndNeverFinishedIsMadeAgain) {
  Sql("PRAGMA page_size = 16384; PRAGMA auto_vacuum = INCREMENTAL");
  ASSERT_GT(StoreBytes(), 0);
  Restart();
  client().Create("a", Robot());
}

TEST_F(Durability, AChangedByteFailsItsOwnSessionAndIsNeverSolved) {
  Restart();
  client().Create("a", "criterion { discount: 0.5 }" + Table("Needle go T 1 1"));
  client().Create("b", StayOrLeave());
  StopCleanly();
  std::string bytes = ReadFile(folder_.Path("sessions.db"));
  bytes.at(bytes.find("Needle")) = 'n';
  folder_.Write("sessions.db", bytes);

  Restart();
  EXPECT_THAT(client().Try("Solve", On("a")), Fails(StatusCode::kDataLoss, "damaged"));
  EXPECT_NEAR(client().Solve("b").value("A"), 4, 1e-6);
  client().Do("DeleteSession", On("a"));
}

TEST_F(Durability, ALargeModelsFileIsPrivateAndChecked) {
  Restart();
  Require(RandomModel{50'000}.Upload(client(), "a"));
  const std::string name = "sessions.db-1";
  using std::filesystem::perms;
  EXPECT_EQ(std::filesystem::status(folder_.Path(name)).permissions(),
            perms::owner_read | perms::owner_write);
  const std::string whole = ReadFile(folder_.Path(name));
  const auto damaged = Fails(StatusCode::kDataLoss, "damaged");
  for (const std::string& bytes :
       {std::string(whole).replace(2 << 20, 4, "four"), whole.substr(0, whole.size() - 1)}) {
    folder_.Write(name, bytes);
    Restart();
    EXPECT_THAT(client().Try("Solve", On("a")), damaged);
  }
  std::filesystem::remove(folder_.Path(name));
  EXPECT_THAT(client().Try("Solve", On("a")), damaged);
  client().Do("DeleteSession", On("a"));
}

// A limit on the size of the server's files stands in for the disk.
TEST_F(Durability, AFullDiskFailsTheCallAndLosesNothing) {
  Restart();
  client().Create("a", StayOrLeave());
  const auto full = Fails(StatusCode::kResourceExhausted, "disk is full");
  LimitFileSize(6 << 20);
  EXPECT_THAT(RandomModel{100'000}.Upload(client(), "large"), full);
  LimitFileSize(10'000);
  EXPECT_THAT(client().Try("EditModel", On("a", "edit { discount: 0.9 }")), full);
  EXPECT_THAT(client().Try("ForkSession", On("a", "new_session: 'b'")), full);
  EXPECT_THAT(client().Try("DeleteSession", On("a")), full);
  EXPECT_THAT(client().SessionNames(), ElementsAre("a"));
  EXPECT_NEAR(client().Solve("a").value("A"), 4, 1e-6);

  LimitFileSize(RLIM_INFINITY);
  EXPECT_EQ(client().Edit("a", "discount: 0.75").revision(), 2);
  Restart();
  EXPECT_THAT(client().SessionNames(), ElementsAre("a"));
  EXPECT_NEAR(client().Solve("a").value("A"), 8, 1e-6);
}

TEST_F(Durability, AnUploadThatFillsTheDiskLeavesTheStoreUsable) {
  const std::string script = R"(mount -t tmpfs -o size=100m none "$1" && )"
                             R"(exec "$0" --exit-with-parent --listen 127.0.0.1:0 --data-dir "$1")";
  Process server({"unshare", "--map-root-user", "--mount", "sh", "-c", script,
                  ProgramPath("bellmand"), folder_.path()});
  ASSERT_TRUE(Eventually([&] { return !server.Running() || server.out().ends_with('\n'); }));
  if (server.err().starts_with("unshare:") || server.err().starts_with("mount:")) {
    GTEST_SKIP() << "this user cannot make a small file system: " << server.err();
  }
  const std::string line = server.out();
  ASSERT_THAT(line, HasSubstr("listening on ")) << server.err();
  const size_t start = line.rfind(' ') + 1;
  const Client small(line.substr(start, line.size() - start - 1));

  small.Create("a", StayOrLeave());
  small.Create("b", StayOrLeave());
  EXPECT_THAT(RandomModel{600'000}.Upload(small, "large"),
              Fails(StatusCode::kResourceExhausted, "disk is full"));
  small.Do("DeleteSession", On("b"));
  EXPECT_TRUE(Eventually([&] { return RandomModel{20'000}.Upload(small, "medium").ok(); }));
  EXPECT_NEAR(small.Solve("a").value("A"), 4, 1e-6);
}

TEST_F(Durability, BrokenUploadsAndDeletedSessionsGiveTheirSpaceBack) {
  Restart();
  const auto shrinks = [&] { return Eventually([&] { return StoreBytes() < (1 << 20); }); };
  const RandomModel model{100'000};
  const auto begin = [&] {
    Stream upload = client().Open("UploadSession");
    upload.Write(model.Start("a"));
    model.WriteChunks(upload);
    EXPECT_TRUE(Eventually([&] { return StoreBytes() > (8 << 20); }));
    return upload;
  };
  begin().Cancel();
  EXPECT_TRUE(shrinks());
  EXPECT_TRUE(LeavesMemory());

  const Stream cut_off = begin();
  Restart();
  EXPECT_TRUE(shrinks());
  EXPECT_THAT(client().SessionNames(), IsEmpty());

  Require(model.Upload(client(), "a"));
  client().Do("DeleteSession", On("a"));
  EXPECT_TRUE(shrinks());
}

// The fixture is never made again: it is how the first release stored these sessions.
TEST_F(Durability, TheStoreOfTheFirstReleaseOpens) {
  folder_.Write("sessions.db", ReadFile(SourcePath("tests/integration/service/store-v1.db")));
  Restart();
  ASSERT_THAT(client().SessionNames(), ElementsAre("fork", "inline", "robot", "rows", "table"));

  const v1::QueryResponse stale = client().Query("inline", "states: 'A'");
  EXPECT_EQ(stale.revision(), 2);
  EXPECT_EQ(stale.solution_revision(), 1);
  EXPECT_NEAR(stale.states(0).value(), 4, 1e-6);
  EXPECT_NEAR(client().Solve("inline").value("A"), 9, 1e-6);

  for (const Answer& robot :
       {client().ReadResult("robot"), client().Solve("robot", "cold: true")}) {
    EXPECT_NEAR(robot.value("8"), 0.7053082, 2e-6);
    EXPECT_EQ(robot.action("8"), "up");
  }
  // With no slip and one cell blocked, the goal is five moves away.
  const Answer fork = client().Solve("fork");
  EXPECT_NEAR(fork.value("8"), 0.8, 1e-6);
  EXPECT_EQ(fork.action("8"), "right");

  // Both are the model of "inline" before its edit.
  EXPECT_NEAR(client().Solve("table").value("A"), 4, 1e-6);
  EXPECT_EQ(client().ReadResult("rows").value("0"), 3.75);
  EXPECT_EQ(client().ReadResult("rows", "output { stage: 2 }").action("0"), "1");
  EXPECT_NEAR(client().Solve("rows").value("0"), 4, 1e-6);

  Require(RandomModel{50'000}.Upload(client(), "large"));
  const std::vector<double> values = client().Solve("large").values();
  Restart();
  EXPECT_TRUE(client().Solve("large", "cold: true").values() == values);
}

}  // namespace
}  // namespace bellman::test
