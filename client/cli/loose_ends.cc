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
  for (int row = 0; row < table.states_size(); ++row) {
    const uint32_t next = table.next_states(row);
    if (const size_t last = std::max(table.states(row), next); last >= states_.size()) {
      states_.resize(last + 1);
    }
    states_[table.states(row)].acted_in = true;
    const bool ends = !table.terminated().empty() && table.terminated(row);
    const bool faulty = std::isnan(table.probabilities(row));  // and so reported already
    if (!ends && !faulty && !states_[next].reached) {
      states_[next].reached = true;
      states_[next].line = table.lines().empty() ? 0 : table.lines(row);
    }
  }
  for (const uint32_t state : request.states().terminal_values().states()) {
    if (state < states_.size()) {
      states_[state].reached = false;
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
  bool has_lines = false;
  for (size_t number = 0; complete_ && number < states_.size(); ++number) {
    const State& state = states_[number];
    if (state.acted_in || !state.reached || ++count > kMostListed) {
      continue;
    }
    has_lines = state.line != 0;
    list +=
        fmt::format("  {}\n", render::Printable(formats::Location(path, state.line) +
                                                "the next state " + formats::Quote(Name(number))));
  }
  if (count == 0) {
    return "";
  }
  return fmt::format(
      "bellman: warning: episodes end for free in {} that no line starts from:\n{}{}"
      "  Check the spelling. If it is right, {} says so.\n",
      render::Counted(count, "state"), list,
      count > kMostListed ? fmt::format("  … and {} more\n", count - kMostListed) : "",
      has_lines ? "a column \"terminated\" with TRUE there" : "listing it among the states");
}

}  // namespace bellman::cli
