#pragma once

#include <gtest/gtest.h>

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/daemon.h"
#include "tests/support/files.h"
#include "tests/support/process.h"

namespace bellman::test {

// Runs commands as a user types them, in a new folder that has the checkout's examples/.
class Shell : public ::testing::Test {
 protected:
  Shell();

  // Starts a server, in place of any before, for later commands to find in BELLMAN_SERVER.
  void Serve(const std::vector<std::string>& flags = {"--in-memory"});

  std::vector<std::string> Command(const std::string& line) const;
  Finished Run(const std::string& line) const;
  // Standard output of a command that must succeed, with nothing on standard error.
  std::string Out(const std::string& line) const;
  // Standard error of a command that must end with `status`, with nothing on standard output.
  std::string Refusal(const std::string& line, int status) const;
  // What a command prints with --json.
  nlohmann::json Json(const std::string& line, int status = 0) const;
  // All that a command sends to a terminal of 80 columns and 24 rows.
  std::string OnTerminal(const std::string& line) const;

  void Write(const std::string& name, const std::string& text) const { folder_.Write(name, text); }
  std::string Read(const std::string& name) const { return ReadFile(folder_.Path(name)); }

  TempDir folder_;
  std::optional<Daemon> server_;
  Environment environment_;
};

// A number of the JSON output, which may be "Infinity" or "-Infinity".
double Number(const nlohmann::json& number);
// One number of each object in a list.
std::vector<double> Numbers(const nlohmann::json& objects, const std::string& key);
// The first letter of each state's action, or "." for none.
std::string Initials(const nlohmann::json& states);

}  // namespace bellman::test
