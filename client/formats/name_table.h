#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bellman::formats {

// Numbers names from 0, in the order that they are first seen. Of the ways that Unicode can spell
// one name, the first seen stands for all.
class NameTable {
 public:
  uint32_t Intern(std::string_view name);
  std::optional<uint32_t> Find(std::string_view name) const;
  // Starts to fetch what looking up `name` will need.
  void Prefetch(std::string_view name) const;

  uint32_t size() const { return begins_.size() - 1; }
  // Valid until the next new name.
  std::string_view operator[](uint32_t number) const {
    return {text_.data() + begins_[number], begins_[number + 1] - begins_[number]};
  }

  // Whether every name is a whole number in its plain form: no sign, no leading zero.
  bool all_whole() const { return all_whole_; }

 private:
  using ShortName = std::array<uint32_t, 3>;

  static bool Shorten(std::string_view name, ShortName& key);
  uint32_t InternLong(std::string_view name);

  std::string text_;
  std::vector<size_t> begins_ = {0};
  bool all_whole_ = true;
  // Looking names up is most of the cost of a large table, so each kind has the smallest index.
  std::vector<uint32_t> by_value_;  // For small whole numbers: one more than their number.
  absl::flat_hash_map<ShortName, uint32_t> by_short_name_;
  absl::flat_hash_map<std::string, uint32_t> by_long_name_;
};

}  // namespace bellman::formats
