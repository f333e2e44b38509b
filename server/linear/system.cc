#include "server/linear/system.h"

#include <limits>
#include <new>
#include <numeric>

#include "server/base/cancellation.h"
#include "server/graph/reachability.h"

namespace bellman {

LinearSystem ChainSystem(const Mdp& chain, double discount) {
  const StateSet terminal = TerminalStates(chain);
  size_t entries = 0;
  for (StateId state = 0; state < chain.state_count(); ++state) {
    if (terminal[state] == 0) entries += chain.choices(state).row(0).size;
  }
  if (entries >= std::numeric_limits<uint32_t>::max()) throw std::bad_alloc();
  LinearSystem system;
  system.begin.resize(size_t{chain.state_count()} + 1);
  system.leak.resize(chain.state_count());
  system.column.resize(entries);
  system.weight.resize(entries);
  uint32_t size = 0;
  for (StateId state = 0; state < chain.state_count(); ++state) {
    PollCancellation(state);
    double ending = terminal[state];
    const Row row = terminal[state] != 0 ? Row{} : chain.choices(state).row(0);
    for (uint32_t i = 0; i < row.size; ++i) {
      if (terminal[row.next[i]] != 0) {
        ending += row.probability[i];
      } else if (row.next[i] != state) {
        system.column[size] = row.next[i];
        system.weight[size++] = discount * row.probability[i];
      }
    }
    system.begin[state + 1] = size;
    system.leak[state] = (1 - discount) + (discount * ending);
  }
  system.column.resize(size);
  system.weight.resize(size);
  return system;
}

LinearSystem Transposed(const LinearSystem& system) {
  LinearSystem result;
  result.begin.assign(system.begin.size(), 0);
  result.column.resize(system.column.size());
  result.weight.resize(system.weight.size());
  result.leak.resize(system.size());
  for (const uint32_t column : system.column) ++result.begin[column];
  std::inclusive_scan(result.begin.begin(), result.begin.end(), result.begin.begin());
  for (uint32_t row = 0; row < system.size(); ++row) result.leak[row] = system.Diagonal(row);
  for (uint32_t row = system.size(); row-- > 0;) {
    PollCancellation(row);
    for (uint32_t i = system.begin[row]; i < system.begin[row + 1]; ++i) {
      const uint32_t at = --result.begin[system.column[i]];
      result.column[at] = row;
      result.weight[at] = system.weight[i];
      result.leak[system.column[i]] -= system.weight[i];
    }
  }
  return result;
}

}  // namespace bellman
