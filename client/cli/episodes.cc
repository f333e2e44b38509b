#include "client/cli/episodes.h"

#include <fmt/core.h>

#include <cmath>
#include <memory>
#include <utility>

#include "client/cli/describe.h"
#include "client/render/numbers.h"

namespace bellman::cli {
namespace {

using render::Cell;
using render::FormatCount;
using render::FormatNumber;

}  // namespace

std::string DescribeMean(const v1::Simulation& simulation) {
  const double error = simulation.standard_error();
  if (!(error > std::abs(simulation.mean()) * 1e-12) || !std::isfinite(error)) {
    return FormatNumber(simulation.mean());
  }
  const int decimals = render::SupportedDecimals(error / 200);  // two digits of the error
  return render::FormatValue(simulation.mean(), decimals) + " ± " +
         render::FormatValue(error, decimals);
}

std::string DescribeSimulation(const v1::Simulation& simulation) {
  std::string text =
      fmt::format("Mean return: {} (standard deviation {})\n", DescribeMean(simulation),
                  FormatNumber(std::sqrt(simulation.variance()), 4));
  if (simulation.criterion().average()) {
    text += "A return here is an episode's average per move, which nears the gain as it goes on.\n";
  } else if (simulation.truncated() > 0) {
    text += fmt::format("{} cut off at {}{}\n", render::Counted(simulation.truncated(), "episode"),
                        render::Counted(simulation.max_steps(), "move"),
                        simulation.mean_estimates_value()
                            ? ", too late to matter."
                            : ": the mean is NOT an estimate of the value.");
  }
  std::string quantiles;
  for (const v1::Quantile& quantile : simulation.quantiles()) {
    const double level = quantile.level();
    if (level != 0.01 && level != 0.99) {
      quantiles += fmt::format("{}{} {}", quantiles.empty() ? "" : ", ",
                               level == 0   ? "least"
                               : level == 1 ? "most"
                                            : render::FormatShare(level),
                               FormatNumber(quantile.value(), 4));
    }
  }
  const std::string longest = FormatCount(simulation.max_length());
  text += "Quantiles: " + quantiles + "\nMoves: ";
  text +=
      simulation.min_length() == simulation.max_length()
          ? longest + " in every episode\n"
          : fmt::format("{} on average, from {} to {}\n", FormatNumber(simulation.mean_length(), 4),
                        FormatCount(simulation.min_length()), longest);
  if (simulation.endings_size() > 0) {
    text += "Ends in: " + ShareList(simulation.endings()) + "\n";
  }
  return text;
}

void Episodes::Add(const v1::Trajectory& piece) {
  if (episodes_.empty() || episodes_.back().episode() != piece.episode()) {
    episodes_.push_back(piece);
    return;
  }
  const std::string start = episodes_.back().start_state();
  episodes_.back().MergeFrom(piece);
  episodes_.back().set_start_state(start);
}

render::Sheet Episodes::Sheet() const {
  auto moves = std::make_shared<std::vector<std::pair<const v1::Trajectory*, int>>>();
  for (const v1::Trajectory& episode : episodes_) {
    for (int move = 0; move < episode.actions_size(); ++move) {
      moves->emplace_back(&episode, move);
    }
  }
  const auto column = [&](const char* name, Cell (*cell)(const v1::Trajectory&, int)) {
    return render::Column{
        name, [moves, cell](int row) { return cell(*(*moves)[row].first, (*moves)[row].second); }};
  };
  using Episode = const v1::Trajectory&;
  return {static_cast<int>(moves->size()),
          {column("episode", [](Episode e, int) { return Cell(e.episode()); }),
           column("move", [](Episode, int i) { return Cell(static_cast<uint64_t>(i) + 1); }),
           column("state",
                  [](Episode e, int i) { return Cell(i > 0 ? e.states(i - 1) : e.start_state()); }),
           column("action", [](Episode e, int i) { return Cell(e.actions(i)); }),
           column("next_state", [](Episode e, int i) { return Cell(e.states(i)); }),
           column("reward", [](Episode e, int i) { return Cell(e.rewards(i)); }),
           column("return", [](Episode e, int i) { return Cell(e.running_returns(i)); })}};
}

std::vector<uint32_t> Episodes::FirstPath() const {
  const v1::Trajectory& episode = episodes_.at(0);
  std::vector<uint32_t> cells = {static_cast<uint32_t>(std::stoul(episode.start_state()))};
  for (const std::string& cell : episode.states()) {
    cells.push_back(std::stoul(cell));
  }
  return cells;
}

std::string Episodes::DescribeFirst() const {
  const v1::Trajectory& episode = episodes_.at(0);
  const int moves = episode.running_returns_size();
  return render::Counted(moves, "move") + (episode.truncated() ? " (cut off)" : "") +
         (moves > 0 ? ", return " + FormatNumber(episode.running_returns(moves - 1), 4) : "");
}

}  // namespace bellman::cli
