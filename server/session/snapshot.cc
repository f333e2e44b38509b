#include "server/session/snapshot.h"

namespace bellman {
namespace {

template <typename... T>
uint64_t Bytes(const std::vector<T>&... arrays) {
  return ((arrays.capacity() * sizeof(T)) + ...);
}

}  // namespace

SessionInfo Describe(std::string_view name, uint64_t revision, const Model& model) {
  SessionInfo info{std::string(name), revision, model.default_criterion(), Summarize(model)};
  info.criterion.final_values = std::vector<double>();
  return info;
}

uint64_t MemoryBytes(const Solved& solved) {
  const Solution& s = solved.solution;
  constexpr uint64_t kHintBytesPerState = 10;  // an order of the states, and its inverse
  const uint64_t hints = s.hints ? kHintBytesPerState * s.values.size() : 0;
  return sizeof(solved) + hints +
         Bytes(s.criterion.final_values, s.values, s.choice, s.later_stages.begin,
               s.later_stages.changes, s.next_values, s.biases, s.gains, s.history,
               solved.changed_states);
}

}  // namespace bellman
