// Models for the service's tests.
#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <string>

#include "tests/integration/service/client.h"

namespace bellman::test {

// The text of a Model's transitions, from rows of STATE ACTION NEXT PROBABILITY REWARD with
// semicolons between them.
std::string Table(const std::string& rows);

// The text of the Model of examples/robot-4x3.grid.
std::string Robot(double slip = 0.2, double step_reward = -0.04);

// At discount 0.5: A is worth 4 by "stay", and 3 by "leave" for the terminal state T.
std::string StayOrLeave();

// A model of random rows, at discount 0.9, in which every state has two actions of eight outcomes.
struct RandomModel {
  uint32_t states;

  v1::UploadSessionRequest Start(const std::string& session) const;
  // The rows of up to 4,096 states from `first` on.
  v1::UploadSessionRequest Chunk(uint32_t first) const;
  // Stops early if the server has ended the call.
  void WriteChunks(Stream& stream) const;
  absl::Status Upload(const Client& client, const std::string& session) const;
};

// Starts sweeps that would take days, and returns once they have reported progress.
Stream StartEndlessSweeps(const Client& client, const std::string& session);

}  // namespace bellman::test
