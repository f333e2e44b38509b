#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bellman::formats {

// Numbers names from 0, in the order that they are first seen. Of the ways that Unicode can
// spell one name, the first seen stands for all.
class NameTable {
 public:
  uint32_t Intern(std::string_view name);
  std::optional<uint32_t> Find(std::string_view name) const;
  // Starts to fetch what looking up `name` will need.
  void Prefetch(std::string_view name) const {
    by_name_.prefetch(absl::string_view(name.data(), name.size()));
  }

  uint32_t size() const { return names_.size(); }
  const std::string& operator[](uint32_t number) const { return names_[number]; }

  // Whether every name is a whole number in its plain form: no sign, no leading zero.
  bool all_whole() const { return all_whole_; }

 private:
  std::deque<std::string> names_;
  // With its own copies: a short name then sits in the slot, which saves a miss of the cache.
  absl::flat_hash_map<std::string, uint32_t> by_name_;
  // For names that are small whole numbers, in place of `by_name_`: one more than their number.
  std::vector<uint32_t> by_value_;
  bool all_whole_ = true;
};

}  // namespace bellman::formats
