// Seeded models. The larger ones each have a structure that one of the solver's methods is for.
#pragma once

#include <random>

#include "tests/unit/model/samples/samples.h"

namespace bellman::reference {

// Up to `most` states, rich in ties, free loops, traps and repeated next states. Rewards of mixed
// sign have arbitrary sizes, so that no loop cancels exactly. Some states have the label "goal".
samples::Table Tiny(std::mt19937& random, StateId most = 6);

// Tiny models in a row, each with a few moves into its neighbours.
samples::Table Patchwork(std::mt19937& random, StateId states);

// Random successors: mixes in a few moves.
samples::Table Scattered(std::mt19937& random, StateId states);
// A chain of small strongly connected stages, which ends.
samples::Table Stages(std::mt19937& random, StateId stages);
// A slippery floor with walls, a goal in one corner and a cost for each move.
samples::Table Floor(std::mt19937& random, StateId side);
// The same floor with no end: the corner pays for every move made from it.
samples::Table Camp(std::mt19937& random, StateId side);
// A very slippery floor with holes, where only reaching the goal pays.
samples::Table Lake(std::mt19937& random, StateId side);
// A steered random walk on a square, which never ends: mixes slowly.
samples::Table Diffusion(std::mt19937& random, StateId side);
// A drift round a wide cylinder, to be steered to a gap at one end: no move can be undone.
samples::Table Current(std::mt19937& random, StateId side);
// Stock control: many choices that share wide rows, and policies that cycle.
samples::Table Stock(std::mt19937& random, StateId levels);

// The same model with state s renumbered to image[s].
samples::Table Renumbered(const samples::Table& table, const std::vector<StateId>& image);
std::vector<StateId> RandomNumbering(std::mt19937& random, size_t states);

}  // namespace bellman::reference
