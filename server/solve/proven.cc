#include "server/solve/proven.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "server/linear/system.h"
#include "server/solve/plateaus.h"
#include "server/solve/refinement.h"
#include "server/solve/total_proof.h"

namespace bellman {
namespace {

constexpr int kMostAttempts = 7;
constexpr int kMostVainAttempts = 4;

// The span of a backup's change that should prove the tolerance. At discount 1 that depends on the
// length of episodes, which is not known yet.
double FirstTarget(const Problem& problem, double tolerance) {
  constexpr double kLongEpisode = 5e4;
  if (problem.discount == 1) return tolerance / kLongEpisode;
  return 1.8 * tolerance * (1 - problem.discount) / std::max(problem.discount, 0.5);
}

// The greedy policy, but with each `preferred` choice that is within `slack` of the best.
ChoiceVector KeepTies(const Iterate& iterate, const ChoiceVector& preferred, double slack) {
  ChoiceVector choice = iterate.choice();
  for (StateId state = 0; state < preferred.size(); ++state) {
    if (preferred[state] == choice[state] || preferred[state] == kNoChoice) continue;
    const double q =
        QValue(iterate.problem(), iterate.mdp().choices(state), preferred[state], iterate.values());
    if (q >= iterate.backed()[state] - slack) choice[state] = preferred[state];
  }
  return choice;
}

class Prover {
 public:
  Prover(const Problem& problem, const Request& request, Run& run)
      : problem_(problem), request_(request), run_(run), method_(request.method) {
    Begin(problem, request.choice);
  }
  ~Prover() { run_.Watch(nullptr); }
  Prover(const Prover&) = delete;
  Prover& operator=(const Prover&) = delete;

  void LoadStartValues() {
    if (request_.values.empty()) return;
    const double shift = request_.hints ? request_.hints->shift : 0;
    Values& values = iterate_->mutable_values();
    for (StateId state = 0; state < problem_.mdp.state_count(); ++state) {
      if (!problem_.mdp.terminal(state)) values[state] = request_.values[state] - shift;
    }
  }

  std::optional<Answer> Resume() {
    const double target = FirstTarget(problem_, request_.tolerance);
    if (!method_.Resume(*iterate_, *request_.hints->plan, target, run_)) return std::nullopt;
    Answer answer = Prove(false);
    if (!(answer.bounds.error <= request_.tolerance)) return std::nullopt;
    return answer;
  }

  Answer Solve() {
    constexpr int64_t kWidePlateau = 200;
    constexpr int kMostRelaxations = 2;
    method_.Improve(*iterate_, FirstTarget(problem_, request_.tolerance), run_);
    Answer quick = Prove(false);
    if (std::isfinite(quick.bounds.error) || problem_.discount < 1)
      return Tighten(std::move(quick));
    const int64_t ties =
        request_.relaxations == kMostRelaxations || run_.stopped()
            ? 0
            : std::ranges::count(
                  TiedChoices(problem_, iterate_->values(), request_.tolerance / 1000), 1);
    // A wide plateau would make the search for the usual proof long, and often vain.
    const bool wide = ties >= kWidePlateau;
    Answer first = wide ? AcrossPlateaus() : Tighten(Prove(true));
    if (first.bounds.error <= request_.tolerance || ties == 0 || run_.stopped()) return first;
    Answer second = wide ? Tighten(Prove(true)) : AcrossPlateaus();
    return second.bounds.error < first.bounds.error ? second : first;
  }

 private:
  // Takes the answer that the iterate has now.
  Answer Tighten(Answer answer) {
    double target = FirstTarget(problem_, request_.tolerance);
    Answer best;
    for (int attempt = 1;; ++attempt) {
      const double proven = answer.bounds.error;
      // Values are doubles in the end. The small ones should be right even where the large cannot.
      const double rounding = Refinement::Rounding(LargestMagnitude(answer.values));
      const double goal = std::max(request_.tolerance / 2, 1e-6 * rounding);
      if (refinement_) answer.bounds.error += rounding;
      if (!(answer.bounds.error > best.bounds.error)) best = std::move(answer);
      run_.Proved(best.bounds.error);
      const int most = std::isfinite(best.bounds.error) ? kMostAttempts : kMostVainAttempts;
      if (best.bounds.error <= request_.tolerance || proven <= goal || attempt >= most ||
          run_.stopped() || !std::isfinite(iterate_->Greedy().magnitude)) {
        return best;
      }
      const double noise = BackupRounding(iterate_->problem(), iterate_->Greedy().magnitude);
      const double residual = iterate_->Greedy().span() + noise;
      target = std::min(target, residual * (std::isfinite(proven) ? goal / proven : 1e-5));
      if (target < 4 * noise) Refine();
      method_.Improve(*iterate_, target, run_);
      answer = Prove(true);
    }
  }

