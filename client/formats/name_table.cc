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

absl::string_view ForAbseil(std::string_view name) { return {name.data(), name.size()}; }

}  // namespace

// A short name is ASCII without NUL, and fits in `key`.
bool NameTable::Shorten(std::string_view name, ShortName& key) {
  if (name.size() > sizeof(key)) return false;
  uint64_t low = 0;
  uint32_t high = 0;
  for (const unsigned char c : name) {
    if (c == 0 || c > 127) return false;
    high = high << 8 | low >> 56;
    low = low << 8 | c;
  }
  key = {static_cast<uint32_t>(low), static_cast<uint32_t>(low >> 32), high};
  return true;
}

uint32_t NameTable::Intern(std::string_view name) {
  const uint64_t value = WholeValue(name);
  uint32_t number = 0;
  if (value < (1 << 16) + 16 * uint64_t{size()}) {  // The array stays in proportion to the names.
    if (value >= by_value_.size()) by_value_.resize(value + 1);
    if (by_value_[value] == 0) by_value_[value] = 1 + Find(name).value_or(size());
    number = by_value_[value] - 1;
  } else if (ShortName key; Shorten(name, key)) {
    number = by_short_name_.try_emplace(key, size()).first->second;
  } else {
    number = InternLong(name);
  }
  if (number == size()) {
    all_whole_ = all_whole_ && value != kNotWhole;
    begins_.push_back(text_.append(name).size());
  }
  return number;
}

// A name that is not in its composed form shares a number with that form.
uint32_t NameTable::InternLong(std::string_view name) {
  const auto [place, added] = by_long_name_.try_emplace(ForAbseil(name), size());
  if (!added || std::ranges::all_of(name, absl::ascii_isascii)) return place->second;
  const uint32_t number = by_long_name_.try_emplace(Composed(name), size()).first->second;
  return by_long_name_[ForAbseil(name)] = number;
}

std::optional<uint32_t> NameTable::Find(std::string_view name) const {
  const auto find = [](const auto& index, const auto& key) {
    const auto found = index.find(key);
    return found == index.end() ? std::nullopt : std::optional(found->second);
  };
  const uint64_t value = WholeValue(name);
  if (value < by_value_.size() && by_value_[value] != 0) return by_value_[value] - 1;
  ShortName key;
  return Shorten(name, key) ? find(by_short_name_, key) : find(by_long_name_, ForAbseil(name));
}

void NameTable::Prefetch(std::string_view name) const {
  ShortName key;
  Shorten(name, key) ? by_short_name_.prefetch(key) : by_long_name_.prefetch(ForAbseil(name));
}

}  // namespace bellman::formats
