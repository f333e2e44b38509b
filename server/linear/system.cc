#include "server/linear/system.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <new>
#include <numeric>

#include "server/base/cancellation.h"
#include "server/base/parallel.h"
#include "server/graph/reachability.h"

namespace bellman {

LinearSystem ChainSystem(const Mdp& chain, double discount) {
  constexpr size_t kRowsTogether = size_t{4} * kBlockStates;
  const StateSet terminal = TerminalStates(chain);
  const auto for_each_row = [&](const auto& visit) {
    ParallelRanges(chain.state_count(), kRowsTogether, [&](size_t first, size_t last) {
      for (auto state = static_cast<StateId>(first); state < last; ++state) {
        PollCancellation(state);
        visit(state, terminal[state] != 0 ? Row{} : chain.choices(state).row(0));
      }
    });
  };
  LinearSystem system;
  system.begin.resize(size_t{chain.state_count()} + 1);
  for_each_row([&](StateId state, Row row) {
    const auto kept = [&](StateId next) { return terminal[next] == 0 && next != state; };
    system.begin[state + 1] = std::count_if(row.next, row.next + row.size, kept);
  });
  const auto entries =
      std::reduce(system.begin.begin(), system.begin.end(), uint64_t{0}, std::plus<uint64_t>());
  if (entries >= std::numeric_limits<uint32_t>::max()) throw std::bad_alloc();
  std::inclusive_scan(system.begin.begin(), system.begin.end(), system.begin.begin());
  system.leak.resize(chain.state_count());
  system.column.resize(entries);
  system.weight.resize(entries);
  for_each_row([&](StateId state, Row row) {
    double ending = terminal[state];
    for (uint32_t i = 0, at = system.begin[state]; i < row.size; ++i) {
      if (terminal[row.next[i]] != 0) {
        ending += row.probability[i];
      } else if (row.next[i] != state) {
        system.column[at] = row.next[i];
        system.weight[at++] = discount * row.probability[i];
      }
    }
    system.leak[state] = (1 - discount) + (discount * ending);
  });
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
