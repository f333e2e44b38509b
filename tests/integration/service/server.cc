#include "tests/integration/service/server.h"

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <stdexcept>
#include <thread>

namespace bellman::test {
namespace {

std::vector<std::string> WithMetrics(std::vector<std::string> flags) {
  flags.insert(flags.end(), {"--metrics-listen", "127.0.0.1:0"});
  return flags;
}

}  // namespace

Server::Server(std::vector<std::string> flags, const Environment& environment)
    : Daemon(WithMetrics(std::move(flags)), environment), client_(address()) {}

std::string Server::LoggedAddress(const std::string& prefix) {
  const std::string text = log();
  const size_t found = text.find(prefix);
  if (found == std::string::npos) throw std::runtime_error("the log has no " + prefix);
  const size_t start = found + prefix.size() + 1;
  return text.substr(start, text.find_first_of("\"\n", start) - start);
}

std::string Server::Metrics() {
  const std::string address = LoggedAddress("metrics on");
  const sockaddr_in place = {.sin_family = AF_INET,
                             .sin_port = htons(std::stoi(address.substr(address.find(':') + 1))),
                             .sin_addr = {htonl(INADDR_LOOPBACK)},
                             .sin_zero = {}};
  const std::string request = "GET /metrics HTTP/1.0\r\n\r\n";
  std::string response;
  const int connection = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (connect(connection, reinterpret_cast<const sockaddr*>(&place), sizeof(place)) == 0 &&
      write(connection, request.data(), request.size()) > 0) {
    std::array<char, 4096> buffer = {};
    for (ssize_t size = 0; (size = read(connection, buffer.data(), buffer.size())) > 0;) {
      response.append(buffer.data(), size);
    }
  }
  close(connection);
  return response;
}

double Server::Metric(const std::string& series) {
  const std::string text = Metrics();
  const size_t found = text.find("\n" + series + " ");
  if (found == std::string::npos) throw std::runtime_error("no " + series + " in " + text);
  return std::stod(text.substr(found + series.size() + 2));
}

Finished RunRefused(const std::vector<std::string>& flags, const Environment& environment) {
  Process process(DaemonCommand(flags), environment);
  Eventually([&] { return !process.Running() || !process.out().empty(); });
  process.Signal(SIGTERM);
  const int status = process.Wait();
  return {status, process.out(), process.err()};
}

bool Eventually(const std::function<bool()>& condition) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > end) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return true;
}

testing::Matcher<absl::Status> Fails(absl::StatusCode code, const std::string& text) {
  const auto message = [](const absl::Status& status) { return std::string(status.message()); };
  return testing::AllOf(testing::Property("code", &absl::Status::code, code),
                        testing::ResultOf(message, testing::HasSubstr(text)));
}

}  // namespace bellman::test
