#include "server/solve/question.h"

#include <algorithm>
#include <memory>
#include <new>
#include <utility>

#include "server/base/status.h"
#include "server/graph/end_components.h"
#include "server/graph/reachability.h"
#include "server/graph/submodels.h"
#include "server/graph/sure_ways.h"
#include "server/model/mdp_writer.h"
#include "server/solve/average.h"
#include "server/solve/proven.h"
#include "server/solve/total.h"

namespace bellman {
namespace {

// The states with a label, and the outcomes that end the episode on them.
class Goal {
 public:
  static absl::StatusOr<Goal> Find(const Model& model, const std::string& label) {
    BELLMAN_ASSIGN_OR_RETURN(const std::vector<StateId> states, model.LabelledStates(label));
    Goal goal(model, label == kTerminalLabel);
    for (const StateId state : states) goal.states_[state] = 1;
    return goal;
  }

  const StateSet& states() const { return states_; }
  bool Has(StateId state) const { return states_[state] != 0; }
  // For an entry that leads to the end.
  bool EndsWell(StateId state, uint32_t choice, uint32_t entry) const {
    return any_end_ || Has(model_->Arrival(state, choice, entry));
  }

  bool CanBeMissedByEnding() const {
    const Mdp& mdp = model_->mdp();
    for (StateId state = 0; state < mdp.state_count(); ++state) {
      if (mdp.terminal(state) && !Has(state)) return true;
    }
    return mdp.has_end_outcomes() && !any_end_;
  }

 private:
  Goal(const Model& model, bool any_end)
      : model_(&model), states_(size_t{model.mdp().end()} + 1, 0), any_end_(any_end) {}

