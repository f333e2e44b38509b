// What passes between the layers that reduce a criterion to a problem that methods can solve.
#pragma once

#include <memory>
#include <vector>

#include "server/solve/certificate.h"
#include "server/solve/method.h"

namespace bellman {

struct SolverHints {
  std::shared_ptr<const SweepPlan> plan;
  double shift;  // what the proof added to the method's values
};

struct Request {
  Method::Kind method = Method::Kind::kAutomatic;
  double tolerance = 0;
  // Where to start; each may be empty. Values are finite, and choices may be kNoChoice.
  Values values = {};
  ChoiceVector choice = {};
  // Whether the start is an earlier answer, whose choices are to survive ties.
  bool warm = false;
  bool was_finite = false;  // at every state
  std::shared_ptr<const SolverHints> hints = {};
  // How many times plateaus have been merged on the way to this problem.
  int relaxations = 0;
};

struct Answer {
  Values values;  // may be infinite
  ChoiceVector choice;
  Bounds bounds = {};
  std::shared_ptr<const SolverHints> hints = {};
  // If not empty there is no answer: these states' long-run gain cannot be told from 0.
  std::vector<StateId> undecided = {};
  // As in a Solution.
  Values gains = {};
  double gain_error = 0;
};

}  // namespace bellman
