#include "server/solve/collapsed.h"

#include <utility>
#include <vector>

#include "server/graph/for_each_choice.h"
#include "server/linear/multiply.h"
#include "server/solve/steering.h"

namespace bellman {

Collapsed::Collapsed(const Problem& whole, EndComponents sets, std::optional<double> stop,
                     const ChoiceVector& start, const Run& run)
    : whole_(whole), sets_(std::move(sets)), problem_(whole) {
  if (sets_.sets.size() == 0) return;
  run.RequireMemory(whole.mdp, 2);
  const std::vector<double> rewards(stop ? sets_.sets.size() : 0,
                                    (whole.sign * stop.value_or(0)) + 0.0);
  quotient_ = Collapse(whole.mdp, sets_, rewards, true, start);
  problem_.mdp = quotient_->mdp;
}

Values Collapsed::Lower(const Values& values) const {
  if (!quotient_ || values.empty()) return values;
  Values lowered(size_t{problem_.mdp.end()} + 1 + kVectorPadding, 0.0);
  for (StateId state = 0; state < whole_.mdp.end(); ++state) lowered[Image(state)] = values[state];
  return lowered;
}

Request Collapsed::Lower(Request request) const {
  if (!quotient_) return request;
  request.values = Lower(request.values);
  if (request.choice.empty()) return request;
  ChoiceVector lowered(problem_.mdp.state_count(), kNoChoice);
  ForEachChoice(problem_.mdp, [&](const Move& move) {
    const Quotient::Origin origin = quotient_->origin[move.number];
    if (origin.choice == kNoChoice || origin.choice == request.choice[origin.state]) {
      lowered[move.state] = static_cast<int32_t>(move.choice);
    }
  });
  request.choice = std::move(lowered);
  return request;
}

Answer Collapsed::Lift(Answer answer, const ChoiceVector& staying, const Run& run) const {
  if (!quotient_) return answer;
  answer.values = LiftValues(*quotient_, answer.values);
  answer.choice = LiftPolicy(whole_.mdp, sets_, *quotient_, answer.choice, staying, run);
  return answer;
}

}  // namespace bellman
