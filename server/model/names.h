#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bellman {

// Distinct names, numbered from 0, and found in constant time.
class NameTable {
 public:
  NameTable();
  NameTable(const NameTable& other);
  NameTable& operator=(const NameTable&) = delete;
  ~NameTable();

  // The name's number. A new name gets the next one.
  uint32_t Intern(std::string_view name);
  std::optional<uint32_t> Find(std::string_view name) const;

  uint32_t size() const { return static_cast<uint32_t>(begin_.size() - 1); }
  std::string_view operator[](uint32_t number) const {
    return {text_.data() + begin_[number], begin_[number + 1] - begin_[number]};
  }

  uint64_t MemoryBytes() const;

 private:
  struct Index;

  std::string text_;
  std::vector<uint64_t> begin_ = {0};
  std::unique_ptr<Index> index_;
};

// What things of one kind are called: their names or, if they have none, their numbers in decimal.
struct Names {
  std::shared_ptr<const NameTable> table = {};

  std::string operator[](uint32_t number) const;
  // Without a table, any number in its plain decimal form is found.
  std::optional<uint32_t> Find(std::string_view name) const;
};

struct Naming {
  Names states = {};
  Names actions = {};
};

}  // namespace bellman
