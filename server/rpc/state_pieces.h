#pragma once

#include <absl/status/status.h>

#include <cstdint>

#include "bellman/v1/results.pb.h"
#include "server/analyze/state_figures.h"

namespace bellman::rpc {

absl::Status CheckStage(uint32_t stage, const Criterion& criterion);
absl::Status CheckOutput(const v1::Output& output, const Criterion& criterion);

// Cuts the figures that an Output asks for into messages. It refers to its arguments.
class StatePieces {
 public:
  // `output` has passed CheckOutput.
  StatePieces(const Model& model, const Solution& solution, const v1::Output& output,
              StateId first = 0);

  // Replaces `piece` with the next one. False if there is none.
  bool Next(v1::StateValues& piece);

 private:
  // Each returns the bytes added.
  size_t AddState(v1::StateValues& piece);
  size_t AddAlternatives(v1::StateValues& piece);

  const Model& model_;
  const Solution& solution_;
  const v1::Output& output_;
  bool names_;
  StateId state_;
  uint32_t left_;
  Alternatives alternatives_;
};

}  // namespace bellman::rpc
