#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <stop_token>
#include <string_view>

#include "server/base/control.h"
#include "server/session/session.h"

namespace bellman {

struct JobRequest {
  std::string_view session = {};
  // A job that publishes, or advances the working values, waits for others that do.
  bool writes = false;
  // The work is known to be large, however small the model.
  bool large = false;
  uint32_t threads = 0;  // 0 for all
  double time_limit = kInfinity;
  std::stop_token stop = {};
  std::function<void(const Progress&)> on_progress = {};
};

// Long work on one snapshot of a session.
class Job {
 public:
  Job(Session& session, Budget& budget, const JobRequest& request);

  const Snapshot& snapshot() const { return snapshot_; }
  const Model& model() const { return snapshot_.revision->model; }
  Control& control() { return control_; }
  // Given back when the last holder lets go: keep it for as long as what the job made.
  const std::shared_ptr<Reservation>& memory() const { return memory_; }

  // Pairs a solution with the job's revision.
  std::shared_ptr<const Solved> Answer(Solution solution);

  // These are for a job that writes.
  std::shared_ptr<const Solved> Publish(Solution solution);
  std::vector<double> working_values() const;
  void set_working_values(std::vector<double> values);

 private:
  Session& session_;
  Budget& budget_;
  Snapshot snapshot_;
  std::shared_ptr<Reservation> memory_;
  Control control_;
};

}  // namespace bellman
