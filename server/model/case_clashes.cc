#include "server/model/case_clashes.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>

#include <algorithm>
#include <clocale>
#include <cstdlib>
#include <cwctype>
#include <map>
#include <string>

#include "server/model/quote.h"

namespace bellman {
namespace {

// Sets `key` to bytes that are the same for names that differ only in letter case.
void FoldCase(std::string_view name, std::string& key) {
  static const locale_t kUtf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  key = name;
  absl::AsciiStrToLower(&key);
  if (std::ranges::all_of(key, absl::ascii_isascii) || kUtf8 == nullptr) return;
  std::wstring wide(key.size(), L'\0');
  const locale_t before = uselocale(kUtf8);
  const size_t size = std::mbstowcs(wide.data(), key.c_str(), wide.size());
  uselocale(before);
  if (size > wide.size() || key.find('\0') != std::string::npos) return;
  for (wchar_t& letter : wide) letter = static_cast<wchar_t>(towlower_l(letter, kUtf8));
  key.assign(reinterpret_cast<const char*>(wide.data()), sizeof(wchar_t) * size);
}

struct Clash {
  StateId other;
  uint32_t line = 0;
};

std::map<StateId, Clash> FindClashes(const NameTable& names, const std::vector<bool>& vouched_for) {
  absl::flat_hash_map<std::string, StateId> suspects;
  std::map<StateId, Clash> clashes;
  std::string key;
  for (StateId state = 0; state < names.size(); ++state) {
    if (vouched_for[state]) continue;
    FoldCase(names[state], key);
    const auto [first, is_new] = suspects.try_emplace(key, state);
    if (!is_new) clashes.try_emplace(state, Clash{first->second});
  }
  for (StateId state = 0; !suspects.empty() && state < names.size(); ++state) {
    if (!vouched_for[state]) continue;
    FoldCase(names[state], key);
    const auto suspect = suspects.find(key);
    if (suspect != suspects.end()) clashes.try_emplace(suspect->second, Clash{state});
  }
  return clashes;
}

}  // namespace

void ReportCaseClashes(const NameTable& names, const std::vector<bool>& vouched_for,
                       const TableGrouper& table, Faults& faults) {
  std::map<StateId, Clash> clashes = FindClashes(names, vouched_for);
  if (clashes.empty()) return;
  table.ForEachArrival([&](StateId state, uint32_t line) {
    const auto found = clashes.find(state);
    if (found == clashes.end()) return;
    uint32_t& first = found->second.line;
    if (first == 0 || line < first) first = line;
  });
  for (const auto& [state, clash] : clashes) {
    faults.Add({clash.line, state},
               "it would be terminal, and differs from the state {} only in letter case",
               Quote(names[clash.other]));
  }
}

}  // namespace bellman
