#pragma once

#include "server/solve/answer.h"
#include "server/solve/question.h"
#include "server/solve/solve.h"

namespace bellman {

// Puts an earlier answer into the request as its start, unless it answers another kind of question.
void StartFrom(const WarmStart& warm, const Model& model, const Criterion& criterion,
               const Question& question, Request& request);

}  // namespace bellman
