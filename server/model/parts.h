#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "server/base/control.h"
#include "server/model/model.h"
#include "server/model/model_block.h"
#include "server/model/names.h"

namespace bellman {

class GridWorld;

// Each label's states, ascending.
using Labels = std::map<std::string, std::vector<StateId>, std::less<>>;

// What a Model is made of. A null pointer stands for none, or for all 0.
struct ModelParts {
  std::vector<ModelBlock> blocks;
  std::shared_ptr<const Rows> shared_rows;
  std::shared_ptr<const std::vector<double>> terminal_values;
  std::vector<StateId> dead_ends;

  Naming names;
  std::shared_ptr<const Labels> labels;  // a grid's are in its cells
  std::shared_ptr<const std::vector<StartShare>> start;
  std::shared_ptr<const GridWorld> grid;
  Criterion criterion;

  // These two are already part of the choices, and apply to those that edits set.
  std::shared_ptr<const std::vector<double>> state_rewards;
  bool normalize = false;

  uint64_t rescaled_row_count = 0;

  // The Model's constructor sets these.
  Mdp mdp;
  uint64_t unavailable_count = 0;

  ListedChoices listed(StateId state) const { return {blocks[BlockOf(state)], InBlock(state)}; }
};

// The reward that marks a choice as unavailable, in a model with this default criterion.
inline double Penalty(const Criterion& criterion) { return -criterion.sign() * kInfinity; }

// The model's labels in order, kTerminalLabel included.
std::vector<std::string_view> LabelNames(const ModelParts& parts);

// An error that lists the labels there are, unless `label` is one of them.
absl::Status CheckLabel(const ModelParts& parts, std::string_view label);

}  // namespace bellman
