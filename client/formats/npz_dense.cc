// The dense layouts of QuantEcon and pymdptoolbox. Only the entries that are not 0 are kept.
#include <algorithm>
#include <array>

#include "client/formats/limits.h"
#include "client/formats/npy_array.h"
#include "client/formats/npz_layouts.h"

namespace bellman::formats {
namespace {

using Shape = std::vector<uint64_t>;

struct SparseRow {
  std::vector<uint32_t> next_states;  // Ascending.
  std::vector<double> values;
};

// Everything is indexed by choice: state * actions + action.
struct DenseModel {
  uint64_t states = 0;
  uint64_t actions = 0;
  std::vector<SparseRow> probabilities = {};
  std::vector<double> choice_rewards = {};
  std::vector<SparseRow> outcome_rewards = {};
};

// Reads a three-dimensional array whose last index is the next state. Entry (i, j, t) belongs to
// choice i * steps[0] + j * steps[1].
absl::StatusOr<std::vector<SparseRow>> ReadRows(NpyArray& array, std::array<uint64_t, 2> steps) {
  const Shape& shape = array.shape();
  if (array.size() == 0) return array.Fault("is empty");
  if (shape[0] * shape[1] > kMaxExpandedChoices) {
    return array.Fault("has more rows than the limit of {}; use compressed rows",
                       kMaxExpandedChoices);
  }
  // The array is stored as lines along its last index or, in Fortran order, its first.
  const bool fortran = array.fortran_order();
  std::vector<SparseRow> rows;
  std::vector<double> line(shape[fortran ? 0 : 2]);
  for (uint64_t number = 0; number < array.size() / line.size(); ++number) {
    BELLMAN_RETURN_IF_ERROR(array.Read(std::span(line)));
    const uint64_t outer = number / shape[1];
    const uint64_t middle = number % shape[1];
    const size_t row_size = fortran ? 0 : line.size() - std::ranges::count(line, 0.0);
    for (uint64_t inner = 0; inner < line.size(); ++inner) {
      if (line[inner] == 0) continue;
      const uint64_t choice = (fortran ? inner : outer) * steps[0] + middle * steps[1];
      if (choice >= rows.size()) rows.resize(choice + 1);
      SparseRow& row = rows[choice];
      if (row.values.empty()) {
        row.next_states.reserve(row_size);
        row.values.reserve(row_size);
      }
      row.next_states.push_back(fortran ? outer : inner);
      row.values.push_back(line[inner]);
    }
  }
  rows.resize(shape[0] * shape[1]);
  return rows;
}

// Reads R[s, a] or R[s].
absl::Status ReadChoiceRewards(NpyArray& array, DenseModel& model) {
  BELLMAN_ASSIGN_OR_RETURN(const std::vector<double> rewards, array.ReadAllByRows());
  const size_t repeats = array.shape().size() == 1 ? model.actions : 1;
  for (const double reward : rewards) {
    model.choice_rewards.insert(model.choice_rewards.end(), repeats, reward);
  }
  return absl::OkStatus();
}

double ValueAt(const SparseRow& row, uint32_t next_state) {
  const auto found = std::ranges::lower_bound(row.next_states, next_state);
  if (found == row.next_states.end() || *found != next_state) return 0;
  return row.values[found - row.next_states.begin()];
}

absl::StatusOr<uint32_t> Send(DenseModel model, const v1::Criterion& criterion, Upload& upload) {
  BELLMAN_RETURN_IF_ERROR(upload.Start(model.states, model.probabilities.size(), 0, criterion));
  v1::ChoiceChunk rows;
  for (uint64_t s = 0, choice = 0; s < model.states; ++s) {
    rows.add_choice_counts(model.actions);
    for (uint64_t a = 0; a < model.actions; ++a, ++choice) {
      const SparseRow row = std::move(model.probabilities[choice]);
      rows.add_outcome_counts(row.values.size());
      rows.mutable_next_states()->Add(row.next_states.begin(), row.next_states.end());
      rows.mutable_probabilities()->Add(row.values.begin(), row.values.end());
      if (model.outcome_rewards.empty()) {
        rows.add_choice_rewards(model.choice_rewards[choice]);
        continue;
      }
      for (const uint32_t next_state : row.next_states) {
        rows.add_outcome_rewards(ValueAt(model.outcome_rewards[choice], next_state));
      }
    }
    BELLMAN_RETURN_IF_ERROR(upload.SendRowsIfFull(rows));
  }
  BELLMAN_RETURN_IF_ERROR(upload.SendRows(rows));
  return model.states;
}

}  // namespace

absl::StatusOr<uint32_t> SendQuantEconArrays(const v1::Criterion& criterion, Upload& upload) {
  BELLMAN_ASSIGN_OR_RETURN(NpyArray q, NpyArray::Open(upload.path(), "Q"));
  BELLMAN_ASSIGN_OR_RETURN(NpyArray r, NpyArray::Open(upload.path(), "R"));
  if (q.shape().size() != 3 || q.shape()[0] != q.shape()[2]) {
    return q.Fault(
        "has the shape {}, not QuantEcon's (states, actions, states); call an array of "
        "(actions, states, states) \"P\", and send state-action pairs from the Python client",
        q.ShapeText());
  }
  DenseModel model{.states = q.shape()[0], .actions = q.shape()[1]};
  if (r.shape() != Shape{model.states, model.actions}) {
    return r.Fault("has the shape {}, but \"Q\" has {} states and {} actions", r.ShapeText(),
                   model.states, model.actions);
  }
  BELLMAN_ASSIGN_OR_RETURN(model.probabilities, ReadRows(q, {model.actions, 1}));
  BELLMAN_RETURN_IF_ERROR(ReadChoiceRewards(r, model));
  return Send(std::move(model), criterion, upload);
}

absl::StatusOr<uint32_t> SendToolboxArrays(const v1::Criterion& criterion, Upload& upload) {
  BELLMAN_ASSIGN_OR_RETURN(NpyArray p, NpyArray::Open(upload.path(), "P"));
  BELLMAN_ASSIGN_OR_RETURN(NpyArray r, NpyArray::Open(upload.path(), "R"));
  if (p.shape().size() != 3 || p.shape()[1] != p.shape()[2]) {
    return p.Fault(
        "has the shape {}, not pymdptoolbox's (actions, states, states); call an array of "
        "(states, actions, states) \"Q\"",
        p.ShapeText());
  }
  DenseModel model{.states = p.shape()[1], .actions = p.shape()[0]};
  const bool by_outcome = r.shape() == p.shape();
  if (!by_outcome && r.shape() != Shape{model.states, model.actions} &&
      r.shape() != Shape{model.states}) {
    return r.Fault("has the shape {0}, but must be ({1}, {2}), ({1}) or {3} to go with \"P\"",
                   r.ShapeText(), model.states, model.actions, p.ShapeText());
  }
  BELLMAN_ASSIGN_OR_RETURN(model.probabilities, ReadRows(p, {1, model.actions}));
  if (by_outcome) {
    BELLMAN_ASSIGN_OR_RETURN(model.outcome_rewards, ReadRows(r, {1, model.actions}));
  } else {
    BELLMAN_RETURN_IF_ERROR(ReadChoiceRewards(r, model));
  }
  return Send(std::move(model), criterion, upload);
}

}  // namespace bellman::formats
