// Pictures made of characters.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "client/render/value_map.h"

namespace bellman::render {

// Where text is shown.
struct Screen {
  size_t columns = 100;
  size_t rows = 48;
  bool colour = false;
};

// A map as values with arrows, or as arrows and the range of values if those do not fit.
std::string TerminalMap(const ValueMap& map, const MapStyle& style, const Screen& screen);

// A bar for each bin, with the bin that holds `exact` marked. `edges` is one longer than `counts`.
std::string TerminalHistogram(std::span<const double> edges, std::span<const uint64_t> counts,
                              std::optional<double> exact, const Screen& screen);

// One line of progress, narrower than `columns`. There is no bar if the fraction is unknown.
std::string ProgressLine(std::string_view activity, std::optional<double> fraction,
                         std::string_view detail, size_t columns);

}  // namespace bellman::render
