#pragma once

#include <absl/status/status.h>
#include <fmt/core.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/model/names.h"
#include "server/model/rows.h"

namespace bellman {

// An INVALID_ARGUMENT status.
template <typename... Args>
absl::Status Invalid(fmt::format_string<const Args&...> message, const Args&... args) {
  return absl::InvalidArgumentError(fmt::vformat(message, fmt::make_format_args(args...)));
}

// A RESOURCE_EXHAUSTED status if `count` is over `limit`. `things` is a plural.
absl::Status CheckLimit(uint64_t count, uint64_t limit, std::string_view things);

// Where a fault is, as far as that is known.
struct Place {
  uint32_t line = 0;
  std::optional<StateId> state = {};
  std::optional<uint32_t> action = {};
};

// Counts the faults in an input, and keeps the first twenty by line.
class Faults {
 public:
  template <typename... Args>
  void Add(const Place& place, fmt::format_string<const Args&...> problem, const Args&... args) {
    Record(place, problem, fmt::make_format_args(args...));
  }

  // Whether `value` is finite and within kMaxMagnitude; a fault if not. `what` is "the reward".
  bool CheckNumber(const Place& place, std::string_view what, double value);

  uint64_t count() const { return count_; }

  // OK, or an INVALID_ARGUMENT of under 7 KiB with a line for each fault. `subject` is "the model".
  absl::Status ToStatus(std::string_view subject, std::string_view source,
                        const Naming& names) const;

 private:
  struct Fault {
    Place place;
    std::string problem;
  };

  void Record(const Place& place, fmt::string_view problem, fmt::format_args args);

  std::vector<Fault> first_;
  uint64_t count_ = 0;
};

}  // namespace bellman
