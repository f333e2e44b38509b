#pragma once

#include <optional>

#include "server/solve/answer.h"
#include "server/solve/run.h"

namespace bellman {

// Alternates proposing and proving, in extended precision if need be, until the bound meets the
// tolerance or nothing more can be gained. At discount 1, every state must be able to end and every
// policy that does not end must lose without limit; if not, the bound is infinite.
Answer SolveAndProve(const Problem& problem, const Request& request, Run& run);

// The quick way after a small edit: sweeps outward from it, and a proof. Empty if the request has
// no hints, or that does not meet the tolerance. Assumes nothing of the problem.
std::optional<Answer> ResumeAndProve(const Problem& problem, const Request& request, Run& run);

}  // namespace bellman
