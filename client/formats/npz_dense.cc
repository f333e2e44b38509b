// The dense layouts of QuantEcon and pymdptoolbox. Only the entries that are not 0 are kept.
#include <algorithm>
#include <array>
#include <optional>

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

// A three-dimensional array whose last index is the next state, as a row for each choice. Entry
// (i, j, t) belongs to choice i * steps[0] + j * steps[1].
class DenseRows {
 public:
  DenseRows(NpyArray array, std::array<uint64_t, 2> steps)
      : array_(std::move(array)), steps_(steps) {}

  // Choices ascend. An array that is stored in their order is read no further than is needed.
  absl::StatusOr<SparseRow> Take(uint64_t choice) {
    const Shape& shape = array_.shape();
    const bool fortran = array_.fortran_order();
    line_.resize(shape[fortran ? 0 : 2]);
    const uint64_t wanted = !fortran && steps_[1] == 1 ? choice + 1 : array_.size() / line_.size();
    for (; lines_read_ < wanted; ++lines_read_) {
      BELLMAN_RETURN_IF_ERROR(array_.Read(std::span(line_)));
      const uint64_t outer = lines_read_ / shape[1];
      const uint64_t middle = lines_read_ % shape[1] * steps_[1];
      fortran ? SpreadLine(middle, outer) : KeepLine(Row(outer * steps_[0] + middle));
    }
    return std::move(Row(choice));
  }

 private:
  SparseRow& Row(uint64_t choice) {
    if (choice >= rows_.size()) rows_.resize(choice + 1);
    return rows_[choice];
  }

  // In C order a line is a row.
  void KeepLine(SparseRow& row) const {
    const size_t size = line_.size() - std::ranges::count(line_, 0.0);
    row.next_states.resize(size);
    row.values.resize(size);
    for (size_t next_state = 0, kept = 0; kept < size; ++next_state) {
      row.next_states[kept] = next_state;
      row.values[kept] = line_[next_state];
      kept += line_[next_state] != 0;
    }
  }

  // In Fortran order it runs along the first index.
  void SpreadLine(uint64_t first_choice, uint32_t next_state) {
    for (uint64_t i = 0; i < line_.size(); ++i) {
      if (line_[i] == 0) continue;
      SparseRow& row = Row(first_choice + i * steps_[0]);
      row.next_states.push_back(next_state);
      row.values.push_back(line_[i]);
    }
  }

  NpyArray array_;
  std::array<uint64_t, 2> steps_;
  std::vector<double> line_;
  uint64_t lines_read_ = 0;
  std::vector<SparseRow> rows_;
};

// Everything is indexed by choice: state * actions + action.
struct DenseModel {
  uint64_t states = 0;
  uint64_t actions = 0;
  std::vector<double> choice_rewards = {};
  std::optional<DenseRows> outcome_rewards = {};
};

absl::Status CheckSize(const NpyArray& probabilities) {
  if (probabilities.size() == 0) return probabilities.Fault("is empty");
  const Shape& shape = probabilities.shape();
  if (shape[0] * shape[1] <= kMaxExpandedChoices) return absl::OkStatus();
  return probabilities.Fault("has more rows than the limit of {}; use compressed rows",
                             kMaxExpandedChoices);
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

absl::StatusOr<uint32_t> Send(DenseRows probabilities, DenseModel model,
                              const v1::Criterion& criterion, Upload& upload) {
  BELLMAN_RETURN_IF_ERROR(upload.Start(model.states, model.states * model.actions, 0, criterion));
  v1::ChoiceChunk rows;
  for (uint64_t s = 0, choice = 0; s < model.states; ++s) {
    rows.add_choice_counts(model.actions);
    for (uint64_t a = 0; a < model.actions; ++a, ++choice) {
      BELLMAN_ASSIGN_OR_RETURN(const SparseRow row, probabilities.Take(choice));
      rows.add_outcome_counts(row.values.size());
      rows.mutable_next_states()->Add(row.next_states.begin(), row.next_states.end());
      rows.mutable_probabilities()->Add(row.values.begin(), row.values.end());
      if (!model.outcome_rewards) {
        rows.add_choice_rewards(model.choice_rewards[choice]);
        continue;
      }
      BELLMAN_ASSIGN_OR_RETURN(const SparseRow rewards, model.outcome_rewards->Take(choice));
      for (const uint32_t next_state : row.next_states) {
        rows.add_outcome_rewards(ValueAt(rewards, next_state));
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
  BELLMAN_RETURN_IF_ERROR(CheckSize(q));
  BELLMAN_RETURN_IF_ERROR(ReadChoiceRewards(r, model));
  DenseRows probabilities(std::move(q), {model.actions, 1});
  return Send(std::move(probabilities), std::move(model), criterion, upload);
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
  BELLMAN_RETURN_IF_ERROR(CheckSize(p));
  if (by_outcome) {
    model.outcome_rewards = DenseRows(std::move(r), {1, model.actions});
  } else {
    BELLMAN_RETURN_IF_ERROR(ReadChoiceRewards(r, model));
  }
  DenseRows probabilities(std::move(p), {1, model.actions});
  return Send(std::move(probabilities), std::move(model), criterion, upload);
}

}  // namespace bellman::formats
