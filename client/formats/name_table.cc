#include "client/formats/name_table.h"

#include "client/formats/numbers.h"

namespace bellman::formats {
namespace {

// Most large tables number their states, and an array is several times faster than hashing.
constexpr uint64_t kMaxIndexedValue = uint64_t{1} << 24;

std::optional<uint64_t> WholeValue(std::string_view name) {
  if (name.size() > 1 && name.front() == '0') return std::nullopt;
  return ParseCount(name);
}

}  // namespace

uint32_t NameTable::Intern(std::string_view name) {
  const std::optional<uint64_t> value = WholeValue(name);
  if (value && *value < kMaxIndexedValue) {
    if (*value >= by_value_.size()) by_value_.resize(*value + 1);
    uint32_t& slot = by_value_[*value];
    if (slot == 0) {
      names_.emplace_back(name);
      slot = names_.size();
    }
    return slot - 1;
  }
  if (const auto known = by_name_.find(name); known != by_name_.end()) return known->second;
  all_whole_ = all_whole_ && value;
  const uint32_t number = size();
  by_name_.emplace(names_.emplace_back(name), number);
  return number;
}

std::optional<uint32_t> NameTable::Find(std::string_view name) const {
  const std::optional<uint64_t> value = WholeValue(name);
  if (value && *value < by_value_.size() && by_value_[*value] != 0) return by_value_[*value] - 1;
  const auto known = by_name_.find(name);
  return known == by_name_.end() ? std::nullopt : std::optional(known->second);
}

}  // namespace bellman::formats