  const Model* model_;
  StateSet states_;
  bool any_end_;
};

Mdp StoppingAt(const Mdp& mdp, const Goal& goal) {
  const ChoiceSet kept = ChoicesOutside(mdp, goal.states(), ChoiceSet(mdp.choice_count(), 1));
  return Restriction(mdp, kept).mdp();
}

// Labelled states are worth 1, and nothing else pays.
Mdp ReachModel(const Mdp& mdp, const Goal& goal) {
  auto worth = std::make_shared<std::vector<double>>(mdp.state_count());
  for (StateId state = 0; state < mdp.state_count(); ++state)
    (*worth)[state] = goal.Has(state) ? 1 : 0;
  const auto write = [&](StateId state, double* rewards) {
    const Choices choices = mdp.choices(state);
    for (uint32_t choice = 0; choice < choices.size(); ++choice) {
      const Row row = choices.row(choice);
      long double reached = 0;
      for (uint32_t i = 0; mdp.has_end_outcomes() && i < row.size; ++i) {
        if (row.next[i] == mdp.end() && goal.EndsWell(state, choice, i))
          reached += row.probability[i];
      }
      rewards[choice] = static_cast<double>(reached);
    }
  };
  return WithRewards(StoppingAt(mdp, goal), write, std::move(worth));
}

Mdp UntilModel(const Model& model, const Goal& goal) {
  const Mdp& mdp = model.mdp();
  if (!goal.CanBeMissedByEnding()) return StoppingAt(mdp, goal);
  const StateId missed = mdp.end();
  auto worth = std::make_shared<std::vector<double>>(size_t{missed} + 1, 0.0);
  const auto write = [&](StateId state, ChoiceWriter& writer) {
    if (goal.Has(state)) {
      (*worth)[state] = mdp.terminal_value(state);
    } else if (!mdp.terminal(state)) {
      const Choices choices = mdp.choices(state);
      for (uint32_t choice = 0; choice < choices.size(); ++choice) {
        const Row row = choices.row(choice);
        for (uint32_t i = 0; i < row.size; ++i) {
          const bool ends_well = row.next[i] == missed && goal.EndsWell(state, choice, i);
          writer.Add(ends_well ? missed + 1 : row.next[i], row.probability[i]);
        }
        writer.EndChoice(choices.reward(choice));
      }
    } else if (!std::ranges::binary_search(model.dead_ends(), state)) {
      writer.Add(state, 1);
      writer.EndChoice(1);
    }
  };
  return WriteMdp(missed + 1, write, worth);
}

// When minimising, only policies that surely arrive count. When maximising, any way to stay away
// for ever is worth plus infinity, so each is made to pay.
Answer SolveUntil(const Problem& problem, const Request& request, Run& run) {
  const Mdp& mdp = problem.mdp;
  if (problem.sign < 0) {
    return SolveWithin(problem, CanSurelyReach(mdp, TerminalStates(mdp)).states, request,
                       [&](const Problem& arriving, const Request& own) {
                         return SolveTotal(arriving, FreeLoops::kMustBeLeft, own, run);
                       });
  }
  const EndComponents loops = MaximalEndComponents(mdp);
  const auto write = [&](StateId state, double* rewards) {
    const Choices choices = mdp.choices(state);
    for (uint32_t choice = 0; choice < choices.size(); ++choice) {
      rewards[choice] =
          loops.inside[mdp.first_choice(state) + choice] != 0 ? 1 : choices.reward(choice);
    }
  };
  return SolveTotal({WithRewards(mdp, write, mdp.terminal_values())}, FreeLoops::kWorthZero,
                    request, run);
}

Answer AskWithoutDeadEnds(const Problem& problem, const Criterion& criterion, Request request,
                          Run& run) {
  if (criterion.average) return SolveAverage(problem, request.tolerance, run);
  if (!criterion.until.empty()) return SolveUntil(problem, request, run);
  // If all values were finite they probably still are, and the proof would show it without the
  // graph.
  if (problem.discount == 1 && request.hints && request.was_finite) {
    if (std::optional<Answer> answer = ResumeAndProve(problem, request, run))
      return *std::move(answer);
    request.hints = nullptr;
  }
  if (problem.discount < 1) return SolveAndProve(problem, request, run);
  return SolveTotal(problem, FreeLoops::kWorthZero, request, run);
}

}  // namespace

absl::StatusOr<Question> MakeQuestion(const Model& model, const Criterion& criterion,
                                      const Run& run) {
  if (!criterion.until.empty()) run.RequireMemory(model.mdp(), 2);
  if (!criterion.reach.empty() || !model.dead_ends().empty()) run.RequireMemory(model.mdp(), 1);
  Question question{{model.mdp(), *criterion.discount, criterion.sign()},
                    {model.dead_ends().begin(), model.dead_ends().end()}};
  if (!criterion.reach.empty()) {
    BELLMAN_ASSIGN_OR_RETURN(const Goal goal, Goal::Find(model, criterion.reach));
    question.problem.mdp = ReachModel(model.mdp(), goal);
    question.dead_ends.clear();
  } else if (!criterion.until.empty()) {
    BELLMAN_ASSIGN_OR_RETURN(const Goal goal, Goal::Find(model, criterion.until));
    question.problem.mdp = UntilModel(model, goal);
    std::erase_if(question.dead_ends, [&](StateId state) { return goal.Has(state); });
  }
  return question;
}

void RequirePolicyMemory(const Mdp& mdp, const Policy* policy, const Run& run) {
  if (policy != nullptr && policy->stochastic()) run.RequireMemory(mdp, 1);
  if (!run.control().TryReserve(PolicyBytes(mdp))) throw std::bad_alloc();
}

ChoiceVector ChoicesIn(const Mdp& mdp, ChoiceVector choice) {
  choice.resize(mdp.state_count(), kNoChoice);
  for (StateId state = 0; state < mdp.state_count(); ++state) {
    choice[state] = mdp.terminal(state) ? kNoChoice : std::max(choice[state], 0);
  }
  return choice;
}

Question Following(Question question, const Policy& policy) {
  Policy own{ChoicesIn(question.problem.mdp, policy.choice), policy.share_begin, policy.shares};
  if (own.stochastic()) own.share_begin.resize(own.choice.size() + 1, own.shares.size());
  question.problem.mdp = PolicyChain(question.problem.mdp, own);
  return question;
}

Answer Ask(const Question& question, const Criterion& criterion, const Request& request, Run& run) {
  const auto solve = [&](const Problem& problem, const Request& own) {
    return AskWithoutDeadEnds(problem, criterion, own, run);
  };
  if (question.dead_ends.empty()) return solve(question.problem, request);
  return SolveWithin(question.problem, CanAvoid(question.problem.mdp, question.dead_ends), request,
                     solve);
}

}  // namespace bellman
