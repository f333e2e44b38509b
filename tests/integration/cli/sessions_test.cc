// The commands that need a server, and the ways of reaching one.

#include <gmock/gmock.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "tests/integration/cli/shell.h"

namespace bellman::test {
namespace {

using nlohmann::json;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class Sessions : public Shell {
 protected:
  Sessions() {
    Serve({"--data-dir", folder_.Path("data")});
    // Two ways round a block: from the bottom left, 4 moves by the right and 8 by the top.
    Write("ring.map", "type octile\nheight 3\nwidth 5\nmap\n.....\n.@@@.\n.....\n");
    Out("bellman session create ring ring.map --goal 4,2 --moves 4");
  }

  json Corner(const std::string& session) const {
    return Json("bellman query " + session + " 0,2")["states"][0];
  }
};

TEST_F(Sessions, AreCreatedListedShownAndDeleted) {
  EXPECT_EQ(Out("bellman health"), "serving\n");
  EXPECT_THAT(Refusal("bellman session create ring examples/robot-4x3.grid", 1), HasSubstr("ring"));
  EXPECT_EQ(Json("bellman session list")["sessions"][0]["name"], "ring");
  EXPECT_THAT(Out("bellman session show ring"),
              AllOf(HasSubstr("5 by 3 grid, 12 states"), HasSubstr("Not solved yet")));
  EXPECT_THAT(Refusal("bellman query ring 0", 1), HasSubstr("bellman solve --session ring"));
  EXPECT_THAT(Refusal("bellman solve ring", 1), HasSubstr("--session ring"));
  Out("bellman session delete ring");
  EXPECT_THAT(Refusal("bellman solve --session ring", 1), HasSubstr("ring"));
}

TEST_F(Sessions, ARobotReplansAndOutlivesItsServer) {
  Out("bellman solve --session ring");
  EXPECT_EQ(Corner("ring")["action"], "right");
  EXPECT_NEAR(Number(Corner("ring")["value"]), 4, 1e-6);

  EXPECT_EQ(Json("bellman session edit ring --block 2,2 --if-revision 1")["revision"], 2);
  EXPECT_THAT(Refusal("bellman session edit ring --block 2,0 --if-revision 1", 1),
              HasSubstr("revision"));
  EXPECT_EQ(Json("bellman query ring 0,2")["stale"], true);
  EXPECT_THAT(Out("bellman query ring 0,2"), HasSubstr("STALE"));
  EXPECT_THAT(Out("bellman session result ring"), HasSubstr("STALE"));
  EXPECT_EQ(Json("bellman solve --session ring")["warm_start"], true);

  EXPECT_EQ(server_->Stop(SIGTERM), 0);
  EXPECT_THAT(Refusal("bellman health", 1), HasSubstr("Start bellmand"));
  Serve({"--data-dir", folder_.Path("data")});
  EXPECT_EQ(Json("bellman query ring 0,2")["stale"], false);
  EXPECT_EQ(Corner("ring")["action"], "up");
  EXPECT_NEAR(Number(Corner("ring")["value"]), 8, 1e-6);
}

// The loops gain 3 and lose 1 a move, so a bet wins for ever if its chance is over a quarter.
TEST_F(Sessions, QValuesBetweenBothInfinitiesOutliveTheServer) {
  Write(
      "bets.csv",
      "state,action,next_state,probability,reward\nA,sure,W,1,0\nA,good,W,0.3,0\nA,good,L,0.7,0\n"
      "A,bad,W,0.2,0\nA,bad,L,0.8,0\nA,even,W,0.25,0\nA,even,L,0.75,0\nW,on,W,1,3\nL,on,L,1,-1\n");
  Out("bellman session create bets bets.csv --discount 1 && bellman solve --session bets");
  EXPECT_EQ(server_->Stop(SIGTERM), 0);
  Serve({"--data-dir", folder_.Path("data")});
  EXPECT_THAT(Out("bellman query bets A | tr -s ' '"),
              HasSubstr("* sure +inf\n good +inf\n bad -inf\n even undecided\n"));
}

TEST_F(Sessions, ABlockedGoalIsGivenAsTheReasonForInfiniteCosts) {
  Out("bellman session edit ring --block 4,2");
  EXPECT_THAT(Out("bellman solve --session ring"), HasSubstr("its goal is blocked"));
}

TEST_F(Sessions, ATokenFileThatHoldsNoTokenIsRefused) {
  Write("blank", " \n");
  EXPECT_THAT(Refusal("bellman health --token-file blank", 1), HasSubstr("blank is empty"));
  EXPECT_THAT(Refusal("bellman health --token-file absent", 1), HasSubstr("No such file"));
  EXPECT_THAT(Refusal("bellman health --token-file /dev/zero", 1), HasSubstr("too long"));
}

TEST_F(Sessions, ASolveNamesWhatAnEditChanged) {
  Out("bellman solve --session ring && bellman session edit ring --block 2,2");
  EXPECT_THAT(Out("bellman solve --session ring"),
              ::testing::ContainsRegex("changed action: .*\\(0,2\\), \\(1,2\\)"));
  Out("bellman session edit ring --block 0,1");
  EXPECT_THAT(Out("bellman solve --session ring"),
              AllOf(HasSubstr("2 states have an infinite value"),
                    HasSubstr(",2) are cut off from the goal")));
}

TEST_F(Sessions, AForkChangesAlone) {
  Out("bellman solve --session ring && bellman session fork ring trial");
  Out("bellman session edit trial --goal 0,0 && bellman solve --session trial");
  EXPECT_NEAR(Number(Corner("trial")["value"]), 2, 1e-6);
  EXPECT_NEAR(Number(Corner("ring")["value"]), 4, 1e-6);
}

TEST_F(Sessions, QuestionsLeaveTheSessionAsItWas) {
  Out("bellman solve --session ring -o best.csv");
  const json before = Json("bellman session show ring");
  Out("bellman scan --session ring --vary slip --from 0 --to 0.5 --steps 2");
  Out("bellman evaluate --session ring --policy best.csv --compare --discount 0.5");
  Out("bellman simulate --session ring --start 0,2 --discount 0.5");
  Out("bellman analyze --session ring --discount 0.5 -o shares.csv");
  EXPECT_EQ(Json("bellman session show ring")["solution"], before["solution"]);
  EXPECT_EQ(Json("bellman session show ring")["revision"], 1);
  EXPECT_EQ(Json("bellman session list")["sessions"].size(), 1U);
}

TEST_F(Sessions, SweepsGoOnFromTheLast) {
  const auto corner = [&](const std::string& flags) {
    return Number(Json("bellman sweep --session ring " + flags)["states"][0]["value"]);
  };
  EXPECT_EQ(corner("--count 2"), 2);
  EXPECT_EQ(corner(""), 3);
  EXPECT_EQ(corner("--reset"), 1);
  EXPECT_EQ(corner("--set 1,0 -5"), -4);
}

TEST_F(Sessions, EachEditOfATableTakesEffect) {
  const std::string header = "state,action,next_state,probability,reward\n";
  Write("small.csv", header + "A,stay,A,1,1\nA,go,T,1,3\n");
  Write("jump.csv", header + "A,jump,T,1,50\n");
  Write("rewards.txt", "0\n-1\n-2\n");
  EXPECT_THAT(Run("bellman session create small small.csv --discount 0.5").err,
              HasSubstr("small.csv:3: the next state \"T\""));
  for (const auto& [edit, value] : {std::pair{"--discount 0.9", 10.0},
                                    {"--set-reward A stay 2", 20.0},
                                    {"--terminal-value T 30", 30.0},
                                    {"--set jump.csv", 77.0},
                                    {"--rewards rewards.txt", 26.0},
                                    {"--remove A go --remove A jump", 0.0}}) {
    Out(std::string("bellman session edit small ") + edit);
    EXPECT_NEAR(Number(Json("bellman solve --session small")["states"][0]["value"]), value, 1e-6)
        << edit;
  }
  EXPECT_THAT(Refusal("bellman session edit small --discount 0.1 --remove A fly", 1),
              HasSubstr("fly"));
  Refusal("bellman session edit small", 2);
  EXPECT_EQ(Json("bellman session show small")["revision"], 7);
}

TEST_F(Sessions, AnEditDoesNotTakeRewardsForCosts) {
  Write("paid.csv", "state,action,next_state,probability,reward\n0,wait,0,1,3\n");
  Write("free.csv", "state,action,next_state,probability\n0,wait,0,1\n");
  Out("bellman session create stock examples/stock-control.csv");
  for (const std::string file : {"paid.csv", "free.csv"}) {
    EXPECT_THAT(Refusal("bellman session edit stock --set " + file, 1), HasSubstr("\"cost\""));
  }
  Out("bellman session create paid paid.csv");
  EXPECT_THAT(Out("bellman session edit paid --set free.csv"), HasSubstr("every reward is 0"));
  Write("two.txt", "1\n2\n");
  EXPECT_THAT(Refusal("bellman session edit paid --rewards two.txt", 1),
              HasSubstr("--rewards has 2"));

  Write("lane.map", "type octile\nheight 1\nwidth 3\nmap\n...\n");
  Out("bellman session create lane lane.map --goal 2,0");
  EXPECT_THAT(Refusal("bellman session edit lane --step-reward -2", 2), HasSubstr("has costs"));
  EXPECT_THAT(Refusal("bellman scan --session lane --vary step-reward --from -2 --to -1", 2),
              HasSubstr("has costs"));
  Out("bellman session edit lane --step-reward 2");
  EXPECT_NEAR(Number(Json("bellman solve --session lane")["states"][0]["value"]), 4, 1e-6);
}

TEST_F(Sessions, TheStoreIsPrivateInAFolderThatOthersCanRead) {
  Out("mkdir -m 755 shared");
  Serve({"--data-dir", folder_.Path("shared")});
  Out("bellman session create robot examples/robot-4x3.grid");
  EXPECT_EQ(Out("stat -c %a shared/* | sort -u"), "600\n");
}

TEST_F(Sessions, ASessionWithAHorizonTakesFinalValues) {
  Write("end.csv", "state,value\n\"1,2\",-9\n");
  Out("bellman session create short ring.map --goal 4,2 --moves 4 --horizon 1");
  Out("bellman solve --session short --final-values end.csv");
  EXPECT_NEAR(Number(Corner("short")["value"]), -8, 1e-6);
}

class Security : public Shell {
 protected:
  void ServeTls(const std::string& flag, const std::string& file) {
    Certify(folder_, "server");
    Serve({"--in-memory", "--tls-cert", folder_.Path("server.pem"), "--tls-key",
           folder_.Path("server.key"), flag, folder_.Path(file)});
  }

