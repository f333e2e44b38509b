#include <fmt/core.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <csignal>

#include "tests/integration/service/models.h"
#include "tests/integration/service/server.h"

namespace bellman::test {
namespace {

using absl::StatusCode;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

auto Exhausted(const std::string& cause) { return Fails(StatusCode::kResourceExhausted, cause); }

bool HoldsNothing(Server& server) {
  return Eventually(
      [&] { return server.reserved_bytes() == 0 && server.Metric("bellman_solves") == 0; });
}

bool Logs(Server& server, const std::string& text) {
  return Eventually([&] { return server.log().find(text) != std::string::npos; });
}

TEST(Limits, TheDefaultBudgetIsBelowTheMachinesMemory) {
  const double budget = Server().Metric("bellman_memory_limit_bytes");
  EXPECT_GT(budget, 0);
  EXPECT_LE(budget, 0.75 * sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
}

TEST(Limits, ADeclaredSizePastTheBudgetIsRefusedBeforeAnyDataIsSent) {
  Server server({"--in-memory", "--memory-limit", "32MiB"});
  const auto declare = [&](const std::string& header) {
    Stream upload = server->Open("UploadSession");
    upload.Write(Parse<v1::UploadSessionRequest>("start { header {" + header + "} }"));
    v1::UploadSessionResponse none;
    EXPECT_FALSE(upload.Read(none));
    return upload.Finish();
  };
  EXPECT_THAT(declare("state_count: 4000000000"), Exhausted("limit"));
  EXPECT_THAT(declare("state_count: 900000000 choice_count: 900000000"), Exhausted("memory"));
  EXPECT_TRUE(HoldsNothing(server));
}

TEST(Limits, AModelOrWorkPastTheBudgetIsRefused) {
  Server server({"--in-memory", "--memory-limit", "32MiB"});
  EXPECT_THAT(RandomModel{400'000}.Upload(server.client(), "a"), Exhausted("memory"));
  EXPECT_TRUE(HoldsNothing(server));

  Require(RandomModel{100'000}.Upload(server.client(), "a"));
  std::string snapshots = "count: 64";
  for (int sweep = 1; sweep <= 64; ++sweep) snapshots += fmt::format(" snapshots: {}", sweep);
  EXPECT_THAT(server->Try("Sweep", On("a", snapshots)), Exhausted("memory"));
  server->Do("DeleteSession", On("a"));
  EXPECT_TRUE(HoldsNothing(server));
}

TEST(Limits, ARequestIsWeighedBeforeItIsParsed) {
  Server server({"--in-memory", "--memory-limit", "32MiB", "--max-request", "1MiB"});
  const auto create = [&](int empty_transitions) {
    v1::CreateSessionRequest request;
    for (int i = 0; i < empty_transitions; ++i) request.mutable_model()->add_transitions();
    Stream stream = server->Open("CreateSession");
    stream.Write(request);
    return stream.Finish();
  };
  EXPECT_THAT(create(400'000), Exhausted("the request needs"));
  EXPECT_THAT(create(600'000), Exhausted("larger than max"));
}

TEST(Limits, CountsPastTheirLimitsAreRefused) {
  Server server({"--in-memory", "--max-sessions", "2", "--max-solves", "1", "--max-calls", "2"});
  server->Create("a", Robot());
  server->Create("b", Robot());
  EXPECT_THAT(server->Try("ForkSession", On("a")), Exhausted("2 sessions"));
  server->Solve("b");
  EXPECT_THAT(server->Try("Simulate", On("b", "episodes: 100000001")), Exhausted("episodes"));
  EXPECT_THAT(server->Try("Simulate", On("b", "trajectories: 100001")), Exhausted("trajectories"));
  std::string many;
  for (int i = 0; i <= 10'000; ++i) many += " state_numbers: 0";
  EXPECT_THAT(server->Try("Query", On("b", many)), Exhausted("10000"));

  const Stream sweeps = StartEndlessSweeps(server.client(), "a");
  EXPECT_THAT(server->Try("Solve", On("b")), Exhausted("1 solves"));
  const Stream silent = server->Open("UploadSession");
  EXPECT_TRUE(Eventually(
      [&] { return testing::Value(server->Try("GetSession", On("b")), Exhausted("2 calls")); }));
  EXPECT_TRUE(server->Healthy());
}

TEST(Limits, WorkOnEveryCoreDoesNotStarveSmallCalls) {
  Server server;
  Require(RandomModel{100'000}.Upload(server.client(), "large"));
  const Stream sweeps = StartEndlessSweeps(server.client(), "large");
  EXPECT_TRUE(server->Healthy());
  server->Create("small", StayOrLeave());
  EXPECT_NEAR(server->Solve("small").value("A"), 4, 1e-6);
  Require(RandomModel{20'000}.Upload(server.client(), "medium"));
  EXPECT_TRUE(server->Solve("medium").result.converged());
  EXPECT_GE(server.Metric("bellman_solves"), 1);
}

TEST(Limits, AnUploadThatFallsSilentLeavesNothing) {
  Server server({"--in-memory", "--stall-seconds", "0.5"});
  Stream upload = server->Open("UploadSession");
  upload.Write(RandomModel{100'000}.Start("a"));
  upload.Write(RandomModel{100'000}.Chunk(0));
  EXPECT_TRUE(Logs(server, "stalled"));
  EXPECT_THAT(upload.Finish(), Fails(StatusCode::kCancelled));
  EXPECT_TRUE(HoldsNothing(server));
  EXPECT_THAT(server->SessionNames(), IsEmpty());
}

// Far more bytes than the connection holds.
Stream StartEndlessTrajectories(const Client& client) {
  client.Create("a", StayOrLeave());
  client.Solve("a", "criterion { discount: 0.9999 }");
  Stream stream = client.Start("Simulate", On("a", "start: 'A' episodes: 1000 trajectories: 1000"));
  for (v1::SimulateResponse response; !response.has_trajectory();) {
    if (!stream.Read(response)) throw std::runtime_error(stream.Finish().ToString());
  }
  return stream;
}

TEST(Limits, AReaderThatStallsHoldsUpNobody) {
  Server server({"--in-memory", "--max-solves", "1"});
  const Stream unread = StartEndlessTrajectories(server.client());
  server->Edit("a", "discount: 0.75");
  EXPECT_NEAR(server->Solve("a").value("A"), 8, 1e-6);
  EXPECT_EQ(server.Stop(SIGTERM), 0);
  EXPECT_THAT(server.log(), testing::Not(HasSubstr("without waiting")));
}

TEST(Limits, AReaderThatStallsIsCutOffAndLeavesNothing) {
  Server server({"--in-memory", "--stall-seconds", "0.5"});
  const Stream unread = StartEndlessTrajectories(server.client());
  EXPECT_TRUE(Logs(server, "stalled"));
  server->Do("DeleteSession", On("a"));
  EXPECT_TRUE(HoldsNothing(server));
}

TEST(Limits, AClientThatVanishesLeavesNothing) {
  Server server;
  server->Create("a", Robot());
  const double idle = server.reserved_bytes();
  Process client({ProgramPath("bellman"), "sweep", "--server", server.address(), "--session", "a",
                  "--count", "1000000000000"});
  ASSERT_TRUE(
      Eventually([&] { return !client.Running() || server.Metric("bellman_solves") == 1; }));
  client.Signal(SIGKILL);
  ASSERT_EQ(client.Wait(), 128 + SIGKILL) << client.err();
  EXPECT_TRUE(Eventually(
      [&] { return server.Metric("bellman_solves") == 0 && server.reserved_bytes() == idle; }));
}

TEST(Limits, ATemporarySessionEndsWhenItIsLeftUnused) {
  Server server({"--in-memory", "--temporary-seconds", "0.01"});
  server->Create("kept", Robot());
  server->Do("ForkSession", On("kept", "temporary: true"));
  EXPECT_TRUE(
      Eventually([&] { return server->SessionNames() == std::vector<std::string>{"kept"}; }));
}

}  // namespace
}  // namespace bellman::test
