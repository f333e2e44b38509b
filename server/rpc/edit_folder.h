#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "bellman/v1/model.pb.h"
#include "server/model/model.h"

namespace bellman::rpc {

// Turns a run of edits, all of which were accepted, into fewer that have the same effect.
//
// Neighbours are merged, the later overriding the earlier, only where order cannot matter
// otherwise: while each state is changed in one way alone. Any other edit is kept as it is.
class EditFolder {
 public:
  // `result` is the model after all the edits. It tells which names mean the same.
  explicit EditFolder(const Model& result) : result_(result) {}

  void Add(v1::ModelEdit edit);
  std::vector<v1::ModelEdit> Finish() &&;

 private:
  enum class Change : uint8_t { kWall, kReward, kOutcomes, kTerminalValue };
  using Changes = std::map<StateId, Change>;
  using Choice = std::pair<StateId, uint32_t>;

  struct Merged {
    v1::ModelEdit whole;  // the fields that are not for one state
    Changes changes;
    std::map<StateId, bool> walls;
    std::map<Choice, v1::ChoiceReward> rewards;
    std::map<Choice, std::vector<v1::Transition>> outcomes;
    std::vector<Choice> outcome_order;  // new actions are numbered as they first appear
    std::map<StateId, double> terminal_values;
  };

  // Nothing if the edit has to stay as it is.
  std::optional<Changes> ChangesOf(const v1::ModelEdit& edit) const;
  bool CanMerge(const v1::ModelEdit& edit, const Changes& changes) const;
  void Merge(v1::ModelEdit& edit, const Changes& changes);
  void Flush();

  StateId StateOf(const std::string& name) const { return result_.FindState(name).value(); }
  template <typename Named>
  Choice ChoiceOf(const Named& named) const {
    return {StateOf(named.state()), result_.FindAction(named.action()).value()};
  }

  const Model& result_;
  std::vector<v1::ModelEdit> folded_;
  std::optional<Merged> merged_;
  bool goal_moved_ = false;
  // Whether some terminal state may list choices, all unavailable, that a reward can bring back.
  bool may_revive_ = false;
};

}  // namespace bellman::rpc
