#include "client/render/charts.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "client/render/numbers.h"
#include "client/render/text.h"

namespace bellman::render {
namespace {

constexpr double kWidth = 760;
constexpr double kHeight = 480;
constexpr Box kPlot = {88, 124, 640, 300};
constexpr Colour kGridLine = {226, 229, 234};
constexpr std::array<Colour, 8> kSeriesColours = {{{38, 116, 178},
                                                   {222, 96, 60},
                                                   {46, 150, 110},
                                                   {140, 90, 190},
                                                   {214, 160, 30},
                                                   {210, 100, 160},
                                                   {90, 184, 214},
                                                   {120, 120, 128}}};

// The numbers that an axis must cover.
struct Range {
  void Cover(double number) {
    if (std::isfinite(number)) {
      low = std::min(low, number);
      high = std::max(high, number);
    }
  }

  double low = INFINITY;
  double high = -INFINITY;
};

// An axis that ends on round ticks.
class Axis {
 public:
  // `whole` keeps ticks on whole numbers.
  Axis(Range range, bool whole) {
    if (range.low > range.high) {
      range = {0, 1};
    }
    const double size = std::max(std::abs(range.low), std::abs(range.high));
    double rough = (range.high / 7) - (range.low / 7);
    if (rough <= size * 1e-13) {
      rough = size > 0 ? size / 10 : 1;
    }
    const double power = std::pow(10.0, std::floor(std::log10(std::max(rough, 1e-300))));
    for (const double multiple : {10, 5, 2, 1}) {
      step_ = multiple * power >= rough ? multiple * power : step_;
    }
    step_ = whole ? std::max(step_, 1.0) : step_;
    first_ = std::floor(range.low / step_);
    steps_ = std::max(1, static_cast<int>(std::ceil(range.high / step_) - first_));
  }

  int steps() const { return steps_; }
  double Tick(int i) const { return (first_ + i) * step_; }
  // From 0 at the low end to 1 at the high end.
  double Share(double number) const { return ((number / step_) - first_) / steps_; }

 private:
  double step_ = 1;
  double first_ = 0;  // in steps
  int steps_ = 1;
};

// A page with axes and a key.
class Chart {
 public:
  Chart(const Axis& x, const Axis& y, const ChartStyle& style, const Heading& heading)
      : svg_(kWidth, kHeight, heading), x_(x), y_(y) {
    const Font tick = {.size = 12, .anchor = Anchor::kEnd, .colour = kFaintInk};
    for (int i = 0; i <= y.steps(); ++i) {
      const double level = At({0, y.Tick(i)}).y;
      svg_.Line({kPlot.x, level}, {kPlot.right(), level}, {.colour = kGridLine});
      const double number = style.logarithmic ? std::pow(10.0, y.Tick(i)) : y.Tick(i);
      svg_.Text({kPlot.x - 8, level}, FormatNumber(number, style.logarithmic ? 1 : 9), tick);
    }
    for (int i = 0; i <= x.steps(); ++i) {
      const double place = At({x.Tick(i), 0}).x;
      svg_.Line({place, kPlot.bottom()}, {place, kPlot.bottom() + 5}, {.colour = kFaintInk});
      svg_.Text({place, kPlot.bottom() + 16}, FormatNumber(x.Tick(i), 9),
                {.size = 12, .anchor = Anchor::kMiddle, .colour = kFaintInk});
    }
    svg_.Line({kPlot.x, kPlot.bottom()}, {kPlot.right(), kPlot.bottom()}, {.colour = kFaintInk});
    svg_.Text({kPlot.x + (kPlot.width / 2), kPlot.bottom() + 38}, style.x_label,
              {.anchor = Anchor::kMiddle});
    svg_.Text({Svg::kMargin, kPlot.y - 20}, style.y_label, {});
  }

  Svg& svg() { return svg_; }

  Point At(Point data) const {
    return {kPlot.x + (kPlot.width * x_.Share(data.x)),
            kPlot.bottom() - (kPlot.height * y_.Share(data.y))};
  }

