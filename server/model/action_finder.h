#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <optional>

#include "server/model/faults.h"
#include "server/model/parts.h"

namespace bellman {

// Finds many actions in the states' lists, in time linear in their number and the lists' lengths.
class ActionFinder {
 public:
  struct Match {
    std::optional<uint32_t> position = {};  // the first
    bool ambiguous = false;                 // the state lists the action more than once
  };

  explicit ActionFinder(const ModelParts& parts) : parts_(parts) {}

  Match Find(StateId state, uint32_t action);

  // The position of the place's action in its state; a fault unless there is exactly one.
  std::optional<uint32_t> Require(const Place& place, Faults& faults);

 private:
  const ModelParts& parts_;
  // A long list is indexed the second time that it is searched.
  absl::flat_hash_map<StateId, absl::flat_hash_map<uint32_t, Match>> indexes_;
};

// The state with this name; a fault at `line` if there is none.
std::optional<StateId> RequireState(const Model& model, std::string_view name, uint32_t line,
                                    Faults& faults);

// The number of the action with this name; a fault at `place`, which has a state, if there is none.
// An empty name will do for a state's only action.
std::optional<uint32_t> RequireAction(const Model& model, std::string_view name, const Place& place,
                                      Faults& faults);

}  // namespace bellman
