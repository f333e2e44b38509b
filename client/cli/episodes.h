// Simulated episodes, for a person.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "bellman/v1/results.pb.h"
#include "client/render/sheet.h"

namespace bellman::cli {

// Such as "-2.005 ± 0.053".
std::string DescribeMean(const v1::Simulation& simulation);

// Lines on the returns, lengths and endings.
std::string DescribeSimulation(const v1::Simulation& simulation);

// Whole episodes, put together from their pieces.
class Episodes {
 public:
  void Add(const v1::Trajectory& piece);

  const std::vector<v1::Trajectory>& all() const { return episodes_; }

  // A row for each move.
  render::Sheet Sheet() const;

  // The cells that the first episode visits, in a grid.
  std::vector<uint32_t> FirstPath() const;
  // Such as "7 moves, return 0.63".
  std::string DescribeFirst() const;

 private:
  std::vector<v1::Trajectory> episodes_;
};

}  // namespace bellman::cli
