#include "server/session/job.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "server/analyze/state_figures.h"

namespace bellman {

Job::Job(Session& session, Budget& budget, const JobRequest& request)
    : session_(session),
      budget_(budget),
      snapshot_(session.snapshot()),
      memory_(std::make_shared<Reservation>(budget)) {
  control_.on_progress = request.on_progress;
  control_.try_reserve = memory_->Granter();
  control_.time_limit = request.time_limit;
}

std::shared_ptr<const Solved> Job::Answer(Solution solution) {
  auto solved = std::make_shared<Solved>(budget_);
  solved->revision = snapshot_.revision;
  solved->solution = std::move(solution);
  if (const Solved* last = snapshot_.solved.get(); last != nullptr && solved->solution.warm_start) {
    solved->changed_states =
        ChangedStates(last->revision->model, last->solution, model(), solved->solution);
  }
  solved->start_value = StartValue(model(), solved->solution);
  solved->infinite_state_count =
      std::ranges::count_if(solved->solution.values, [](double v) { return std::isinf(v); });
  solved->memory.Settle(MemoryBytes(*solved));
  return solved;
}

std::shared_ptr<const Solved> Job::Publish(Solution solution) {
  std::shared_ptr<const Solved> solved = Answer(std::move(solution));
  session_.Publish(solved);
  return solved;
}

std::vector<double> Job::working_values() const {
  const std::shared_ptr<const WorkingValues> working = session_.working_values();
  return working ? working->values : std::vector<double>();
}

void Job::set_working_values(std::vector<double> values) {
  session_.set_working_values(std::make_shared<WorkingValues>(std::move(values), budget_));
}

}  // namespace bellman
