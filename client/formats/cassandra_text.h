#pragma once

#include <absl/status/status.h>

#include <cstdint>

#include "bellman/v1/model.pb.h"
#include "client/formats/cassandra_rules.h"
#include "client/formats/name_table.h"
#include "client/formats/text_reader.h"

namespace bellman::formats {

// The states, the actions or the observations.
struct CassandraItems {
  const char* noun;
  uint32_t count = 0;
  NameTable names = {};  // Empty if the file gives only a count.
};

struct CassandraModel {
  v1::Criterion criterion;
  CassandraItems states{"state"};
  CassandraItems actions{"action"};
  CassandraItems observations{"observation"};  // None in an MDP.
  SparseCells start;
  RowRules transitions;  // May point to `start`.
  RowRules sightings;
  RewardRules rewards;
};

absl::Status ParseCassandra(TextReader& text, CassandraModel& model);

}  // namespace bellman::formats
