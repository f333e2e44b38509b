#include "server/model/names.h"

#include <absl/container/flat_hash_set.h>
#include <absl/hash/hash.h>
#include <absl/strings/string_view.h>

#include <charconv>

#include "server/base/unicode.h"

namespace bellman {

// Holds numbers alone, and reads their names from the table.
struct NameTable::Index {
  struct Key {
    const NameTable* table;
    std::string_view Text(std::string_view name) const { return name; }
    std::string_view Text(uint32_t number) const { return (*table)[number]; }
  };
  struct Hash : Key {
    using is_transparent = void;
    size_t operator()(auto name) const {
      const std::string_view text = Text(name);
      return absl::HashOf(absl::string_view(text.data(), text.size()));
    }
  };
  struct Equal : Key {
    using is_transparent = void;
    bool operator()(auto left, auto right) const { return Text(left) == Text(right); }
  };

  explicit Index(const NameTable* table) : numbers(0, Hash{{table}}, Equal{{table}}) {}

  absl::flat_hash_set<uint32_t, Hash, Equal> numbers;
};

NameTable::NameTable() : index_(std::make_unique<Index>(this)) {}

NameTable::NameTable(const NameTable& other) : NameTable() {
  for (uint32_t number = 0; number < other.size(); ++number) Intern(other[number]);
}

NameTable::~NameTable() = default;

uint32_t NameTable::Intern(std::string_view name) {
  return *index_->numbers.lazy_emplace(name, [&](const auto& construct) {
    text_ += name;
    begin_.push_back(text_.size());
    construct(size() - 1);
  });
}

std::optional<uint32_t> NameTable::Find(std::string_view name) const {
  const auto found = index_->numbers.find(name);
  if (found == index_->numbers.end()) return std::nullopt;
  return *found;
}

uint64_t NameTable::MemoryBytes() const {
  return text_.capacity() + sizeof(uint64_t) * begin_.capacity() +
         (sizeof(uint32_t) + 1) * index_->numbers.capacity();
}

std::string Names::operator[](uint32_t number) const {
  return table && number < table->size() ? std::string((*table)[number]) : std::to_string(number);
}

std::optional<uint32_t> Names::Find(std::string_view name) const {
  if (table) {
    std::optional<uint32_t> found = table->Find(name);
    if (!found) found = table->Find(Composed(name));
    return found ? found : table->Find(Decomposed(name));
  }
  if (name.size() > 1 && name.front() == '0') return std::nullopt;
  uint32_t number = 0;
  const char* const last = name.data() + name.size();
  const auto [stop, error] = std::from_chars(name.data(), last, number);
  if (error != std::errc() || stop != last) return std::nullopt;
  return number;
}

}  // namespace bellman
