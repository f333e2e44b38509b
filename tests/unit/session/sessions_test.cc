// The session layer from many threads, with a real store. It has no gRPC in it, and its models are
// too small for the thread pool, so ThreadSanitizer sees all of its synchronisation.

#include "server/session/sessions.h"

#include <gmock/gmock.h>

#include <filesystem>
#include <future>
#include <map>
#include <random>
#include <thread>

#include "server/base/status.h"
#include "server/model/builder.h"
#include "server/session/queue.h"
#include "server/solve/solve.h"
#include "tests/support/files.h"

namespace bellman {
namespace {

// The model has one state, worth twice its reward. An edit sets the reward, and is stored as its
// text.
absl::StatusOr<Model> Build(const ReserveMemory& reserve) {
  return BuildModel({.criterion = {.discount = 0.5}, .transitions = {{"A", "go", "A", 1, 1}}},
                    reserve);
}

ModelEdit NewReward(double reward) { return {.set_rewards = {{"A", "go", reward}}}; }

ModelCodec Codec() {
  return {.build = [](const Chunks&, const ReserveMemory& reserve) { return Build(reserve); },
          .edit =
              [](const Model& model, std::string_view edit, const ReserveMemory& reserve) {
                return ApplyEdit(model, NewReward(std::stod(std::string(edit))), reserve);
              },
          .fold = [](const Chunks& edits, const Model&,
                     const ReserveMemory&) -> absl::StatusOr<std::vector<std::string>> {
            BELLMAN_ASSIGN_OR_RETURN(const std::string last, edits.read(edits.count - 1));
            return std::vector{last};
          }};
}

// Each revision's reward is its number, so every answer shows which revision it came from.
class SessionsTest : public testing::Test {
 protected:
  void Open() {
    sessions_.reset();
    options_.data_dir = folder_.path();
    options_.codec = Codec();
    options_.keeper.on_problem = [](const std::string& problem) { ADD_FAILURE() << problem; };
    sessions_ = Sessions::Open(options_).value();
  }

  absl::Status Create(const std::string& name) {
    const auto build = [](Creation& creation) -> absl::StatusOr<Model> {
      BELLMAN_RETURN_IF_ERROR(creation.Keep([] { return std::string("model"); }));
      return Build(creation.reserve());
    };
    return sessions_->Create(name, /*temporary=*/false, build).status();
  }

  absl::Status Edit(const std::string& name) {
    BELLMAN_ASSIGN_OR_RETURN(const Snapshot snapshot, sessions_->Read(name, {}));
    const uint64_t next = snapshot.revision->number + 1;
    const auto bytes = [&] { return std::to_string(next); };
    return sessions_->Edit(name, next - 1, NewReward(static_cast<double>(next)), bytes, {})
        .status();
  }

  absl::Status SolveAfter(const std::string& name, absl::FunctionRef<void()> first,
                          const std::stop_token& stop = {}) {
    const auto work = [&](Job& job) -> absl::Status {
      first();
      BELLMAN_ASSIGN_OR_RETURN(const Criterion criterion, ResolveCriterion(job.model(), {}));
      BELLMAN_ASSIGN_OR_RETURN(Solution solution, Solve(job.model(), criterion, {}, job.control()));
      job.set_working_values(solution.values);
      ExpectOfItsRevision(*job.Publish(std::move(solution)));
      return absl::OkStatus();
    };
    try {
      return sessions_->Run({.session = name, .writes = true, .stop = stop}, work);
    } catch (const Cancelled&) {
      return absl::CancelledError();
    }
  }

  absl::Status Check(const std::string& name) {
    BELLMAN_ASSIGN_OR_RETURN(const Snapshot snapshot, sessions_->Read(name, {}));
    if (snapshot.solved) {
      ExpectOfItsRevision(*snapshot.solved);
      EXPECT_LE(snapshot.solved->revision->number, snapshot.revision->number);
    }
    return absl::OkStatus();
  }

  static void ExpectOfItsRevision(const Solved& solved) {
    EXPECT_NEAR(solved.solution.values.at(0), 2.0 * solved.revision->number, 1e-5);
  }

  // Asks for more than there is, so that every session that can leave memory does.
  void Squeeze() {
    Reservation(sessions_->budget()).Grow(options_.memory_limit, "a test").IgnoreError();
  }

  absl::Status AnyCall(std::mt19937& random) {
    const std::string name = std::to_string(random() % 3);
    switch (random() % 16) {
      case 0:
        return Create(name);
      case 1:
        return random() % 4 == 0 ? sessions_->Delete(name) : Create(name);
      case 2:
        return sessions_->Fork(name, std::to_string(random() % 3), random() % 4 == 0, {}).status();
      case 3:
        EXPECT_LE(sessions_->List("", 10).size(), 3);
        return absl::OkStatus();
      case 4: {
        std::stop_source stop;
        const std::jthread canceller([&] { stop.request_stop(); });
        return SolveAfter(name, [] {}, stop.get_token());
      }
      case 5:
      case 6:
        return SolveAfter(name, [] {});
      case 7:
      case 8:
      case 9:
      case 10:
        return Edit(name);
      default:
        return Check(name);
    }
  }

