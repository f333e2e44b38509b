// From the structs of the layers below to messages, with names in place of numbers.
#pragma once

#include <cstddef>

#include "bellman/v1/results.pb.h"
#include "server/analyze/analyze.h"
#include "server/session/snapshot.h"
#include "server/simulate/simulate.h"

namespace bellman::rpc {

// Streams are cut into pieces of about this size; clients take 4 MiB by default.
inline constexpr size_t kPieceBytes = 1 << 20;

// Leaves out the final values.
void Encode(const Criterion& criterion, v1::Criterion& message);
void Encode(const Grid& grid, v1::Grid& message);
void Encode(const Progress& progress, v1::Progress& message);
void Encode(const Solved& solved, v1::Result& message);
// `solved` may be null. Its history and changed states are left out.
void Encode(const SessionInfo& info, const Solved* solved, v1::Session& message);

// Where long names would make a message too large, these shorten its lists. `sign` is the
// criterion's, which tells the best actions from the worst.
void Encode(const Model& model, const StateDetail& detail, double sign, v1::StateDetail& message);
void Encode(const Model& model, const Analysis& analysis, double sign, v1::Analysis& message);
void Encode(const Model& model, const Simulation& simulation, v1::Simulation& message);
void Encode(const Model& model, const Trajectory& trajectory, v1::Trajectory& message);

}  // namespace bellman::rpc
