// Security, the log, metrics and settings.

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/empty.pb.h>
#include <google/protobuf/unknown_field_set.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

#include "tests/integration/service/models.h"
#include "tests/integration/service/server.h"

namespace bellman::test {
namespace {

using absl::StatusCode;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using Flags = std::vector<std::string>;

class Security : public testing::Test {
 protected:
  std::string Text(const std::string& name) const { return ReadFile(files_.Path(name)); }

  Flags WithTls(Flags flags) {
    Certify(files_, "server");
    flags.insert(flags.end(), {"--in-memory", "--tls-cert", files_.Path("server.pem"), "--tls-key",
                               files_.Path("server.key")});
    return flags;
  }

  TempDir files_;
  const std::string token_ = "a-token-for-this-test";
  const std::string token_file_ = files_.Write("token", token_ + "\r\n");
};

TEST_F(Security, EveryMethodNeedsTheToken) {
  Server server({"--in-memory", "--token-file", token_file_});
  const Client trusted(server.address(), {"Bearer " + token_});
  trusted.Create("a", Robot());
  const auto& service =
      *v1::SolveRequest::descriptor()->file()->FindServiceByName("PlannerService");
  ASSERT_GE(service.method_count(), 16);
  for (const std::string& header :
       {std::string(), std::string("Bearer"), token_, "Bearer " + token_ + "x",
        "Bearer " + token_.substr(0, token_.size() - 1)}) {
    const Client stranger(server.address(), {header});
    for (int i = 0; i < service.method_count(); ++i) {
      const bool names_session = service.method(i)->input_type()->FindFieldByName("session");
      EXPECT_THAT(stranger.Try(service.method(i)->name(), names_session ? On("a") : ""),
                  Fails(StatusCode::kUnauthenticated))
          << service.method(i)->name() << " with \"" << header << '"';
    }
  }
  for (int i = 0; i < service.method_count(); ++i) {
    EXPECT_THAT(trusted.Try(service.method(i)->name(), "").code(),
                AllOf(Not(StatusCode::kUnauthenticated), Not(StatusCode::kUnimplemented)));
  }
  EXPECT_THAT(trusted.SessionNames(), ElementsAre("a"));
  EXPECT_TRUE(server->Healthy());
  EXPECT_THAT(server.log() + server.Metrics(), Not(HasSubstr(token_.substr(0, 10))));
}

// The store cannot be opened, so no server here comes as far as listening.
TEST_F(Security, AnAddressBeyondLoopbackNeedsTlsAndKnownCallersOrInsecure) {
  const auto complaint = [&](const char* address, Flags flags) {
    std::erase(flags, "--in-memory");
    flags.insert(flags.end(), {"--listen", address, "--data-dir", token_file_});
    const Finished run = RunRefused(flags);
    EXPECT_EQ(run.status, 1);
    return run.err;
  };
  const auto refused = HasSubstr("beyond loopback");
  const auto allowed = HasSubstr("cannot use " + token_file_);
  for (const char* address : {"0.0.0.0:0", "[::]:0", ":0"}) {
    EXPECT_THAT(complaint(address, {}), refused);
  }
  EXPECT_THAT(complaint("0.0.0.0:0", {"--token-file", token_file_}), refused);
  EXPECT_THAT(complaint("0.0.0.0:0", WithTls({})), refused);
  EXPECT_THAT(complaint("127.0.0.1:0", {"--metrics-listen", "0.0.0.0:0"}), refused);
  EXPECT_THAT(complaint("127.0.0.1:0", {"--health-listen", "0.0.0.0:0"}), refused);

  EXPECT_THAT(complaint("localhost:0", {}), allowed);
  EXPECT_THAT(complaint("0.0.0.0:0", {"--insecure"}), allowed);
  EXPECT_THAT(complaint("0.0.0.0:0", WithTls({"--token-file", token_file_})), allowed);
  EXPECT_THAT(complaint("0.0.0.0:0", WithTls({"--client-ca", files_.Path("server.pem")})), allowed);
}

TEST_F(Security, TheDefaultAddressIsLoopback) {
  EXPECT_THAT(RunProgram({ProgramPath("bellmand"), "--help"}).out, HasSubstr("127.0.0.1:50051"));
}

TEST_F(Security, TlsCarriesTheToken) {
  Server server(WithTls({"--token-file", token_file_, "--health-listen", "127.0.0.1:0"}));
  EXPECT_THAT(Client(server.address(), {"Bearer " + token_, Text("server.pem")}).SessionNames(),
              IsEmpty());
  EXPECT_THAT(Client(server.address(), {"", Text("server.pem")}).Try("ListSessions", ""),
              Fails(StatusCode::kUnauthenticated));
  EXPECT_THAT(server->Try("ListSessions", ""), Fails(StatusCode::kUnavailable));

  const Client plain(server.LoggedAddress("health checks on"));
  EXPECT_TRUE(plain.Healthy());
  EXPECT_THAT(plain.Try("ListSessions", ""), Fails(StatusCode::kUnimplemented));
}

TEST_F(Security, ClientCertificatesAreChecked) {
  Certify(files_, "friend");
  Certify(files_, "stranger");
  Server server(WithTls({"--client-ca", files_.Path("friend.pem")}));
  const auto list_as = [&](const std::string& name) {
    Credentials credentials{.authority = Text("server.pem")};
    if (!name.empty())
      credentials = {"", Text("server.pem"), Text(name + ".pem"), Text(name + ".key")};
    return Client(server.address(), credentials).Try("ListSessions", "");
  };
  EXPECT_EQ(list_as("friend"), absl::OkStatus());
  EXPECT_THAT(list_as("stranger"), Fails(StatusCode::kUnavailable));
  EXPECT_THAT(list_as(""), Fails(StatusCode::kUnavailable));
}

TEST_F(Security, ASecretThatIsMissingOrEmptyNeverLeavesTheServerOpen) {
  const std::string missing = files_.Path("missing");
  const std::string empty = files_.Write("empty", "\n");
  for (const std::string& path : {missing, empty, std::string()}) {
    EXPECT_NE(RunRefused({"--in-memory", "--token-file", path}).status, 0) << path;
  }
  for (const std::string& path : {missing, empty}) {
    const Finished run = RunRefused({"--in-memory"}, {{"BELLMAN_TOKEN_FILE", path}});
    EXPECT_NE(run.status, 0);
    EXPECT_THAT(run.err, HasSubstr(path));
  }
  EXPECT_EQ(RunRefused(WithTls({"--client-ca", token_file_})).status, 1);
  EXPECT_EQ(RunRefused({"--in-memory", "--tls-cert", token_file_, "--tls-key", token_file_}).status,
            1);
}

std::vector<std::string> LinesWith(const std::string& text, const std::string& part) {
  std::vector<std::string> found;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (line.find(part) != std::string::npos) found.push_back(line);
  }
  return found;
}

TEST(Log, HasOneLineForEachCallWhateverTheCallerSent) {
  Server server;
  const size_t before = LinesWith(server.log(), "").size();
  server->Create("a", Robot());
  server->Solve("a");
  server->Try("GetSession", On(R"(x\ny\033[2J)")).IgnoreError();
  const std::vector<std::string> lines = LinesWith(server.log(), "");
  EXPECT_THAT(std::vector(lines.begin() + before, lines.end()),
              ElementsAre(HasSubstr(R"(CreateSession session="a" code=OK seconds=)"),
                          HasSubstr(R"(Solve session="a" code=OK)"),
                          AllOf(HasSubstr("code=NOT_FOUND"), Not(HasSubstr("\033")))));
}

TEST(Log, CanBeJson) {
  Server server({"--in-memory", "--log-format", "json"});
  server->Try("GetSession", On(R"(x\n\"y)")).IgnoreError();
  nlohmann::json last;
  for (const std::string& line : LinesWith(server.log(), "")) last = nlohmann::json::parse(line);
  EXPECT_EQ(last.at("method").get<std::string>(), "GetSession");
  EXPECT_EQ(last.at("session").get<std::string>(), "x\n\"y");
  EXPECT_EQ(last.at("code").get<std::string>(), "NOT_FOUND");
  EXPECT_TRUE(last.at("seconds").is_number());
}

TEST(Metrics, CountCallsSessionsAndMemory) {
  Server server;
  server->Create("a", Robot());
  server->Solve("a");
  server->Solve("a");
  server->Try("Solve", On("b")).IgnoreError();
  EXPECT_EQ(server.Metric(R"(bellman_calls_total{code="OK",method="Solve"})"), 2);
  EXPECT_EQ(server.Metric(R"(bellman_calls_total{code="NOT_FOUND",method="Solve"})"), 1);
  EXPECT_EQ(server.Metric(R"(bellman_call_seconds_count{method="Solve"})"), 3);
  EXPECT_EQ(server.Metric("bellman_sessions"), 1);
  EXPECT_GT(server.reserved_bytes(), 0);
}

TEST(Metrics, AreOffUnlessAskedFor) {
  EXPECT_THAT(Daemon().process().err(), Not(HasSubstr("metrics")));
}

TEST(Settings, EveryFlagHasAnEnvironmentVariableAndIsDocumented) {
  const std::string help = RunProgram({ProgramPath("bellmand"), "--help"}).out;
  const std::string manual = ReadFile(SourcePath("docs/operation.md"));
  const std::vector<std::string> options = LinesWith(help, "  --");
  ASSERT_GE(options.size(), 20);
  for (const std::string& line : options) {
    const std::string flag = line.substr(2, line.find(' ', 2) - 2);
    if (flag == "--version") continue;
    std::string variable = "BELLMAN_";
    for (const char c : flag.substr(2)) variable += c == '-' ? '_' : std::toupper(c);
    EXPECT_THAT(line, HasSubstr(variable));
    EXPECT_THAT(manual, HasSubstr("`" + flag));
  }
}

TEST(Settings, AFlagOverridesItsVariable) {
  const Environment variables = {{"BELLMAN_MEMORY_LIMIT", "64MiB"}};
  const char* limit = "bellman_memory_limit_bytes";
  EXPECT_EQ(Server({"--in-memory"}, variables).Metric(limit), 64 << 20);
  EXPECT_EQ(Server({"--in-memory", "--memory-limit", "1GiB"}, variables).Metric(limit), 1 << 30);
}

TEST(Settings, BadOnesAreNamed) {
  for (const Finished& run : {RunRefused({"--in-memory", "--max-solves", "0"}),
                              RunRefused({"--in-memory"}, {{"BELLMAN_MAX_SOLVES", "many"}})}) {
    EXPECT_EQ(run.status, 2);
    EXPECT_THAT(run.err, HasSubstr("--max-solves"));
  }
  EXPECT_THAT(RunRefused({"--in-memory", "--listen", "50051"}).err, HasSubstr("HOST:PORT"));
}

TEST(Listening, TwoServersNeverShareAnAddress) {
  const TempDir folder;
  for (const std::string& address : {std::string("127.0.0.1:0"), "unix:" + folder.Path("socket")}) {
    Server first({"--in-memory", "--listen", address});
    const Finished second = RunRefused({"--in-memory", "--listen", first.address()});
    EXPECT_EQ(second.status, 1);
    EXPECT_THAT(second.err, HasSubstr("in use"));
    EXPECT_TRUE(first->Healthy("bellman.v1.PlannerService"));
  }
}

TEST(Listening, ReflectionDescribesTheService) {
  Server server;
  const auto ask = [&](int field, const std::string& text) {
    google::protobuf::Empty message;  // keeps any fields as unknown ones
    message.GetReflection()->MutableUnknownFields(&message)->AddLengthDelimited(field, text);
    Stream stream = server->Open("/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo");
    stream.Write(message);
    return stream.Read(message) ? message.SerializeAsString() : "";
  };
  constexpr int kListServices = 7;
  constexpr int kFileContainingSymbol = 4;
  EXPECT_THAT(ask(kListServices, ""), HasSubstr("bellman.v1.PlannerService"));
  EXPECT_THAT(ask(kFileContainingSymbol, "bellman.v1.PlannerService"), HasSubstr("SolveRequest"));
}

}  // namespace
}  // namespace bellman::test
