#include "server/linear/aggregation.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "server/base/cancellation.h"

namespace bellman {
namespace {

constexpr uint32_t kFree = std::numeric_limits<uint32_t>::max();
constexpr uint32_t kLeftOut = kFree - 1;

// Pairs each unknown with its strongest free neighbour or, failing a strong one, adds it to the
// group of its strongest neighbour.
Aggregates Pair(const LinearSystem& system) {
  constexpr double kStrong = 0.25;
  constexpr double kFastLeak = 0.5;
  Aggregates groups{.count = 0, .of = Buffer<uint32_t>(system.size(), kFree)};
  for (uint32_t row = 0; row < system.size(); ++row) {
    if (system.leak[row] >= kFastLeak * system.Diagonal(row)) groups.of[row] = kLeftOut;
  }
  for (uint32_t row = 0; row < system.size(); ++row) {
    PollCancellation(row);
    if (groups.of[row] != kFree) continue;
    uint32_t partner = row;
    uint32_t host = kFree;
    double partner_weight = 0;
    double host_weight = 0;
    for (uint32_t at = system.begin[row]; at < system.begin[row + 1]; ++at) {
      const uint32_t group = groups.of[system.column[at]];
      if (group == kFree && system.weight[at] > partner_weight) {
        partner = system.column[at];
        partner_weight = system.weight[at];
      } else if (group < kLeftOut && system.weight[at] > host_weight) {
        host = group;
        host_weight = system.weight[at];
      }
    }
    if (partner_weight >= kStrong * host_weight) {
      groups.of[row] = groups.of[partner] = groups.count++;
    } else {
      groups.of[row] = host;
    }
  }
  for (uint32_t& group : groups.of) group = std::min(group, groups.count);
  return groups;
}

}  // namespace

Aggregates Aggregate(const LinearSystem& system) {
  Aggregates pairs = Pair(system);
  Aggregates fours = Pair(Coarsen(system, pairs));
  fours.of.push_back(fours.count);
  for (uint32_t& group : pairs.of) group = fours.of[group];
  pairs.count = fours.count;
  return pairs;
}

LinearSystem Coarsen(const LinearSystem& system, const Aggregates& groups) {
  Buffer<uint32_t> member_begin(size_t{groups.count} + 2, 0);
  for (const uint32_t group : groups.of) ++member_begin[group];
  std::inclusive_scan(member_begin.begin(), member_begin.end(), member_begin.begin());
  Buffer<uint32_t> members(system.size());
  for (uint32_t row = system.size(); row-- > 0;) members[--member_begin[groups.of[row]]] = row;

  LinearSystem coarse;
  coarse.begin.resize(size_t{groups.count} + 1);
  coarse.leak.resize(groups.count);
  coarse.column.resize(system.column.size() + 1);
  coarse.weight.resize(system.column.size());
  // The weight from the current group to each other, and the last group that had some.
  Vector total(size_t{groups.count} + 1, 0.0);
  Buffer<uint32_t> seen_by(total.size(), kFree);
  uint32_t size = 0;
  for (uint32_t group = 0; group < groups.count; ++group) {
    PollCancellation(group);
    seen_by[group] = seen_by[groups.count] = group;
    total[groups.count] = 0;
    double leak = 0;
    for (uint32_t i = member_begin[group]; i < member_begin[group + 1]; ++i) {
      const uint32_t row = members[i];
      leak += system.leak[row];
      for (uint32_t at = system.begin[row]; at < system.begin[row + 1]; ++at) {
        const uint32_t other = groups.of[system.column[at]];
        total[other] += system.weight[at];
        coarse.column[size] = other;
        size += static_cast<uint32_t>(seen_by[other] != group);
        seen_by[other] = group;
      }
    }
    for (uint32_t at = coarse.begin[group]; at < size; ++at) {
      coarse.weight[at] = total[coarse.column[at]];
      total[coarse.column[at]] = 0;
    }
    total[group] = 0;
    coarse.leak[group] = leak + total[groups.count];
    coarse.begin[group + 1] = size;
  }
  coarse.column.resize(size);
  coarse.weight.resize(size);
  return coarse;
}

}  // namespace bellman
