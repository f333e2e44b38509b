#include "server/model/parking.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace bellman {

void Parking::Add(StateId state, uint32_t position, Outcomes outcomes) {
  if (outcomes.size == 0) return;
  MoveTo(state);
  outcomes.reward = nullptr;
  writer_.Add({.action = position, .outcomes = outcomes});
}

void Parking::Add(StateId state, uint32_t position, const StoredChoice& choice) {
  MoveTo(state);
  writer_.AddStored(position, choice, 0);
}

void Parking::MoveTo(StateId state) {
  if (!rows_) writer_.Open(state - InBlock(state), &rows_.emplace(end_, nullptr));
  while (writer_.state() < state) writer_.EndState(false);
}

std::shared_ptr<const ParkedChoices> Parking::Close() {
  if (!rows_) return nullptr;
  writer_.EndState(false);
  ParkedChoices parked{writer_.Close(), std::move(*rows_).Finish()};
  rows_.reset();
  return parked.rows ? std::make_shared<const ParkedChoices>(std::move(parked)) : nullptr;
}

std::optional<StoredChoice> FindParked(const ModelBlock& block, StateId state, uint32_t position) {
  const ParkedChoices* const parked = block.parked.get();
  if (parked == nullptr || InBlock(state) >= parked->block.state_count()) return std::nullopt;
  const ListedChoices listed(parked->block, InBlock(state));
  const auto places = std::views::iota(0U, listed.size());
  const auto place =
      std::ranges::partition_point(places, [&](uint32_t i) { return listed.action(i) < position; });
  if (place == places.end() || listed.action(*place) != position) return std::nullopt;
  const std::optional<uint32_t> choice = listed.ChoiceAt(*place);
  if (!choice) return std::nullopt;
  return StoredChoice{&parked->block, parked->rows.get(), listed.first_choice() + *choice};
}

}  // namespace bellman
