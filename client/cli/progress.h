#pragma once

#include <absl/status/statusor.h>

#include <cmath>
#include <string_view>
#include <type_traits>

#include "client/cli/console.h"
#include "client/cli/planner.h"
#include "server/base/status.h"

namespace bellman::cli {

// Shows a long call's progress: how far its bound has fallen, on a log scale, towards the
// tolerance.
class CallProgress {
 public:
  CallProgress(std::string_view activity, const v1::Limits& limits);
  void Show(const v1::Progress& progress);

 private:
  ProgressBar bar_;
  double tolerance_;
  double first_bound_ = INFINITY;
};

// Makes a long call with a progress bar and returns its result. `listen` hears the other messages.
template <typename Request, typename Listener>
auto Follow(Planner& planner, const Request& request, std::string_view activity, Listener listen) {
  constexpr bool kSimulates = std::is_same_v<Request, v1::SimulateRequest>;
  constexpr bool kAnalyzes = std::is_same_v<Request, v1::AnalyzeRequest>;
  using Result = std::conditional_t<kSimulates, v1::Simulation,
                                    std::conditional_t<kAnalyzes, v1::Analysis, v1::Result>>;
  absl::StatusOr<Result> result = absl::InternalError("the server sent no result");
  CallProgress progress(activity, request.limits());
  const absl::Status status = planner.Stream(request, [&](const auto& response) -> absl::Status {
    if (response.has_progress()) {
      progress.Show(response.progress());
    } else if (response.has_result()) {
      result = response.result();
    } else {
      return listen(response);
    }
    return absl::OkStatus();
  });
  if (!status.ok()) {
    result = status;
  }
  return result;
}

// A result with the figures of all the states that were asked for.
struct Answer {
  v1::Result result;
  v1::StateValues states;
};

template <typename Request>
absl::StatusOr<Answer> Collect(Planner& planner, const Request& request,
                               std::string_view activity) {
  Answer answer;
  BELLMAN_ASSIGN_OR_RETURN(answer.result,
                           Follow(planner, request, activity, [&](const auto& response) {
                             answer.states.MergeFrom(response.states());
                             return absl::OkStatus();
                           }));
  return answer;
}

}  // namespace bellman::cli
