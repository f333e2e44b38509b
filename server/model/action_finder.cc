#include "server/model/action_finder.h"

#include <algorithm>
#include <string>

#include "server/model/quote.h"

namespace bellman {
namespace {

std::string DescribeActions(const ModelParts& parts, StateId state) {
  constexpr size_t kBudget = 60;
  const ListedChoices listed = parts.listed(state);
  if (listed.size() == 0) return "it has none";
  std::string text = "it has " + Quote(parts.names.actions[listed.action(0)]);
  uint32_t shown = 1;
  for (; shown < listed.size() && EncodedSize(text) < kBudget; ++shown) {
    text += ", " + Quote(parts.names.actions[listed.action(shown)]);
  }
  return shown == listed.size() ? text : fmt::format("{} and {} more", text, listed.size() - shown);
}

}  // namespace

ActionFinder::Match ActionFinder::Find(StateId state, uint32_t action) {
  constexpr uint32_t kShortList = 64;
  const ListedChoices listed = parts_.listed(state);
  if (listed.size() <= kShortList || indexes_.try_emplace(state).second) {
    const std::optional<uint32_t> position = listed.Find(action);
    return {position, position && listed.Find(action, *position + 1)};
  }
  auto& index = indexes_[state];
  if (index.empty()) {
    for (uint32_t position = 0; position < listed.size(); ++position) {
      const auto [place, is_new] = index.try_emplace(listed.action(position), Match{position});
      if (!is_new) place->second.ambiguous = true;
    }
  }
  const auto found = index.find(action);
  return found == index.end() ? Match{} : found->second;
}

std::optional<uint32_t> ActionFinder::Require(const Place& place, Faults& faults) {
  const auto [position, ambiguous] = Find(*place.state, *place.action);
  if (!position) {
    faults.Add(place, "the state has no such action; {}", DescribeActions(parts_, *place.state));
  } else if (ambiguous) {
    faults.Add(place, "several of the state's choices have this action");
    return std::nullopt;
  }
  return position;
}

std::optional<StateId> RequireState(const Model& model, std::string_view name, uint32_t line,
                                    Faults& faults) {
  const absl::StatusOr<StateId> state = model.FindState(name);
  if (state.ok()) return *state;
  faults.Add({line}, "{}", std::string(state.status().message()));
  return std::nullopt;
}

std::optional<uint32_t> RequireAction(const Model& model, std::string_view name, const Place& place,
                                      Faults& faults) {
  if (const std::optional<uint32_t> action = model.FindAction(name)) return action;
  // pandas writes 3 as 3.0 in a column with gaps, which a result has for its terminal states.
  if (name.ends_with(".0")) {
    if (const auto action = model.FindAction(name.substr(0, name.size() - 2))) return action;
  }
  const ListedChoices listed = model.parts().listed(*place.state);
  if (name.empty() && listed.size() == 1) return listed.action(0);
  faults.Add(place, "there is no action {}; {}", Quote(name),
             DescribeActions(model.parts(), *place.state));
  return std::nullopt;
}

}  // namespace bellman