  const std::string solve_ = "bellman solve examples/robot-4x3.grid";
};

TEST_F(Security, ATokenTravelsOverTls) {
  Write("token", "a-token-for-this-test\n");
  Write("wrong", "another-token-altogether\n");
  ServeTls("--token-file", "token");
  EXPECT_THAT(Out(solve_ + " --ca-file server.pem --token-file token"), HasSubstr("0.8115"));
  EXPECT_EQ(Out("BELLMAN_CA_FILE=server.pem BELLMAN_TOKEN_FILE=token bellman session list "
                "--server-name bellman"),
            "No sessions.\n");
  EXPECT_THAT(Refusal(solve_ + " --ca-file server.pem", 1), HasSubstr("--token-file"));
  EXPECT_THAT(Refusal(solve_ + " --ca-file server.pem --token-file wrong", 1),
              AllOf(HasSubstr("refused"), Not(HasSubstr("altogether"))));
  EXPECT_THAT(Refusal(solve_, 1), HasSubstr("--tls"));
  EXPECT_THAT(Refusal(solve_ + " --tls", 1), HasSubstr("--ca-file"));
  Refusal(solve_ + " --ca-file server.pem --token-file token --server-name other", 1);
}

TEST_F(Security, AClientProvesItselfByCertificate) {
  Certify(folder_, "client");
  Certify(folder_, "stranger");
  ServeTls("--client-ca", "client.pem");
  const std::string trusting = solve_ + " --ca-file server.pem";
  EXPECT_THAT(Out(trusting + " --cert client.pem --key client.key"), HasSubstr("0.8115"));
  EXPECT_THAT(Refusal(trusting, 1), HasSubstr("--cert"));
  Refusal(trusting + " --cert stranger.pem --key stranger.key", 1);
  Refusal(trusting + " --cert client.pem", 2);
}

TEST_F(Security, ATokenGoesUnencryptedOnlyToAnAddressKnownToBeLoopback) {
  Write("token", "a-token-for-this-test\n");
  Serve({"--in-memory", "--token-file", folder_.Path("token")});
  Out("bellman session list --token-file token");
  // The same server, in a form of address that the command line leaves to gRPC.
  const std::string opaque =
      "unset grpc_proxy https_proxy http_proxy\n"
      "bellman session list --token-file token --server ipv4:$BELLMAN_SERVER";
  EXPECT_THAT(Refusal(opaque, 2), HasSubstr("--insecure"));
  Out(opaque + " --insecure");
}

}  // namespace
}  // namespace bellman::test
