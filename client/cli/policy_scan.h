// Finds where the best policy changes as one setting of a model varies.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <string>
#include <vector>

#include "client/cli/model.h"
#include "client/cli/progress.h"
#include "client/render/value_map.h"

namespace bellman::cli {

struct ScanPlan {
  std::string setting;  // "discount", "step-reward" or "slip"
  double from = 0;
  double to = 0;
  uint64_t steps = 1;
  // A step in which the policy changes is halved until it is no wider than this.
  double precision = 0;
  // Keep a grid's map at the start, and after each of the first few changes.
  bool keep_maps = false;
};

// One state's change of action, somewhere between two values of the setting.
struct ActionChange {
  double from;
  double to;
  std::string state;
  std::string before;
  std::string after;
};

struct ScanPoint {
  double value;
  v1::Result result;  // without its history
};

struct PolicyScan {
  Answer first;
  std::vector<ScanPoint> points;  // the even steps
  std::vector<ActionChange> changes;
  std::vector<render::ValueMap> maps;
  uint64_t solves = 0;
  uint64_t unconverged = 0;
  double error_bound = 0;  // the largest of any solve
  double seconds = 0;
};

// Edits and solves a private copy of the model, each solve starting from the last.
absl::StatusOr<PolicyScan> ScanPolicy(Model& model, const ScanPlan& plan);

}  // namespace bellman::cli
