// The immutable things that a session points at. Each accounts for its own memory while it lives.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "server/model/model.h"
#include "server/model/summary.h"
#include "server/session/budget.h"
#include "server/session/ledger.h"
#include "server/solve/solution.h"

namespace bellman {

// Where a model is stored: as an upload, and a trail of records of edits.
struct Trail {
  struct Size {
    int64_t edits = 0;
    int64_t bytes = 0;
  };

  int64_t last_record = 0;  // 0 if the model is not stored
  Size first = {};          // of the first record of edits, into which others were folded
  Size all = {};
  // Keeps the records in the store, so that a solution can be saved after later edits.
  std::shared_ptr<const void> pin = {};
};

// A model at one point of its history.
struct Revision {
  Revision(uint64_t revision_number, Model revised, Trail stored, Ledger& ledger)
      : number(revision_number),
        model(std::move(revised)),
        trail(std::move(stored)),
        memory(ledger, model) {}

  uint64_t number;
  Model model;
  Trail trail;
  Ledger::Entry memory;
};

// An answer, with the model that it is for.
struct Solved {
  explicit Solved(Budget& budget) : memory(budget) {}

  std::shared_ptr<const Revision> revision;
  Solution solution;
  std::vector<StateId> changed_states;  // after a warm start
  std::optional<double> start_value;
  uint32_t infinite_state_count = 0;
  Reservation memory;
};

// The values that Sweep advances.
struct WorkingValues {
  WorkingValues(std::vector<double> swept, Budget& budget)
      : values(std::move(swept)), memory(budget, values.size() * sizeof(double)) {}

  std::vector<double> values;
  Reservation memory;
};

struct Snapshot {
  std::shared_ptr<const Revision> revision;
  std::shared_ptr<const Solved> solved;  // null if none is published; may be of an earlier revision
};

// What is known of a session without loading it.
struct SessionInfo {
  std::string name;
  uint64_t revision = 0;
  Criterion criterion;  // without its final values
  ModelSummary model;
};

// A session as a change left it.
struct SessionView {
  SessionInfo info;
  std::shared_ptr<const Solved> solved;
};

SessionInfo Describe(std::string_view name, uint64_t revision, const Model& model);

uint64_t MemoryBytes(const Solved& solved);

}  // namespace bellman