  // Adds one of `count` entries to the key.
  void Explain(const std::string& name, Colour colour, size_t count) {
    const std::string label = Clipped(Printable(name), (100 / count) - 4);
    svg_.Circle({key_x_ + 5, Svg::kHeadingHeight + 6}, 5, colour);
    svg_.Text({key_x_ + 15, Svg::kHeadingHeight + 6}, label, {.size = 12});
    key_x_ += 28 + Svg::TextWidth(label, 12);
  }

 private:
  Svg svg_;
  Axis x_;
  Axis y_;
  double key_x_ = Svg::kMargin;
};

// The points that can be drawn, with y as the axis measures it.
std::vector<Point> Drawable(const Series& series, bool logarithmic) {
  std::vector<Point> points;
  for (Point point : series.points) {
    point.y = logarithmic ? std::log10(point.y) : point.y;
    if (std::isfinite(point.y)) {
      points.push_back(point);
    }
  }
  return points;
}

}  // namespace

std::string SeriesChart(std::span<const Series> series, const ChartStyle& style,
                        const Heading& heading) {
  Range x;
  Range y;
  for (const Series& one : series) {
    for (const Point& point : Drawable(one, style.logarithmic)) {
      x.Cover(point.x);
      y.Cover(point.y);
    }
  }
  Chart chart(Axis(x, true), Axis(y, style.logarithmic), style, heading);
  for (size_t i = 0; i < series.size(); ++i) {
    std::vector<Point> points = Drawable(series[i], style.logarithmic);
    if (points.empty()) {
      continue;
    }
    const Colour colour = kSeriesColours.at(i % kSeriesColours.size());
    chart.Explain(series[i].name, colour, std::min(series.size(), kSeriesColours.size()));
    const bool few = x.high - x.low <= 64 || points.size() == 1;
    for (Point& point : points) {
      point = chart.At(point);
      if (few || !style.joined) {
        chart.svg().Circle(point, few ? 3.5 : 1.8, colour);
      }
    }
    if (style.joined) {
      chart.svg().Line(points, {.colour = colour, .width = 2});
    }
  }
  return std::move(chart.svg()).Finish();
}

std::string HistogramChart(std::span<const double> edges, std::span<const uint64_t> counts,
                           std::span<const Marker> markers, const Heading& heading) {
  Range x;
  Range y = {0, 1};
  for (size_t bin = 0; bin < counts.size(); ++bin) {
    x.Cover(edges[bin]);
    x.Cover(edges[bin + 1]);
    y.Cover(static_cast<double>(counts[bin]));
  }
  for (const Marker& marker : markers) {
    x.Cover(marker.x);
  }
  Chart chart(Axis(x, false), Axis(y, true), {.x_label = "return", .y_label = "episodes"}, heading);
  for (size_t bin = 0; bin < counts.size(); ++bin) {
    const Point top = chart.At({edges[bin], static_cast<double>(counts[bin])});
    const double width = std::max(2.0, chart.At({edges[bin + 1], 0}).x - top.x - 1);
    if (counts[bin] > 0 && std::isfinite(top.x + width)) {
      const double height = std::max(1.0, kPlot.bottom() - top.y);
      chart.svg().Rectangle({top.x, kPlot.bottom() - height, width, height}, kSeriesColours[0]);
    }
  }
  for (size_t i = 0; i < markers.size(); ++i) {
    const Colour colour = i == 0 ? kSeriesColours[1] : kInk;
    chart.Explain(markers[i].name, colour, markers.size());
    if (std::isfinite(markers[i].x)) {
      const double place = chart.At({markers[i].x, 0}).x;
      chart.svg().Line({place, kPlot.y - 6}, {place, kPlot.bottom()},
                       {.colour = colour, .width = i == 0 ? 2.5 : 1.2, .dashed = i > 0});
    }
  }
  return std::move(chart.svg()).Finish();
}

}  // namespace bellman::render
