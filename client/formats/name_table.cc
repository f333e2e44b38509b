#include "client/formats/name_table.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "client/formats/numbers.h"
#include "server/base/unicode.h"

namespace bellman::formats {
namespace {

constexpr uint64_t kNotWhole = UINT64_MAX;

uint64_t WholeValue(std::string_view name) {
  if (name.size() > 1 && name.front() == '0') return kNotWhole;
  return ParseCount(name).value_or(kNotWhole);
}

}  // namespace

uint32_t NameTable::Intern(std::string_view name) {
  // Most large tables number their states, and an array is several times faster than hashing. It
  // reaches only so far as keeps it in proportion to the names.
  const uint64_t value = WholeValue(name);
  if (value < (1 << 16) + 16 * uint64_t{size()}) {
    if (value >= by_value_.size()) by_value_.resize(value + 1);
    uint32_t& slot = by_value_[value];
    if (slot != 0) return slot - 1;
    const std::optional<uint32_t> hashed = Find(name);
    slot = 1 + hashed.value_or(size());
    if (!hashed) names_.emplace_back(name);
    return slot - 1;
  }
  const auto [place, added] =
      by_name_.try_emplace(absl::string_view(name.data(), name.size()), size());
  if (!added) return place->second;
  if (!std::ranges::all_of(name, absl::ascii_isascii)) {
    if (std::string composed = Composed(name); composed != name) {
      const uint32_t number = by_name_.try_emplace(std::move(composed), size()).first->second;
      if (number < size()) return by_name_[std::string(name)] = number;
    }
  }
  all_whole_ = all_whole_ && value != kNotWhole;
  names_.emplace_back(name);
  return size() - 1;
}

std::optional<uint32_t> NameTable::Find(std::string_view name) const {
  const uint64_t value = WholeValue(name);
  if (value < by_value_.size() && by_value_[value] != 0) return by_value_[value] - 1;
  const auto known = by_name_.find(absl::string_view(name.data(), name.size()));
  return known == by_name_.end() ? std::nullopt : std::optional(known->second);
}

}  // namespace bellman::formats