  Answer AcrossPlateaus() {
    run_.Uses("merging plateaus");
    Answer answer = SolveAcrossPlateaus(problem_, request_, run_);
    if (!answer.choice.empty()) return answer;
    answer = Prove(false);
    answer.bounds = {};
    return answer;
  }

  void Begin(Problem problem, ChoiceVector choice) {
    iterate_ = std::make_unique<Iterate>(std::move(problem));
    iterate_->set_choice(std::move(choice));
    const Problem& own = iterate_->problem();
    run_.Watch(refinement_ ? nullptr : iterate_.get(),
               own.discount < 1 ? Ceiling{} : total_proof_.Begin(own));
  }

  void Refine() {
    if (!refinement_) refinement_.emplace(problem_, run_.mixed());
    iterate_->Center();
    refinement_->Add(iterate_->values());
    Begin(refinement_->Remainder(), iterate_->choice());
    run_.Uses("extended precision");
  }

  Answer Prove(bool may_solve) {
    Answer answer = problem_.discount < 1 ? ProveWithDiscount() : ProveWithoutDiscount(may_solve);
    if (refinement_) answer.values = refinement_->Total(answer.values);
    return answer;
  }

  Answer ProveWithDiscount() {
    const Change change = iterate_->Greedy();
    const double tie = request_.warm ? request_.tolerance * (1 - problem_.discount) : 0;
    const double slack = std::max(iterate_->slack(), tie);
    const auto [shift, bounds] = ProveDiscounted(iterate_->problem(), change, slack);
    Answer answer{iterate_->backed(),
                  request_.warm ? KeepTies(*iterate_, request_.choice, tie) : iterate_->choice(),
                  bounds, Hints(refinement_ ? 0 : shift)};
    Shift(problem_.mdp, shift, answer.values);
    return answer;
  }

  Answer ProveWithoutDiscount(bool may_solve) {
    // Past a limit, a second solve is spent only where it is too small to notice.
    may_solve = may_solve && (!run_.stopped() || problem_.mdp.choice_count() < 1000);
    const Bounds bounds = total_proof_.Prove(*iterate_, may_solve, run_);
    Answer answer{iterate_->values(), iterate_->choice(), bounds, Hints(0)};
    if (!request_.warm || !std::isfinite(bounds.error)) return answer;
    const double slack = total_proof_.SlackFor(request_.tolerance);
    ChoiceVector kept = KeepTies(*iterate_, request_.choice, slack);
    if (kept == answer.choice) return answer;
    if (const std::optional<double> loss = total_proof_.ProveLoss(*iterate_, kept, slack)) {
      answer.choice = std::move(kept);
      answer.bounds.policy_loss = *loss;
    }
    return answer;
  }

  std::shared_ptr<const SolverHints> Hints(double shift) const {
    if (!method_.plan()) return nullptr;
    return std::make_shared<SolverHints>(SolverHints{method_.plan(), shift});
  }

  const Problem& problem_;
  const Request& request_;
  Run& run_;
  Method method_;
  std::unique_ptr<Iterate> iterate_;
  std::optional<Refinement> refinement_;
  TotalProof total_proof_;
};

}  // namespace

Answer SolveAndProve(const Problem& problem, const Request& request, Run& run) {
  if (std::optional<Answer> answer = ResumeAndProve(problem, request, run))
    return *std::move(answer);
  Prover prover(problem, request, run);
  prover.LoadStartValues();
  return prover.Solve();
}

std::optional<Answer> ResumeAndProve(const Problem& problem, const Request& request, Run& run) {
  if (!request.hints) return std::nullopt;
  Prover prover(problem, request, run);
  prover.LoadStartValues();
  return prover.Resume();
}

}  // namespace bellman
