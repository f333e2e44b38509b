#include "client/formats/csv_names.h"

#include <algorithm>

#include "client/formats/numbers.h"
#include "client/formats/text.h"

namespace bellman::formats {
namespace {

// Looks past apostrophes, so that a name which only seems guarded gets a guard of its own.
bool NeedsGuard(std::string_view name) {
  name.remove_prefix(std::min(name.find_first_not_of('\''), name.size()));
  if (name.empty()) return false;
  if (Trim(name).size() != name.size()) return true;
  const char first = name.front();
  if (first == '+' || first == '-') return !IsDigit(name.back()) || !ParseDecimal(name);
  return first == '=' || first == '@' || first == '\r';
}

}  // namespace

void AppendName(std::string& line, std::string_view name) {
  line += NeedsGuard(name) ? "\"'" : "\"";
  for (const char c : name) {
    if (c == '"') line += c;
    line += c;
  }
  line += '"';
}

bool IsGuarded(std::string_view text) { return text.starts_with('\'') && NeedsGuard(text); }

}  // namespace bellman::formats
