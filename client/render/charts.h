// SVG charts. Points that an axis cannot show, such as infinities, are left out.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "client/render/svg.h"

namespace bellman::render {

struct Series {
  std::string name;
  std::vector<Point> points;
};

struct ChartStyle {
  std::string x_label;
  std::string y_label;
  bool logarithmic = false;  // the y axis
  bool joined = true;        // lines, not dots alone
};

// Series over whole-numbered x, each in its own colour.
std::string SeriesChart(std::span<const Series> series, const ChartStyle& style,
                        const Heading& heading);

// A place on the x axis to point out.
struct Marker {
  std::string name;
  double x;
};

// A histogram of returns. `edges` is one longer than `counts`.
std::string HistogramChart(std::span<const double> edges, std::span<const uint64_t> counts,
                           std::span<const Marker> markers, const Heading& heading);

}  // namespace bellman::render
