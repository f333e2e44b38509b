#include "client/formats/csv_names.h"

#include <absl/strings/ascii.h>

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

// A spreadsheet that splits lines at semicolons or tabs takes no notice of our quotes, so a cell
// can also start inside a name. Harmless names such as (1;-2) are left alone.
bool NeedsGuardAfter(char before, std::string_view rest) {
  if (before != ';' && before != '\t' && before != '\n' && before != '\r') return false;
  rest.remove_prefix(std::min(rest.find_first_not_of("'\""), rest.size()));
  if (rest.starts_with('=') || rest.starts_with('@')) return true;
  return (rest.starts_with('+') || rest.starts_with('-')) &&
         std::ranges::any_of(rest.substr(0, rest.find(before)), absl::ascii_isalpha);
}

}  // namespace

void AppendName(std::string& line, std::string_view name) {
  line += NeedsGuard(name) ? "\"'" : "\"";
  for (size_t i = 0; i < name.size(); ++i) {
    if (name[i] == '"') line += '"';
    line += name[i];
    if (NeedsGuardAfter(name[i], name.substr(i + 1))) line += '\'';
  }
  line += '"';
}

std::string NameOfField(std::string_view text) {
  text = text.starts_with('\'') && NeedsGuard(text) ? text.substr(1) : Trim(text);
  std::string name;
  for (size_t i = 0; i < text.size(); ++i) {
    if (i == 0 || text[i] != '\'' || !NeedsGuardAfter(text[i - 1], text.substr(i))) name += text[i];
  }
  return name;
}

}  // namespace bellman::formats
