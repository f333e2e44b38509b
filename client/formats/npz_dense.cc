// The dense layouts of QuantEcon and pymdptoolbox. Only the entries that are not 0 are kept.
#include <algorithm>
#include <array>
#include <numeric>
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

  // Choices ascend, and the row lasts until the next call. An array that is stored in their order
  // is read no further than is needed.
  absl::StatusOr<const SparseRow*> Take(uint64_t choice) {
    const Shape& shape = array_.shape();
    const bool fortran = array_.fortran_order();
    if (!fortran && steps_[1] == 1) {
      BELLMAN_RETURN_IF_ERROR(ReadRow());
      return &row_;
    }
    for (; lines_read_ < shape[1] * shape[fortran ? 2 : 0]; ++lines_read_) {
      const uint64_t outer = lines_read_ / shape[1];
      const uint64_t middle = lines_read_ % shape[1] * steps_[1];
      BELLMAN_RETURN_IF_ERROR(fortran ? SpreadLine(middle, outer) : ReadRow());
      if (fortran) continue;
      if (row_.values.size() == shape[2]) row_.next_states.clear();  // They go without saying.
      Row(outer * steps_[0] + middle) = row_;
    }
    row_ = std::move(Row(choice));
    if (row_.next_states.empty()) {
      row_.next_states.resize(row_.values.size());
      std::iota(row_.next_states.begin(), row_.next_states.end(), 0);
    }
    return &row_;
  }

 private:
  SparseRow& Row(uint64_t choice) {
    if (choice >= rows_.size()) rows_.resize(choice + 1);
    return rows_[choice];
  }

  // In C order a line is a row.
  absl::Status ReadRow() {
    const size_t size = array_.shape()[2];
    row_.values.resize(size);
    row_.next_states.resize(size);
    BELLMAN_RETURN_IF_ERROR(array_.Read(std::span(row_.values)));
    size_t kept = 0;
    for (size_t next_state = 0; next_state < size; ++next_state) {
      const double value = row_.values[next_state];
      row_.next_states[kept] = next_state;
      row_.values[kept] = value;
      kept += value != 0;
    }
    row_.values.resize(kept);
    row_.next_states.resize(kept);
    return absl::OkStatus();
  }

  // In Fortran order it runs along the first index.
  absl::Status SpreadLine(uint64_t first_choice, uint32_t next_state) {
    line_.resize(array_.shape()[0]);
    BELLMAN_RETURN_IF_ERROR(array_.Read(std::span(line_)));
    for (uint64_t i = 0; i < line_.size(); ++i) {
      if (line_[i] == 0) continue;
      SparseRow& row = Row(first_choice + i * steps_[0]);
      row.next_states.push_back(next_state);
      row.values.push_back(line_[i]);
    }
    return absl::OkStatus();
  }

  NpyArray array_;
  std::array<uint64_t, 2> steps_;
  std::vector<double> line_;
  uint64_t lines_read_ = 0;
  std::vector<SparseRow> rows_;
  SparseRow row_;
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
      BELLMAN_ASSIGN_OR_RETURN(const SparseRow* row, probabilities.Take(choice));
      const size_t size = row->values.size();
      rows.add_outcome_counts(size);
      std::copy_n(row->next_states.data(), size, Extend(*rows.mutable_next_states(), size).data());
      std::copy_n(row->values.data(), size, Extend(*rows.mutable_probabilities(), size).data());
      if (!model.outcome_rewards) {
        rows.add_choice_rewards(model.choice_rewards[choice]);
        continue;
      }
      BELLMAN_ASSIGN_OR_RETURN(const SparseRow* rewards, model.outcome_rewards->Take(choice));
      for (const uint32_t next_state : row->next_states) {
        rows.add_outcome_rewards(ValueAt(*rewards, next_state));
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
