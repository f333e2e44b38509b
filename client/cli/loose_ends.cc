#include "client/cli/loose_ends.h"

#include <fmt/core.h>

#include <algorithm>

#include "client/formats/messages.h"
#include "client/render/numbers.h"
#include "client/render/text.h"

namespace bellman::cli {
namespace {

constexpr uint64_t kMostListed = 5;

}  // namespace

void LooseEnds::Add(const v1::TableChunk& table) {
  for (int row = 0; row < table.lines_size(); ++row) {
    const uint32_t next = table.next_states(row);
    if (const size_t last = std::max(table.states(row), next); last >= acted_in_.size()) {
      acted_in_.resize(last + 1);
      first_lines_.resize(last + 1);
    }
    acted_in_[table.states(row)] = true;
    const bool ends = !table.terminated().empty() && table.terminated(row);
    if (!ends && !acted_in_[next] && first_lines_[next] == 0) {
      first_lines_[next] = table.lines(row);
    }
  }
}

std::string LooseEnds::Warning(const std::string& path, const v1::ModelSummary& model) const {
  std::string list;
  uint64_t count = 0;
  int terminal = -1;  // The summary names the first terminal states, in order.
  for (size_t state = 0; state < acted_in_.size(); ++state) {
    terminal += acted_in_[state] ? 0 : 1;
    if (acted_in_[state] || first_lines_[state] == 0 || ++count > kMostListed) {
      continue;
    }
    const std::string name = terminal < model.terminal_states_size()
                                 ? " " + formats::Quote(model.terminal_states(terminal))
                                 : "";
    list += fmt::format("  {}\n", render::Printable(formats::Location(path, first_lines_[state]) +
                                                    "the next state" + name));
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
