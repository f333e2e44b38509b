// What each call promises, apart from the figures.

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <grpcpp/channel.h>

#include <algorithm>
#include <limits>

#include "bellman/v1/service.grpc.pb.h"
#include "tests/integration/service/models.h"
#include "tests/integration/service/server.h"

namespace bellman::test {
namespace {

using absl::StatusCode;
using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::Pointwise;

class Calls : public testing::Test {
 protected:
  Calls() { server_->Create("a", StayOrLeave()); }

  absl::Status Upload(const std::vector<std::string>& parts) {
    Stream stream = server_->Open("UploadSession");
    for (const std::string& part : parts) stream.Write(Parse<v1::UploadSessionRequest>(part));
    return stream.Finish();
  }
  bool JobsEnd() {
    return Eventually([&] { return server_.Metric("bellman_solves") == 0; });
  }

  Server server_;
};

TEST_F(Calls, AGeneratedStubWorksWithEachShapeOfCall) {
  const auto stub = v1::PlannerService::NewStub(server_->channel());
  grpc::ClientContext upload_context;
  v1::UploadSessionResponse uploaded;
  const auto upload = stub->UploadSession(&upload_context, &uploaded);
  upload->Write(RandomModel{100}.Start("b"));
  upload->Write(RandomModel{100}.Chunk(0));
  upload->Write(Parse<v1::UploadSessionRequest>("complete: true"));
  upload->WritesDone();
  ASSERT_TRUE(upload->Finish().ok());
  EXPECT_EQ(uploaded.session().model().choice_count(), 200);

  grpc::ClientContext solve_context;
  const auto solve = stub->Solve(&solve_context, Parse<v1::SolveRequest>(On("a")));
  v1::SolveResponse last;
  for (v1::SolveResponse response; solve->Read(&response);) last = response;
  ASSERT_TRUE(solve->Finish().ok());
  EXPECT_TRUE(last.result().converged());

  grpc::ClientContext query_context;
  v1::QueryResponse answer;
  ASSERT_TRUE(
      stub->Query(&query_context, Parse<v1::QueryRequest>(On("a", "states: 'A'")), &answer).ok());
  EXPECT_NEAR(answer.states(0).value(), 4, 1e-6);
}

TEST_F(Calls, SessionsAreDescribedListedInPagesAndDeleted) {
  const v1::Session session = server_->Get("a");
  EXPECT_EQ(session.revision(), 1);
  EXPECT_EQ(session.model().state_count(), 2);
  EXPECT_THAT(session.model().terminal_states(), ElementsAre("T"));
  EXPECT_FALSE(session.has_solution());

  for (const char* name : {"c", "b"}) server_->Create(name, Robot());
  const auto first = server_->Last<v1::ListSessionsResponse>("page_size: 2");
  ASSERT_EQ(first.sessions_size(), 2);
  EXPECT_EQ(first.sessions(1).name(), "b");
  const auto second = server_->Last<v1::ListSessionsResponse>(
      fmt::format("page_size: 2 page_token: '{}'", first.next_page_token()));
  ASSERT_EQ(second.sessions_size(), 1);
  EXPECT_EQ(second.sessions(0).name(), "c");
  EXPECT_EQ(second.next_page_token(), "");

  server_->Do("DeleteSession", On("b"));
  EXPECT_THAT(server_->SessionNames(), ElementsAre("a", "c"));
  EXPECT_THAT(server_->Try("DeleteSession", On("b")), Fails(StatusCode::kNotFound, "\"b\""));
}

TEST_F(Calls, BadRequestsAreRefusedWithTheirCause) {
  const auto refused = [&](const char* method, const std::string& request, const char* cause,
                           StatusCode code = StatusCode::kInvalidArgument) {
    EXPECT_THAT(server_->Try(method, request), Fails(code, cause)) << method << ": " << request;
  };
  const std::string model = "model {" + StayOrLeave() + "}";
  refused("CreateSession", On("a", model), "already", StatusCode::kAlreadyExists);
  refused("CreateSession", On("../a", model), "session name");
  refused("CreateSession", On("b", "model {" + Table("A go T nan 1") + "}"), "probability");
  refused("ListSessions", "page_size: -1", "page_size");
  refused("Solve", "", "names no session");
  refused("Solve", On("b"), "no session", StatusCode::kNotFound);
  refused("Solve", On("a", "criterion { discount: 1.5 }"), "discount");
  refused("Solve", On("a", "limits { tolerance: 0 }"), "tolerance");
  refused("Solve", On("a", "limits { time_limit_seconds: nan }"), "time_limit_seconds");
  refused("Solve", On("a", "output { view: 9 }"), "view");
  refused("Solve", On("a", "output { stage: 1 }"), "horizon");
  refused("ValueIterate", On("a", "stop_on_change: -1"), "stop_on_change");
  refused("Evaluate", On("a", "method: 9"), "method");
  refused("Evaluate", On("a", "policy { entries { state: 'A' action: 'fly' } }"), "fly");
  refused("PolicyIterate",
          On("a", "policy { states: [0, 0] actions: [0, 1] probabilities: [0.5, 0.5] }"),
          "one action a state");
  refused("Sweep", On("a", "values: 1"), "2 states");
  refused("Sweep", On("a", "values: [inf, 0]"), "\"A\"");
  refused("Sweep", On("a", "snapshots: 2"), "snapshot");
  refused("Analyze", On("a", "explain: 'Z'"), "\"Z\"");
  refused("Simulate", On("a", "start: 'A'"), "no solution", StatusCode::kFailedPrecondition);
  refused("Query", On("a", "states: 'A'"), "no solution", StatusCode::kFailedPrecondition);
  server_->Solve("a");
  refused("Query", On("a", "state_numbers: 2"), "no state number 2");
  refused("ReadResult", On("a", "first_state: 3"), "no state number 3");
  EXPECT_THAT(server_->Open("Query").Finish(), Fails(StatusCode::kInvalidArgument, "no request"));
  EXPECT_THAT(server_->SessionNames(), ElementsAre("a"));
}

TEST_F(Calls, ManyFaultsInLongNamesStillReachTheClient) {
  std::string name;
  for (int i = 0; i < 300; ++i) name += "é";
  std::string rows;
  for (int i = 0; i < 100; ++i) rows += fmt::format("{}{} {} T 0.5 1;", i, name, name);
  EXPECT_THAT(server_->Try("CreateSession", "model {" + Table(rows) + "}"),
              Fails(StatusCode::kInvalidArgument, "0.5"));
}

TEST_F(Calls, AnUploadCountsOnlyWhenItIsComplete) {
  const std::string start = "start { session: 'b' header { state_count: 1 } }";
  const std::string rows = "choices { choice_counts: 0 }";
  const auto invalid = [](const char* cause) { return Fails(StatusCode::kInvalidArgument, cause); };
  EXPECT_THAT(Upload({start, rows}), invalid("without complete"));
  EXPECT_THAT(Upload({rows, "complete: true"}), invalid("begin with its start"));
  EXPECT_THAT(Upload({start, start}), invalid("only one start"));
  EXPECT_THAT(Upload({start, rows, "complete: true", rows}), invalid("after complete"));
  EXPECT_THAT(server_->SessionNames(), ElementsAre("a"));
  EXPECT_EQ(Upload({start, rows, "complete: true"}), absl::OkStatus());
}

TEST_F(Calls, ALargeAnswerComesInPiecesThatADefaultClientTakes) {
  Require(RandomModel{300'000}.Upload(server_.client(), "b"));
  const Answer answer = server_->Solve("b");
  ASSERT_EQ(answer.states.values_size(), 300'000);
  EXPECT_THAT(answer.states.state_names(), IsEmpty());
  EXPECT_TRUE(server_->ReadResult("b").values() == answer.values());

  const Answer part =
      server_->ReadResult("b", "first_state: 299998 output { view: VIEW_NAMES limit: 1 }");
  EXPECT_THAT(part.states.state_names(), ElementsAre("299998"));
  EXPECT_EQ(part.value("299998"), answer.states.values(299'998));
  EXPECT_EQ(server_->ReadResult("b", "output { view: VIEW_NONE }").states.values_size(), 0);
}

TEST_F(Calls, ResultsCarryRunnersUpAndTies) {
  server_->Create("b", "criterion { discount: 0.5 }" +
                           Table("A x T 1 3; A y T 1 3; A z T 1 1; B x T 1 1; B y T 1 5"));
  const Answer answer = server_->Solve("b", "output { runner_up: true ties: true }");
  EXPECT_NEAR(answer.states.gaps(answer.Find("A")), 0, 1e-6);
  EXPECT_NEAR(answer.states.gaps(answer.Find("B")), 4, 1e-6);
  EXPECT_EQ(answer.states.runner_up_names(answer.Find("B")), "x");
  EXPECT_EQ(answer.states.tie_counts(answer.Find("A")), 2);
  EXPECT_THAT(answer.states.tied_names(), ElementsAre("x", "y", "y"));
}

TEST_F(Calls, OnlySolvingPublishes) {
  const std::string half =
      "policy { entries { state: 'A' action: 'stay' probability: 0.5 } "
      "         entries { state: 'A' action: 'leave' probability: 0.5 } }";
  EXPECT_NEAR(server_->Evaluate("a", half).value("A"), 10.0 / 3, 1e-6);
  EXPECT_EQ(server_->Sweep("a").value("A"), 3);
  EXPECT_FALSE(server_->Get("a").has_solution());

  server_->PolicyIterate("a", "criterion { discount: 0.9 }");
  server_->Evaluate("a", half);
  EXPECT_EQ(server_->Get("a").solution().criterion().discount(), 0.9);
  EXPECT_NEAR(server_->Query("a", "states: 'A'").states(0).value(), 20, 1e-6);
  EXPECT_NEAR(server_->Simulate("a", "start: 'A' episodes: 2").mean(), 20, 1e-3);
}

TEST_F(Calls, SweepsStartFromGivenValuesAndShowSnapshots) {
  EXPECT_EQ(server_->Sweep("a", "named_values { key: 'A' value: 100 }").value("A"), 52);
  std::vector<double> figures;
  for (const v1::SweepResponse& response :
       server_->All<v1::SweepResponse>(On("a", "count: 3 snapshots: [1, 2]"))) {
    if (response.has_states()) figures.push_back(response.states().values(0));
  }
  EXPECT_THAT(figures, ElementsAre(28, 16, 10));

  server_->Create("b", "criterion { discount: 0.5 }" + Table("A go A 1 4; B go A 1 0"));
  EXPECT_THAT(server_->Sweep("b", "in_place: true").values(), ElementsAre(4, 2));
}

TEST_F(Calls, TheThreadCountChangesNoBit) {
  Require(RandomModel{20'000}.Upload(server_.client(), "b"));
  const auto solve = [&](int threads) {
    return server_->Solve("b", fmt::format("cold: true limits {{ threads: {} }}", threads))
        .values();
  };
  EXPECT_TRUE(solve(1) == solve(0));
  const auto mean = [&](int threads, int seed) {
    const std::string request = fmt::format("seed: {} limits {{ threads: {} }}", seed, threads);
    return server_->Simulate("b", "start: '0' " + request).mean();
  };
  EXPECT_EQ(mean(1, 7), mean(0, 7));
  EXPECT_NE(mean(0, 8), mean(0, 7));
}

TEST_F(Calls, ALimitReachedIsAnOrdinaryAnswer) {
  const Answer answer =
      server_->Sweep("a", "count: 1000000000000 limits { time_limit_seconds: 0.05 }");
  EXPECT_FALSE(answer.result.converged());
  EXPECT_EQ(answer.result.stop_reason(), v1::STOP_REASON_TIME_LIMIT);
  EXPECT_NEAR(answer.value("A"), 4, answer.result.error_bound());
}

TEST_F(Calls, ACancelOrADeadlineStopsTheWorkAndChangesNothing) {
  Stream cancelled = StartEndlessSweeps(server_.client(), "a");
  cancelled.Cancel();
  EXPECT_THAT(cancelled.Finish(), Fails(StatusCode::kCancelled));
  EXPECT_TRUE(JobsEnd());
  EXPECT_EQ(server_->Sweep("a").value("A"), 3);

  const std::string slow = "criterion { discount: 0.999999999999 } stop_on_change: 1e-9";
  EXPECT_THAT(server_->Start("ValueIterate", On("a", slow), /*deadline_seconds=*/0.3).Finish(),
              Fails(StatusCode::kDeadlineExceeded));
  EXPECT_TRUE(JobsEnd());
  EXPECT_FALSE(server_->Get("a").has_solution());
}

TEST_F(Calls, DeletingASessionStopsItsWork) {
  Stream sweeps = StartEndlessSweeps(server_.client(), "a");
  Stream waiting = server_->Start("Solve", On("a"));
  ASSERT_TRUE(Eventually([&] { return server_.Metric("bellman_solves") == 2; }));
  server_->Do("DeleteSession", On("a"));
  EXPECT_THAT(sweeps.Finish(), Fails(StatusCode::kNotFound, "deleted"));
  EXPECT_THAT(waiting.Finish(), Fails(StatusCode::kNotFound));
}

TEST_F(Calls, QueriesAndEditsDoNotWaitForWork) {
  server_->Solve("a");
  const Stream sweeps = StartEndlessSweeps(server_.client(), "a");
  const v1::QueryResponse answer = server_->Query("a", "states: 'A' state_numbers: 1");
  EXPECT_FALSE(answer.stale());
  EXPECT_EQ(answer.states(0).action(), "stay");
  EXPECT_NEAR(answer.states(0).action_values(1).q_value(), 3, 1e-6);
  EXPECT_EQ(answer.states(1).state(), "T");
  EXPECT_FALSE(answer.states(1).has_action());
  EXPECT_EQ(server_->Edit("a", "discount: 0.25").revision(), 2);
  EXPECT_EQ(server_.Metric("bellman_solves"), 1);
}

TEST_F(Calls, AStaleQuerySaysSoAndNeverGivesARemovedAction) {
  server_->Solve("a");
  server_->Edit("a", "remove_choices { state: 'A' action: 'stay' }");
  const v1::QueryResponse answer = server_->Query("a", "states: 'A'");
  EXPECT_TRUE(answer.stale());
  EXPECT_EQ(answer.revision(), 2);
  EXPECT_EQ(answer.solution_revision(), 1);
  EXPECT_EQ(answer.states(0).action(), "leave");
  EXPECT_EQ(answer.states(0).action_values_size(), 1);
  EXPECT_THAT(server_->Try("Simulate", On("a", "start: 'A'")), absl::OkStatus());

  EXPECT_EQ(
      server_->Edit("a", "remove_choices { state: 'A' action: 'leave' }").model().dead_end_count(),
      1);
  EXPECT_FALSE(server_->Query("a", "states: 'A'").states(0).has_action());
  EXPECT_EQ(server_->Solve("a").value("A"), -std::numeric_limits<double>::infinity());
}

TEST_F(Calls, AnEditIsAtomicAndSafeToRetry) {
  const std::string good = "set_rewards { state: 'A' action: 'leave' reward: 9 }";
  const std::string bad = "set_rewards { state: 'Z' action: 'leave' reward: 9 }";
  EXPECT_THAT(server_->Try("EditModel", On("a", "edit {" + good + bad + "}")),
              Fails(StatusCode::kInvalidArgument, "\"Z\""));
  EXPECT_NEAR(server_->Solve("a").value("A"), 4, 1e-6);

  const std::string request = On("a", "expected_revision: 1 edit {" + good + "}");
  server_->Do("EditModel", request);
  EXPECT_THAT(server_->Try("EditModel", request), Fails(StatusCode::kAborted, "revision 2"));
  EXPECT_THAT(server_->Try("Simulate", On("a", "start: 'A'")),
              Fails(StatusCode::kFailedPrecondition, "solve it again"));

  const Answer answer = server_->Solve("a");
  EXPECT_NEAR(answer.value("A"), 9, 1e-6);
  EXPECT_EQ(answer.result.revision(), 2);
  EXPECT_TRUE(answer.result.warm_start());
  EXPECT_THAT(answer.result.changed_states(), ElementsAre(0));
}

TEST_F(Calls, BlockingACellAndFreeingItRestoresThePlan) {
  server_->Create("robot", Robot());
  const Answer before = server_->Solve("robot");
  server_->Edit("robot", "block_cells: '0,1'");
  EXPECT_EQ(server_->Solve("robot").action("8"), "right");
  EXPECT_TRUE(server_->Last<v1::GetSessionResponse>(On("robot", "with_grid: true"))
                  .grid()
                  .cells()
                  .at(4)
                  .wall());
  server_->Edit("robot", "free_cells: '0,1'");
  EXPECT_THAT(server_->Solve("robot").values(), Pointwise(DoubleNear(2e-6), before.values()));
}

TEST_F(Calls, AForkSharesMemoryAndThenGoesItsOwnWay) {
  Require(RandomModel{20'000}.Upload(server_.client(), "b"));
  const double value = server_->Solve("b").states.values(0);
  const double reserved = server_.reserved_bytes();
  server_->Do("ForkSession", On("b", "new_session: 'c'"));
  server_->Edit("c", "set_rewards { state: '0' action: '0' reward: 5000 }");
  EXPECT_TRUE(Eventually([&] { return server_.reserved_bytes() < 1.05 * reserved; }));

  EXPECT_GT(server_->Solve("c").states.values(0), 5000);
  EXPECT_EQ(server_->Query("b", "state_numbers: 0").states(0).value(), value);
  server_->Do("DeleteSession", On("b"));
  EXPECT_EQ(server_->Get("c").revision(), 2);
}

}  // namespace
}  // namespace bellman::test
