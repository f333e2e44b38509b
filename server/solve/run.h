#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/base/control.h"
#include "server/solve/certificate.h"
#include "server/solve/iterate.h"
#include "server/solve/solution.h"

namespace bellman {

// The bookkeeping of one call: its limits, the steps it took and the methods it used.
class Run {
 public:
  Run(const Control& control, std::optional<uint64_t> max_iterations, bool mixed = false)
      : control_(control), max_iterations_(max_iterations), mixed_(mixed) {}

  // Whether the model is the chain of a stochastic policy, whose numbers mixing has rounded.
  bool mixed() const { return mixed_; }

  // For work on the side, such as a proof: the same time limit, but its steps do not count.
  Run Aside() const;

  const Control& control() const { return control_; }
  // The limit that has been reached, if any.
  std::optional<StopReason> limit() const;
  bool stopped() const { return limit().has_value(); }

  // Each use holds its memory for a while, and one at a time, so only its largest request counts.
  enum class Use : uint8_t {
    kGraph,
    kPolicy,
    kGaps,
    kShortlist,
    kKrylov,
    kOrder,
    kLinear,
    kRestart,
    kCount
  };
  bool TryMemory(Use use, uint64_t bytes) const;
  uint64_t& granted(Use use) const { return (*granted_)[static_cast<size_t>(use)]; }
  // Makes sure of memory for graph work on a model, and for `copies` of it with no row shared.
  // Throws std::bad_alloc if that is refused.
  void RequireMemory(const Mdp& mdp, int copies) const;

  // Counts one step, and reports it if one is due.
  void Step(Progress progress);
  // The same for a backup of `iterate`, which tightens the bound if that is the one watched.
  void Step(const Iterate& iterate, const Change& change);
  // Backups of this iterate, or of none if null, bound the answer's error; at discount 1, if
  // there is a ceiling.
  void Watch(const Iterate* iterate, Ceiling ceiling = {}) {
    watched_ = iterate;
    ceiling_ = ceiling;
  }
  void Proved(double error_bound) { error_bound_ = std::min(error_bound_, error_bound); }

  // Notes a method, for the summary.
  void Uses(std::string_view method);

  // Fills in the iterations, method, history and time.
  void Describe(Solution& solution);

 private:
  const Control& control_;
  std::optional<uint64_t> max_iterations_;
  bool mixed_;
  using Grants = std::array<uint64_t, static_cast<size_t>(Use::kCount)>;
  std::shared_ptr<Grants> granted_ = std::make_shared<Grants>();
  bool aside_ = false;
  const Iterate* watched_ = nullptr;
  Ceiling ceiling_ = {};
  uint64_t iterations_ = 0;
  uint64_t next_report_ = 1;
  double error_bound_ = kInfinity;
  Progress last_;
  std::vector<Progress> history_;
  std::vector<std::string> methods_;
};

}  // namespace bellman
