#pragma once

#include <cstdint>
#include <optional>

#include "server/graph/end_components.h"
#include "server/solve/certificate.h"
#include "server/solve/run.h"

namespace bellman {

// A long-run average that is the same from every state, a policy that earns it, and the relative
// values that prove it.
struct Gain {
  GainRange range;
  ChoiceVector choice;
  Values relative;
};

// Whether some choice pays more than 0 and cannot end the episode. If none does, no loop gains.
bool HasRepeatableGain(const Problem& problem, const StateSet& terminal);

// The gain of any problem at discount 1, if a few sweeps show it to be the same everywhere.
std::optional<Gain> GainBySweeps(const Problem& problem, double tolerance, Run& run);

// Finds the best gain within each of a problem's end components, one at a time.
class LoopGains {
 public:
  LoopGains(const Problem& problem, const EndComponents& loops);

  // The least and greatest reward, times the sign, of the choices inside.
  GainRange Rewards(uint32_t loop) const;
  // Narrows the gain to a width of `tolerance`, or as far as rounding and the run allow.
  GainRange Solve(uint32_t loop, double tolerance, Run& run);
  // 1 or -1; or 0 if the gain cannot be told from 0, given that the rewards were rounded.
  int Sign(uint32_t loop, Run& run);

  // For the states of the components solved so far.
  const ChoiceVector& choice() const { return choice_; }
  const Values& relative() const { return relative_; }

 private:
  Problem Extract(uint32_t loop) const;
  void Keep(uint32_t loop, const Gain& gain);

  const Problem& problem_;
  const EndComponents& loops_;
  Buffer<uint32_t> position_;  // within its component
  ChoiceVector choice_;
  Values relative_;
};

}  // namespace bellman
