#include "server/rpc/long_call.h"

#include "server/model/faults.h"
#include "server/rpc/decode.h"

namespace bellman::rpc {

absl::Status CheckPositive(const char* field, double value) {
  if (value > 0 && value < kInfinity) return absl::OkStatus();
  return Invalid("{} is {}, and must be a positive number", field, value);
}

absl::Status CheckLimits(const v1::Limits& limits) {
  if (!(limits.time_limit_seconds() >= 0)) {
    return Invalid("time_limit_seconds is {}, and must be 0 or more", limits.time_limit_seconds());
  }
  return limits.has_tolerance() ? CheckPositive("tolerance", limits.tolerance()) : absl::OkStatus();
}

Limits Decode(const v1::Limits& limits) {
  Limits decoded;
  if (limits.has_tolerance()) decoded.tolerance = limits.tolerance();
  if (limits.has_max_iterations()) decoded.max_iterations = limits.max_iterations();
  return decoded;
}

absl::StatusOr<std::optional<Policy>> FindPolicy(const Model& model, bool given,
                                                 const v1::Policy& policy) {
  if (!given) return std::nullopt;
  return ResolvePolicy(model, Decode(policy));
}

absl::StatusOr<std::optional<StateId>> FindState(const Model& model, bool given,
                                                 const std::string& name) {
  if (!given) return std::nullopt;
  return model.FindState(name);
}

std::optional<WarmStart> Published(const Snapshot& snapshot) {
  if (!snapshot.solved) return std::nullopt;
  return WarmStart{&snapshot.solved->revision->model, &snapshot.solved->solution};
}

}  // namespace bellman::rpc
