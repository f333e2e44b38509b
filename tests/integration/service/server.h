// A bellmand to test, and ways to look at it.
#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <string>
#include <vector>

#include "tests/integration/service/client.h"
#include "tests/support/daemon.h"

namespace bellman::test {

// A bellmand with a client, and with metrics on a free port.
class Server : public Daemon {
 public:
  explicit Server(std::vector<std::string> flags = {"--in-memory"},
                  const Environment& environment = {});

  const Client* operator->() const { return &client_; }
  const Client& client() const { return client_; }

  std::string log() { return process().err(); }
  // The address in the log's line "PREFIX ADDRESS".
  std::string LoggedAddress(const std::string& prefix);
  // The whole HTTP response.
  std::string Metrics();
  // Such as `bellman_solves`, with any labels. Throws if there is no such series.
  double Metric(const std::string& series);
  double reserved_bytes() { return Metric("bellman_memory_reserved_bytes"); }

 private:
  Client client_;
};

// Runs a bellmand that is expected not to start. One that does is ended, with a status of 0.
Finished RunRefused(const std::vector<std::string>& flags, const Environment& environment = {});

// Whether `condition` comes to hold within a minute.
bool Eventually(const std::function<bool()>& condition);

// Matches a status of this code whose message holds `text`.
testing::Matcher<absl::Status> Fails(absl::StatusCode code, const std::string& text = "");

}  // namespace bellman::test
