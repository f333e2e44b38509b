#include "server/analyze/long_run.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

#include "server/analyze/stationary.h"
#include "server/base/cancellation.h"
#include "server/base/status.h"

namespace bellman {
namespace {

// The chain that starts afresh by `inflow`, through one more state, whenever `inner` is left.
LinearSystem Restarting(const LinearSystem& inner, const Vector& inflow, double total) {
  LinearSystem chain;
  const auto add = [&](uint32_t column, double weight) {
    if (weight == 0) return;
    chain.column.push_back(column);
    chain.weight.push_back(weight);
  };
  chain.column.reserve(inner.column.size() + 2 * size_t{inner.size()});
  chain.weight.reserve(chain.column.capacity());
  for (uint32_t row = 0; row < inner.size(); ++row) {
    PollCancellation(row);
    for (uint32_t at = inner.begin[row]; at < inner.begin[row + 1]; ++at) {
      add(inner.column[at], inner.weight[at]);
    }
    add(inner.size(), inner.leak[row]);
    chain.EndRow(0);
  }
  for (uint32_t row = 0; row < inner.size(); ++row) add(row, inflow[row] / total);
  chain.EndRow(0);
  return chain;
}

// Passes the start's mass down through the components, each before those that it enters.
class Flow {
 public:
  Flow(ChainComponents& chain, std::vector<double> start, ArrivalOf arrival, const Control& control)
      : chain_(chain),
        components_(chain.components()),
        arrival_(arrival),
        control_(control),
        inflow_(std::move(start)),
        result_{std::vector<double>(inflow_.size()), std::vector<double>(inflow_.size())} {}

  absl::StatusOr<LongRun> Run() && {
    const Reach reach = FindReach();
    if (reach.loops == 1 && !reach.ends) {
      // All of the mass gets there, by whatever way.
      BELLMAN_RETURN_IF_ERROR(Settle(reach.last_loop, 1));
    } else {
      for (uint32_t component = components_.size(); component-- > 0;) {
        PollCancellation(component);
        double mass = 0;
        for (const StateId state : components_[component]) mass += inflow_[state];
        if (mass == 0) continue;
        BELLMAN_RETURN_IF_ERROR(chain_.closed(component) ? Settle(component, mass)
                                                         : Cross(component, mass));
      }
      for (StateId state = 0; state < inflow_.size(); ++state) {
        if (components_.of[state] == Components::kNone) result_.endings[state] += inflow_[state];
        result_.endings[state] = std::min(result_.endings[state], 1.0);
        result_.shares[state] = std::min(result_.shares[state] + result_.endings[state], 1.0);
      }
    }
    if (reach.loops > 0) result_.expected_steps = kInfinity;
    return std::move(result_);
  }

 private:
  // What the start can lead to, however small the chance.
  struct Reach {
    uint32_t loops = 0;  // closed components
    uint32_t last_loop = 0;
    bool ends = false;
  };

  Reach FindReach() const {
    Reach reach;
    std::vector<uint8_t> reached(components_.size());
    const auto enter = [&](StateId state) {
      if (components_.of[state] == Components::kNone) {
        reach.ends = true;
      } else {
        reached[components_.of[state]] = 1;
      }
    };
    for (StateId state = 0; state < inflow_.size(); ++state) {
      if (inflow_[state] > 0) enter(state);
    }
    for (uint32_t component = components_.size(); component-- > 0;) {
      if (reached[component] == 0) continue;
      if (chain_.closed(component)) {
        ++reach.loops;
        reach.last_loop = component;
        continue;
      }
      for (const StateId state : components_[component]) {
        PollCancellation(state);
        const Row row = chain_.row(state);
        std::for_each_n(row.next, row.size, enter);
      }
    }
    return reach;
  }

  absl::Status Settle(uint32_t component, double mass) {
    const std::span<const StateId> states = components_[component];
    if (states.size() == 1) {
      result_.shares[states.front()] = mass;
      return absl::OkStatus();
    }
    BELLMAN_ASSIGN_OR_RETURN(const LinearSystem inner, chain_.Inner(component, control_));
    const std::optional<Vector> shares = Stationary(inner, false, control_);
    if (!shares) return Failure(states.size());
    const double total = std::reduce(shares->begin(), shares->end());
    for (size_t i = 0; i < states.size(); ++i)
      result_.shares[states[i]] = (*shares)[i] / total * mass;
    return absl::OkStatus();
  }

  // Visits are in proportion to the shares of the chain that restarts, and all of the mass leaves.
  absl::Status Cross(uint32_t component, double mass) {
    const std::span<const StateId> states = components_[component];
    std::optional<Vector> shares;
    if (states.size() > 1) {
      BELLMAN_ASSIGN_OR_RETURN(const LinearSystem inner, chain_.Inner(component, control_));
      Vector inflow(states.size());
      for (size_t i = 0; i < states.size(); ++i) inflow[i] = inflow_[states[i]];
      shares = Stationary(Restarting(inner, inflow, mass), true, control_);
      if (!shares) return Failure(states.size());
    }
    const auto for_each_exit = [&](const auto& visit) {
      for (size_t i = 0; i < states.size(); ++i) {
        PollCancellation(i + 1);
        const Row row = chain_.row(states[i]);
        for (uint32_t entry = 0; entry < row.size; ++entry) {
          if (components_.of[row.next[entry]] == component) continue;
          visit(states[i], entry, row.next[entry],
                (shares ? (*shares)[i] : 1) * row.probability[entry]);
        }
      }
    };
    double outflow = 0;
    for_each_exit([&](StateId, uint32_t, StateId, double flow) { outflow += flow; });
    if (outflow == 0) return Failure(states.size());
    for_each_exit([&](StateId state, uint32_t entry, StateId next, double flow) {
      const bool ends = next == chain_.chain().end();
      (ends ? result_.endings[arrival_(state, entry)] : inflow_[next]) += flow / outflow * mass;
    });
    const double stay = shares ? std::reduce(shares->begin(), shares->end() - 1) : 1;
    result_.expected_steps += mass * stay / outflow;
    return absl::OkStatus();
  }

  absl::Status Failure(size_t states) const {
    if (control_.OutOfTime()) {
      return absl::DeadlineExceededError("the time limit came before the analysis was done");
    }
    return absl::FailedPreconditionError(fmt::format(
        "cannot tell how the policy shares its time among {} states that lead to each other: some "
        "are reached too rarely for double precision, or memory is short",
        states));
  }

  ChainComponents& chain_;
  const Components& components_;
  ArrivalOf arrival_;
  const Control& control_;
  std::vector<double> inflow_;
  LongRun result_;
};

}  // namespace

absl::StatusOr<LongRun> FollowChain(ChainComponents& chain, std::vector<double> start,
                                    ArrivalOf arrival, const Control& control) {
  return Flow(chain, std::move(start), arrival, control).Run();
}

}  // namespace bellman
