#include "server/solve/report.h"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <cmath>

#include "server/graph/components.h"
#include "server/graph/submodels.h"
#include "server/model/quote.h"

namespace bellman {
namespace {

constexpr size_t kMostListed = 20;

}  // namespace

std::vector<double> UserValues(const Model& model, const Criterion& criterion,
                               const Values& values) {
  std::vector<double> user(values.begin(), values.begin() + model.mdp().state_count());
  const double sign = criterion.sign();
  for (double& value : user) value = (sign * value) + 0.0;  // adding 0 turns -0 into 0
  return user;
}

std::vector<InfiniteLoop> FindInfiniteLoops(const Model& model, const Question& question,
                                            const Answer& answer) {
  if (question.problem.discount < 1 ||
      std::ranges::none_of(answer.values, [](double value) { return std::isinf(value); })) {
    return {};
  }
  ChoiceVector choice = answer.choice;
  for (StateId state = 0; state < choice.size(); ++state) {
    if (std::isfinite(answer.values[state]) || model.mdp().terminal(state))
      choice[state] = kNoChoice;
  }
  const Mdp chain = PolicyChain(question.problem.mdp, choice);
  const Components classes = StrongComponents(chain);
  std::vector<InfiniteLoop> loops;
  for (uint32_t c = 0; c < classes.size() && loops.size() < kMostListed; ++c) {
    if (!IsClosed(chain, classes, c)) continue;
    std::vector<StateId> first(std::min(kMostListed, classes[c].size()));
    std::ranges::partial_sort_copy(classes[c], first);
    const double value = question.problem.sign * answer.values[first[0]];
    loops.push_back({value, std::move(first), static_cast<uint32_t>(classes[c].size())});
  }
  return loops;
}

absl::Status Decline(const Model& model, const std::vector<StateId>& undecided) {
  std::string names;
  for (size_t i = 0; i < std::min(kMostListed, undecided.size()); ++i) {
    absl::StrAppend(&names, i == 0 ? "" : ", ", Quote(model.StateName(undecided[i])));
  }
  if (undecided.size() > kMostListed)
    absl::StrAppend(&names, " and ", undecided.size() - kMostListed, " more");
  return absl::FailedPreconditionError(absl::StrCat(
      "cannot tell whether the total is finite from ", names,
      ": the gains and losses of endless loops there cancel, to within rounding. Ask with a "
      "discount below 1, a horizon or the long-run average"));
}

}  // namespace bellman
