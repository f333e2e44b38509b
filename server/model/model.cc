#include "server/model/model.h"

#include <algorithm>
#include <utility>

#include "server/base/status.h"
#include "server/model/faults.h"
#include "server/model/grid_world.h"
#include "server/model/parts.h"
#include "server/model/quote.h"

namespace bellman {
namespace {

ModelParts PartsOf(const Mdp& mdp) {
  ModelParts parts;
  parts.shared_rows = mdp.shared_rows();
  parts.terminal_values = mdp.terminal_values();
  for (const Block& numbers : mdp.blocks()) {
    ModelBlock block{.numbers = numbers, .transition_count = numbers.moves->rows.entry_count()};
    for (const uint32_t row : numbers.moves->shared_row) {
      block.transition_count += (*parts.shared_rows)[row].size;
    }
    for (uint32_t state = 0; state < block.state_count(); ++state) {
      if (ListedChoices(block, state).size() == 0) ++block.terminal_count;
    }
    parts.blocks.push_back(std::move(block));
  }
  return parts;
}

std::span<const StateId> GivenLabel(const ModelParts& parts, std::string_view label) {
  if (!parts.labels) return {};
  const auto found = parts.labels->find(label);
  if (found == parts.labels->end()) return {};
  return found->second;
}

template <typename T>
uint64_t BytesOf(const std::vector<T>& values) {
  return sizeof(T) * values.capacity();
}

uint64_t BytesOf(const Labels& labels) {
  uint64_t bytes = 0;
  for (const auto& label : labels)
    bytes += sizeof(label) + label.first.size() + BytesOf(label.second);
  return bytes;
}

uint64_t BytesOf(const auto& part) { return part.MemoryBytes(); }

}  // namespace

std::vector<std::string_view> LabelNames(const ModelParts& parts) {
  std::vector<std::string_view> names;
  if (parts.grid) names = parts.grid->Labels();
  if (parts.labels) {
    for (const auto& [name, states] : *parts.labels) names.push_back(name);
  }
  const auto place = std::ranges::lower_bound(names, kTerminalLabel);
  if (place == names.end() || *place != kTerminalLabel) names.insert(place, kTerminalLabel);
  return names;
}

absl::Status CheckLabel(const ModelParts& parts, std::string_view label) {
  constexpr size_t kShown = 30;
  const std::vector<std::string_view> names = LabelNames(parts);
  if (std::ranges::binary_search(names, label)) return absl::OkStatus();
  std::string list = Quote(names.front());
  for (size_t i = 1; i < std::min(names.size(), kShown); ++i) list += ", " + Quote(names[i]);
  if (names.size() > kShown) list += fmt::format(" and {} more", names.size() - kShown);
  return Invalid("the model has no label {}; it has {}", Quote(label), list);
}

Model::Model(Mdp mdp) : Model(PartsOf(mdp)) {}

Model::Model(ModelParts parts) {
  std::vector<Block> numbers;
  numbers.reserve(parts.blocks.size());
  parts.unavailable_count = 0;
  for (const ModelBlock& block : parts.blocks) {
    numbers.push_back(block.numbers);
    parts.unavailable_count += block.listed_count() - block.available_count();
  }
  parts.mdp = Mdp(std::move(numbers), parts.shared_rows, parts.terminal_values);
  parts_ = std::make_shared<const ModelParts>(std::move(parts));
  mdp_ = &parts_->mdp;
}

const Criterion& Model::default_criterion() const { return parts_->criterion; }

std::span<const StateId> Model::dead_ends() const { return parts_->dead_ends; }

bool Model::IsDeadEnd(StateId state) const {
  return std::ranges::binary_search(parts_->dead_ends, state);
}

std::span<const StartShare> Model::start() const {
  if (!parts_->start) return {};
  return *parts_->start;
}

absl::StatusOr<std::vector<StateId>> Model::LabelledStates(std::string_view label) const {
  BELLMAN_RETURN_IF_ERROR(CheckLabel(*parts_, label));
  if (!parts_->grid && label != kTerminalLabel) {
    const std::span<const StateId> given = GivenLabel(*parts_, label);
    return std::vector<StateId>(given.begin(), given.end());
  }
  std::vector<StateId> states;
  for (StateId state = 0; state < mdp_->state_count(); ++state) {
    if (HasLabel(state, label)) states.push_back(state);
  }
  return states;
}

bool Model::HasLabel(StateId state, std::string_view label) const {
  if (parts_->grid) {
    const CellKind& kind = parts_->grid->KindAt(state);
    if (kind.wall) return false;
    if (kind.label == label) return true;
  }
  if (label == kTerminalLabel && mdp_->terminal(state) && !IsDeadEnd(state)) return true;
  return std::ranges::binary_search(GivenLabel(*parts_, label), state);
}

StateId Model::Arrival(StateId state, uint32_t choice, uint32_t entry) const {
  const Choices choices = mdp_->choices(state);
  const auto arrivals = NotesOf(parts_->blocks[BlockOf(state)].arrivals, choices.first() + choice);
  return arrivals.empty() ? choices.row(choice).next[entry] : arrivals[entry];
}

std::span<const double> Model::OutcomeRewards(StateId state, uint32_t choice) const {
  const auto& notes = parts_->blocks[BlockOf(state)].outcome_rewards;
  if (!notes) return {};
  return NotesOf(notes, mdp_->choices(state).first() + choice);
}

uint32_t Model::Action(StateId state, uint32_t choice) const {
  if (!parts_->blocks[BlockOf(state)].listing) return choice;
  const ListedChoices listed = parts_->listed(state);
  return listed.action(listed.position(choice));
}

uint32_t Model::Position(StateId state, uint32_t choice) const {
  if (parts_->unavailable_count == 0) return choice;
  return parts_->listed(state).position(choice);
}

std::optional<uint32_t> Model::FindChoice(StateId state, uint32_t action) const {
  const ListedChoices listed = parts_->listed(state);
  for (auto position = listed.Find(action); position;
       position = listed.Find(action, *position + 1)) {
    if (const auto choice = listed.ChoiceAt(*position)) return choice;
  }
  return std::nullopt;
}

std::string Model::StateName(StateId state) const { return parts_->names.states[state]; }

std::string Model::ActionName(uint32_t action) const { return parts_->names.actions[action]; }

absl::StatusOr<StateId> Model::FindState(std::string_view name) const {
  const std::optional<StateId> state = parts_->names.states.Find(name);
  if (state && *state < mdp_->state_count()) return *state;
  if (parts_->grid) return parts_->grid->FindCell(name);
  if (parts_->names.states.table) return Invalid("the model has no state {}", Quote(name));
  return Invalid("the model has no state {}; its states are the numbers from 0 to {}", Quote(name),
                 mdp_->state_count() - 1);
}

std::optional<uint32_t> Model::FindAction(std::string_view name) const {
  const std::optional<uint32_t> action = parts_->names.actions.Find(name);
  return action || !parts_->grid ? action : parts_->grid->FindArrow(name);
}

bool Model::IsWall(StateId state) const { return parts_->grid && parts_->grid->KindAt(state).wall; }

uint32_t Model::wall_count() const { return parts_->grid ? parts_->grid->wall_count() : 0; }

std::optional<Grid> Model::CurrentGrid() const {
  if (!parts_->grid) return std::nullopt;
  return parts_->grid->ToGrid();
}

void Model::ForEachPart(absl::FunctionRef<void(const void*, uint64_t)> visit) const {
  const ModelParts& parts = *parts_;
  visit(&parts, sizeof(parts) + BytesOf(parts.blocks) + BytesOf(mdp_->blocks()) +
                    BytesOf(parts.dead_ends) + BytesOf(parts.criterion.final_values));
  for (const ModelBlock& block : parts.blocks) block.ForEachPart(visit);
  const auto visit_all = [&](const auto&... part) {
    (..., (part ? visit(part.get(), BytesOf(*part)) : void()));
  };
  visit_all(parts.shared_rows, parts.terminal_values, parts.names.states.table,
            parts.names.actions.table, parts.labels, parts.start, parts.grid, parts.state_rewards);
}

uint64_t Model::MemoryBytes() const {
  uint64_t total = 0;
  ForEachPart([&](const void*, uint64_t bytes) { total += bytes; });
  return total;
}

}  // namespace bellman
