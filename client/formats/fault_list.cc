#include "client/formats/fault_list.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <algorithm>

#include "client/formats/messages.h"

namespace bellman::formats {
namespace {

constexpr size_t kListedFaults = 20;
constexpr size_t kPathEnd = 24;

}  // namespace

void FaultList::Add(uint32_t line, std::string_view what) {
  if (count_ > 0 && line == last_line_) return;
  last_line_ = line;
  if (++count_ <= kListedFaults) faults_.push_back({Location(path_, line), std::string(what)});
}

absl::Status FaultList::status() const {
  if (empty()) return absl::OkStatus();
  std::vector<std::string> lines;
  for (const Fault& fault : faults_) lines.push_back(fault.location + fault.what);
  if (count_ > faults_.size()) lines.push_back(fmt::format("and {} more", count_ - faults_.size()));
  return absl::InvalidArgumentError(absl::StrJoin(lines, "\n"));
}

absl::Status FaultList::MergeWith(const absl::Status& verdict) const {
  if (empty()) return verdict;
  if (!absl::IsInvalidArgument(verdict)) return status();
  std::vector<std::string> lines = absl::StrSplit(verdict.message(), '\n');
  const bool is_cut_short = lines.back().starts_with("and ");
  for (const Fault& fault : faults_) {
    // The server keeps only the end of a long path.
    const std::string_view location = fault.location;
    const std::string_view end =
        location.substr(location.size() - std::min(location.size(), kPathEnd));
    const auto same_line = std::ranges::find_if(
        lines, [&](const std::string& line) { return line.find(end) != std::string::npos; });
    if (same_line != lines.end()) {
      same_line->replace(same_line->find(end) + end.size(), std::string::npos, fault.what);
    } else if (!is_cut_short) {
      lines.push_back(fault.location + fault.what);
    }
  }
  return absl::InvalidArgumentError(absl::StrJoin(lines, "\n"));
}

}  // namespace bellman::formats
