#include "client/cli/loose_ends.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "client/formats/messages.h"
#include "client/render/numbers.h"
#include "client/render/text.h"

namespace bellman::cli {
namespace {

constexpr uint64_t kMostListed = 5;

}  // namespace

void LooseEnds::Add(const v1::UploadSessionRequest& request) {
  complete_ = request.complete();
  for (const std::string& name : request.names().states()) {
    name_starts_.push_back((names_ += name).size());
  }
  const v1::TableChunk& table = request.table();
  for (int row = 0; row < table.lines_size(); ++row) {
    const uint32_t next = table.next_states(row);
    if (const size_t last = std::max(table.states(row), next); last >= acted_in_.size()) {
      acted_in_.resize(last + 1);
      first_lines_.resize(last + 1);
    }
    acted_in_[table.states(row)] = true;
    const bool ends = !table.terminated().empty() && table.terminated(row);
    const bool faulty = std::isnan(table.probabilities(row));  // and so reported already
    if (!ends && !faulty && !acted_in_[next] && first_lines_[next] == 0) {
      first_lines_[next] = table.lines(row);
    }
  }
}

std::string LooseEnds::Name(size_t state) const {
  return state + 1 < name_starts_.size()
             ? names_.substr(name_starts_[state], name_starts_[state + 1] - name_starts_[state])
             : std::to_string(state);
}

std::string LooseEnds::Warning(const std::string& path) const {
  std::string list;
  uint64_t count = 0;
  for (size_t state = 0; complete_ && state < acted_in_.size(); ++state) {
    if (!acted_in_[state] && first_lines_[state] != 0 && ++count <= kMostListed) {
      list +=
          fmt::format("  {}\n", render::Printable(formats::Location(path, first_lines_[state]) +
                                                  "the next state " + formats::Quote(Name(state))));
    }
  }
  if (count == 0) {
    return "";
  }
  return fmt::format(
      "bellman: warning: episodes end for free in {} that no line starts from:\n{}{}"
      "  Check the spelling. If it is right, a column \"terminated\" with TRUE there says so.\n",
      render::Counted(count, "state"), list,
      count > kMostListed ? fmt::format("  … and {} more\n", count - kMostListed) : "");
}

}  // namespace bellman::cli
