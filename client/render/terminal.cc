#include "client/render/terminal.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "client/render/numbers.h"
#include "client/render/table.h"
#include "client/render/text.h"

namespace bellman::render {
namespace {

constexpr int kDecimalsToDrop = 3;  // a map is for seeing the whole; tables have every digit
constexpr size_t kValuePadding = 4;

std::string Repeated(std::string_view piece, size_t count) {
  std::string out;
  for (size_t i = 0; i < count; ++i) {
    out += piece;
  }
  return out;
}

// Black on the nearest of the 216 colours that every colour terminal has.
std::string Painted(const std::string& text, Colour colour) {
  const auto level = [](int channel) {
    return channel < 48 ? 0 : std::max(1, (channel - 35) / 40);
  };
  const int code = 16 + (36 * level(colour.red)) + (6 * level(colour.green)) + level(colour.blue);
  return fmt::format("\x1b[38;5;16;48;5;{}m{}\x1b[0m", code, text);
}

size_t WidestValue(const ValueMap& map, int decimals) {
  size_t widest = 1;
  for (const double value : map.values) {
    widest = std::isnan(value) ? widest : std::max(widest, FormatValue(value, decimals).size());
  }
  return widest;
}

// A cell's text; its arrow alone if `value_width` is 0.
std::string CellText(const ValueMap& map, size_t cell, int decimals, size_t value_width) {
  if (map.IsWall(cell)) {
    return value_width == 0 ? "#" : fmt::format(" {} ", std::string(value_width + 2, '#'));
  }
  const int8_t move = map.moves[cell];
  const std::string_view arrow = move < 0 ? "•" : kMoves.at(move).arrow;
  return value_width == 0 ? std::string(arrow)
                          : fmt::format(" {:>{}} {} ", FormatValue(map.values[cell], decimals),
                                        value_width, arrow);
}

}  // namespace

std::string TerminalMap(const ValueMap& map, const MapStyle& style, const Screen& screen) {
  const auto fits = [&](size_t cell_width) { return cell_width * map.width <= screen.columns; };
  int decimals = style.decimals;
  size_t value_width = WidestValue(map, decimals);
  while (!fits(value_width + kValuePadding) &&
         decimals > std::max(0, style.decimals - kDecimalsToDrop)) {
    value_width = WidestValue(map, --decimals);
  }
  value_width = fits(value_width + kValuePadding) ? value_width : 0;
  const std::string_view spacer = value_width == 0 && fits(2) ? " " : "";

  const ColourScale scale({&map, 1}, style.minimize);
  std::string out;
  for (size_t cell = 0; cell < map.values.size(); ++cell) {
    const std::string text = CellText(map, cell, decimals, value_width).append(spacer);
    out += screen.colour && !map.IsWall(cell) ? Painted(text, scale.At(map.values[cell])) : text;
    if ((cell + 1) % map.width == 0) {
      out.erase(out.find_last_not_of(' ') + 1);
      out += '\n';
    }
  }
  if (value_width == 0) {
    out += fmt::format("Values run from {} to {}.\n", FormatValue(scale.low(), decimals),
                       FormatValue(scale.high(), decimals));
  }
  return out;
}

std::string TerminalHistogram(std::span<const double> edges, std::span<const uint64_t> counts,
                              std::optional<double> exact, const Screen& screen) {
  if (counts.empty()) {
    return "";
  }
  const int decimals = SupportedDecimals((edges[1] - edges[0]) / 200);
  const auto edge = [&](size_t i) {
    return edges[1] > edges[0] ? FormatValue(edges[i], decimals) : FormatNumber(edges[i]);
  };
  const auto longest = static_cast<double>(std::clamp<size_t>(screen.columns, 60, 90) - 50);
  const auto most = static_cast<double>(std::max<uint64_t>(1, std::ranges::max(counts)));
  double unmarked = exact.value_or(NAN);
  Table table;
  table.AddColumn("from", Table::Align::kRight);
  table.AddColumn("to", Table::Align::kRight);
  table.AddColumn("episodes", Table::Align::kRight);
  table.AddColumn("");
  // Empty bins at either end say nothing.
  const auto is_used = [](uint64_t count) { return count > 0; };
  const size_t end = counts.rend() - std::find_if(counts.rbegin(), counts.rend(), is_used);
  for (size_t bin = std::ranges::find_if(counts, is_used) - counts.begin(); bin < end; ++bin) {
    const auto length = static_cast<size_t>(longest * static_cast<double>(counts[bin]) / most);
    std::string bar = length == 0 && counts[bin] > 0 ? "▏" : Repeated("█", length);
    if (unmarked >= edges[bin] && unmarked <= edges[bin + 1]) {
      bar += " ◂ exact value";
      unmarked = NAN;
    }
    table.Add(edge(bin));
    table.Add(edge(bin + 1));
    table.Add(FormatCount(counts[bin]));
    table.Add(bar);
  }
  return table.Draw(screen.columns);
}

std::string ProgressLine(std::string_view activity, std::optional<double> fraction,
                         std::string_view detail, size_t columns) {
  constexpr size_t kBar = 20;
  std::string line(activity);
  if (fraction && !std::isnan(*fraction)) {
    const double share = std::clamp(*fraction, 0.0, 1.0);
    const auto done = static_cast<size_t>(share * kBar);
    line += fmt::format(" {}{} {:3.0f}%", Repeated("█", done), Repeated("░", kBar - done),
                        std::floor(100 * share));
  }
  return Clipped(Printable(line.append("  ").append(detail)), std::max<size_t>(columns, 2) - 1);
}

}  // namespace bellman::render