  test::TempDir folder_;
  SessionOptions options_ = {.memory_limit = 1 << 30, .threads = 1};
  std::unique_ptr<Sessions> sessions_;
};

TEST_F(SessionsTest, EveryCallFromManyThreadsKeepsAnswersWithTheirRevisions) {
  using enum absl::StatusCode;
  options_.memory_limit = uint64_t{1} << 40;
  options_.keeper.idle_seconds = 0;
  Open();
  std::vector<std::jthread> threads;
  for (int seed = 0; seed < 6; ++seed) {
    threads.emplace_back([this, seed] {
      std::mt19937 random(seed);
      for (int step = 0; step < 500; ++step) {
        if (step % 10 == 0) Squeeze();
        const absl::Status status = AnyCall(random);
        EXPECT_THAT(status.code(),
                    testing::AnyOf(kOk, kNotFound, kAlreadyExists, kAborted, kCancelled,
                                   kFailedPrecondition, kResourceExhausted))
            << status;
      }
    });
  }
  threads.clear();
  EXPECT_EQ(sessions_->job_count(), 0);

  Open();
  for (const SessionInfo& info : sessions_->List("", 10)) {
    EXPECT_EQ(Check(info.name), absl::OkStatus());
    EXPECT_EQ(SolveAfter(info.name, [] {}), absl::OkStatus());
    EXPECT_EQ(sessions_->Delete(info.name), absl::OkStatus());
  }
}

TEST_F(SessionsTest, NoEditIsLostWhenThreadsRace) {
  Open();
  ASSERT_EQ(Create("a"), absl::OkStatus());
  std::atomic<uint64_t> accepted = 0;
  std::vector<std::jthread> threads;
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([&] {
      while (accepted < 100 && !HasFailure()) {
        const absl::Status status = Edit("a");
        EXPECT_TRUE(status.ok() || absl::IsAborted(status)) << status;
        if (status.ok()) ++accepted;
      }
    });
  }
  threads.clear();
  Open();
  EXPECT_EQ(sessions_->Read("a", {}).value().revision->number, 1 + accepted);
  EXPECT_EQ(SolveAfter("a", [] {}), absl::OkStatus());
}

TEST_F(SessionsTest, ASolutionIsSavedEvenIfItsRevisionWasFoldedAwayMeanwhile) {
  Open();
  ASSERT_EQ(Create("a"), absl::OkStatus());
  ASSERT_EQ(Edit("a"), absl::OkStatus());
  const auto edit_on = [&] {
    for (int i = 0; i < 50; ++i) EXPECT_EQ(Edit("a"), absl::OkStatus());
    std::this_thread::sleep_for(std::chrono::milliseconds(1100));  // two rounds of tidying
  };
  ASSERT_EQ(SolveAfter("a", edit_on), absl::OkStatus());
  Open();
  const Snapshot snapshot = sessions_->Read("a", {}).value();
  EXPECT_EQ(snapshot.revision->number, 52);
  ASSERT_NE(snapshot.solved, nullptr);
  EXPECT_EQ(snapshot.solved->revision->number, 2);
  ExpectOfItsRevision(*snapshot.solved);
}

TEST(BudgetTest, ThreadsNeverHoldMoreThanTheLimit) {
  Budget budget(1000, [] { return false; });
  std::vector<std::jthread> threads;
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([&] {
      for (int step = 0; step < 5000; ++step) {
        Reservation memory(budget);
        memory.Grow(400, "a test").IgnoreError();
        ASSERT_LE(budget.used(), 1000);
      }
    });
  }
  threads.clear();
  EXPECT_EQ(budget.used(), 0);
  Reservation all(budget);
  EXPECT_EQ(all.Grow(1000, "a test"), absl::OkStatus());
  EXPECT_TRUE(absl::IsResourceExhausted(all.Grow(1, "a test")));
}

TEST(MachineTest, TheTightestControlGroupSetsTheLimits) {
  const auto limits = [](const std::map<std::string, std::string>& files) {
    const test::TempDir root;
    for (const auto& [name, text] : files) {
      std::filesystem::create_directories(std::filesystem::path(root.Path(name)).parent_path());
      root.Write(name, text);
    }
    return std::pair(MachineMemoryBytes(root.path()), MachineThreads(root.path()));
  };
  EXPECT_THAT(limits({{"proc/self/cgroup", "0::/outer/inner\n"},
                      {"sys/fs/cgroup/outer/memory.max", "5000000\n"},
                      {"sys/fs/cgroup/outer/cpu.max", "max 100000\n"},
                      {"sys/fs/cgroup/outer/inner/memory.max", "max\n"},
                      {"sys/fs/cgroup/outer/inner/cpu.max", "50000 100000\n"}}),
              testing::Pair(5'000'000, 1));
  // Version 1 in a container, which sees its own group at the top.
  EXPECT_THAT(limits({{"proc/self/cgroup", "5:memory:/box/1\n4:cpu,cpuacct:/box/1\n"},
                      {"sys/fs/cgroup/memory/memory.limit_in_bytes", "7000000\n"},
                      {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "100000\n"},
                      {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n"}}),
              testing::Pair(7'000'000, 1));
}

TEST(QueueTest, AWaiterCanGiveUpWithoutLosingTheOthersTheirTurn) {
  Queue queue;
  std::stop_source stop;
  auto first = std::make_unique<Queue::Turn>(queue, std::stop_token());
  auto quitter =
      std::async(std::launch::async, [&] { const Queue::Turn turn(queue, stop.get_token()); });
  auto patient = std::async(std::launch::async, [&] { const Queue::Turn turn(queue, {}); });
  stop.request_stop();
  EXPECT_THROW(quitter.get(), Cancelled);
  EXPECT_EQ(patient.wait_for(std::chrono::milliseconds(20)), std::future_status::timeout);
  first.reset();
  patient.get();
}

}  // namespace
}  // namespace bellman
