// Cassandra's .mdp and .pomdp: expands the entries into the underlying MDP, a state at a time.
#include <cmath>

#include "client/formats/cassandra_text.h"
#include "client/formats/limits.h"
#include "client/formats/model_checker.h"
#include "client/formats/readers.h"
#include "server/base/status.h"

namespace bellman::formats {
namespace {

// As the server allows for a row of transitions.
constexpr double kSumTolerance = 0.002;

std::string NameOf(const CassandraItems& items, uint32_t number) {
  return items.names.size() > 0 ? std::string(items.names[number]) : std::to_string(number);
}

class Expander {
 public:
  Expander(const CassandraModel& model, Upload& upload) : model_(model), upload_(upload) {}

  absl::Status Send() {
    const uint32_t states = model_.states.count;
    const uint32_t actions = model_.actions.count;
    BELLMAN_RETURN_IF_ERROR(upload_.Start(states, uint64_t{states} * actions, 0, model_.criterion));
    for (uint32_t state = 0; state < states; ++state) {
      for (uint32_t action = 0; action < actions; ++action) {
        BELLMAN_RETURN_IF_ERROR(Spend(model_.transitions.Work(action, state, states)));
      }
    }
    for (uint32_t state = 0; state < states; ++state) {
      rows_.add_choice_counts(actions);
      for (uint32_t action = 0; action < actions; ++action) {
        BELLMAN_RETURN_IF_ERROR(AddChoice(state, action));
      }
      BELLMAN_RETURN_IF_ERROR(upload_.SendRowsIfFull(rows_));
    }
    return upload_.SendRows(rows_);
  }

 private:
  absl::Status Spend(uint64_t work) {
    work_ += work;
    if (work_ <= kMaxExpandedOutcomes) return absl::OkStatus();
    return FaultIn(upload_.path(), "the entries stand for more than the limit of {} outcomes",
                   kMaxExpandedOutcomes);
  }

  absl::Status AddChoice(uint32_t state, uint32_t action) {
    rows_.add_choice_lines(model_.transitions.Expand(action, state, model_.states.count, row_));
    rows_.add_outcome_counts(row_.size());
    for (const auto& [next_state, probability] : row_) {
      BELLMAN_ASSIGN_OR_RETURN(const double reward, Reward(action, state, next_state));
      rows_.add_next_states(next_state);
      rows_.add_probabilities(probability);
      rows_.add_outcome_rewards(reward);
    }
    return absl::OkStatus();
  }

  // Averaged over what may be observed. The server never sees those rows, so they are checked here.
  absl::StatusOr<double> Reward(uint32_t action, uint32_t state, uint32_t next_state) {
    if (!model_.rewards.depends_on_observation()) {
      return model_.rewards.At({action, state, next_state, 0});
    }
    const uint32_t columns = model_.observations.count;
    BELLMAN_RETURN_IF_ERROR(Spend(model_.sightings.Work(action, next_state, columns)));
    const uint32_t line = model_.sightings.Expand(action, next_state, columns, sightings_);
    double mass = 0;
    double reward = 0;
    bool negative = false;
    for (const auto& [observation, chance] : sightings_) {
      negative = negative || chance < 0;
      mass += chance;
      reward += chance * model_.rewards.At({action, state, next_state, observation});
    }
    const bool rescales =
        upload_.options().normalize ? mass > 0 : std::abs(mass - 1) <= kSumTolerance;
    if (rescales && !negative) return reward / mass;
    return FaultAt(
        upload_.path(), line,
        "action {}, arriving in state {}: the observations' chances sum to {}; they must "
        "sum to 1, with none negative",
        Quote(NameOf(model_.actions, action)), Quote(NameOf(model_.states, next_state)), mass);
  }

  const CassandraModel& model_;
  Upload& upload_;
  v1::ChoiceChunk rows_;
  SparseCells row_;
  SparseCells sightings_;
  uint64_t work_ = 0;
};

}  // namespace

absl::Status ReadCassandraModel(Upload& upload) {
  BELLMAN_ASSIGN_OR_RETURN(TextReader text, TextReader::Open(upload.path()));
  CassandraModel model;
  BELLMAN_RETURN_IF_ERROR(ParseCassandra(text, model));
  if (model.observations.count > 0) upload.Note(kPomdpNote);
  BELLMAN_RETURN_IF_ERROR(Expander(model, upload).Send());
  const NameTable& states = model.states.names;
  const NameTable& actions = model.actions.names;
  BELLMAN_RETURN_IF_ERROR(
      upload.SendStateNames(states.size(), [&](uint32_t i) { return states[i]; }));
  BELLMAN_RETURN_IF_ERROR(
      upload.SendActionNames(actions.size(), [&](uint32_t i) { return actions[i]; }));
  std::vector<uint32_t> starts;
  std::vector<double> chances;
  for (const auto& [state, chance] : model.start) {
    starts.push_back(state);
    chances.push_back(chance);
  }
  return upload.SendStart(starts, chances);
}

}  // namespace bellman::formats
