#include "server/model/faults.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "server/model/limits.h"
#include "server/model/quote.h"

namespace bellman {
namespace {

constexpr size_t kFaultsShown = 20;
constexpr size_t kMessageBudget = 7 * 1024 - 64;

// Faults with no line come last.
uint32_t Rank(const Place& place) {
  return place.line == 0 ? std::numeric_limits<uint32_t>::max() : place.line;
}

std::string Describe(const Place& place, const std::string& source, const Naming& names) {
  std::string text = source;
  if (place.line != 0) text += fmt::format("{}{}", source.empty() ? "line " : ":", place.line);
  if (!text.empty()) text += ": ";
  if (!place.state) return text;
  text += "state " + Quote(names.states[*place.state]);
  const std::string action = place.action ? names.actions[*place.action] : "";
  if (!action.empty()) text += ", action " + Quote(action);
  return text + ": ";
}

}  // namespace

absl::Status CheckLimit(uint64_t count, uint64_t limit, std::string_view things) {
  if (count <= limit) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      fmt::format("{} {} are more than the limit of {}", count, things, limit));
}

void Faults::Record(const Place& place, fmt::string_view problem, fmt::format_args args) {
  ++count_;
  if (first_.size() == kFaultsShown) {
    if (Rank(place) >= Rank(first_.back().place)) return;
    first_.pop_back();
  }
  const auto later = std::ranges::upper_bound(first_, Rank(place), {},
                                              [](const Fault& fault) { return Rank(fault.place); });
  first_.insert(later, {place, fmt::vformat(problem, args)});
}

bool Faults::CheckNumber(const Place& place, std::string_view what, double value) {
  if (std::abs(value) <= kMaxMagnitude) return true;
  if (std::isnan(value)) {
    Add(place, "{} is NaN", what);
  } else if (std::isinf(value)) {
    Add(place, "{} is infinite", what);
  } else {
    Add(place, "{} is {}; beyond the limit of {}, values could overflow", what, value,
        kMaxMagnitude);
  }
  return false;
}

absl::Status Faults::ToStatus(std::string_view subject, std::string_view source,
                              const Naming& names) const {
  if (count_ == 0) return absl::OkStatus();
  const std::string clipped = ClipSource(source);
  std::string text = count_ == 1 ? "" : fmt::format("{} has {} faults:", subject, count_);
  uint64_t shown = 0;
  for (const auto& [place, problem] : first_) {
    const std::string line = Describe(place, clipped, names) + problem;
    if (EncodedSize(text) + EncodedSize(line) > kMessageBudget) break;
    if (!text.empty()) text += '\n';
    text += line;
    ++shown;
  }
  if (shown < count_) text += fmt::format("\nand {} more", count_ - shown);
  return absl::InvalidArgumentError(text);
}

}  // namespace bellman
