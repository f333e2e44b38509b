#include "client/render/map_picture.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "client/render/numbers.h"

namespace bellman::render {
namespace {

constexpr double kLongestSide = 1024;
constexpr double kLeastPageWidth = 560;
constexpr double kSmallestCellWithValue = 40;
constexpr double kArrowSpacing = 16;  // also the smallest cell that is a shape of its own
constexpr double kPanelGap = 24;
constexpr double kCaptionHeight = 24;
constexpr double kLegendHeight = 60;
constexpr size_t kMostDots = 32;
constexpr Colour kPathColour = {110, 40, 160};

// One map's place on the page.
class Panel {
 public:
  Panel(Svg& svg, const ValueMap& map, Point corner, double cell_size)
      : svg_(svg), map_(map), corner_(corner), cell_size_(cell_size) {}

  void DrawColours(const ColourScale& scale) {
    if (cell_size_ >= kArrowSpacing) {
      const double side = cell_size_ - (cell_size_ >= kSmallestCellWithValue ? 2 : 1);
      for (size_t cell = 0; cell < map_.values.size(); ++cell) {
        const Point centre = Centre(cell);
        svg_.Rectangle({centre.x - (side / 2), centre.y - (side / 2), side, side},
                       scale.At(map_.values[cell]));
      }
      return;
    }
    std::vector<Colour> pixels(map_.values.size());
    std::ranges::transform(map_.values, pixels.begin(), [&](double v) { return scale.At(v); });
    svg_.Image({corner_.x, corner_.y, cell_size_ * static_cast<double>(map_.width),
                cell_size_ * static_cast<double>(map_.height())},
               pixels, map_.width);
  }

  void DrawPath() {
    if (map_.path.empty()) {
      return;
    }
    std::vector<Point> points;
    points.reserve(map_.path.size());
    for (const uint32_t cell : map_.path) {
      points.push_back(Centre(cell));
    }
    const double width = std::clamp(cell_size_ / 14, 2.5, 5.0);
    svg_.Line(points, {.colour = kWhite, .width = width + 2});
    svg_.Line(points, {.colour = kPathColour, .width = width});
    svg_.Circle(points.back(), width + 4, kPathColour);
    svg_.Circle(points.front(), width + 4, kPathColour);
    svg_.Circle(points.front(), width + 1, kWhite);
  }

  void DrawValuesAndArrows(int decimals) {
    // A path runs through the centres, so the rest moves out of its way.
    const bool aside = !map_.path.empty();
    for (size_t cell = 0; cell < map_.values.size(); ++cell) {
      if (map_.IsWall(cell)) {
        continue;
      }
      const bool terminal = map_.moves[cell] < 0;
      const std::string text = FormatValue(map_.values[cell], decimals);
      const double room = cell_size_ * (aside ? 0.42 : 0.88);
      const double size = std::min(cell_size_ / 5 + 2, room / Svg::TextWidth(text, 1));
      const double across = aside ? -0.25 : 0;
      const double down = terminal && !aside ? 0 : 0.27;
      svg_.Text(Centre(cell, across, down), text,
                {.size = size, .anchor = Anchor::kMiddle, .bold = terminal});
      DrawArrow(cell, Centre(cell, across, aside ? -0.25 : -0.12),
                cell_size_ * (aside ? 0.22 : 0.36));
    }
  }

  void DrawArrows() {
    const auto step = static_cast<size_t>(std::ceil(kArrowSpacing / cell_size_));
    const double length = cell_size_ * static_cast<double>(step) * 0.55;
    for (size_t row = std::min(step, map_.height()) / 2; row < map_.height(); row += step) {
      for (size_t column = std::min(step, map_.width) / 2; column < map_.width; column += step) {
        const size_t cell = (row * map_.width) + column;
        if (step == 1 || std::isfinite(map_.values[cell])) {
          DrawArrow(cell, Centre(cell), length);
        }
      }
    }
  }

  // Dots that show at any scale, unless they are so many that they would hide the map.
  void DrawTerminals() {
    std::vector<size_t> cells;
    for (size_t cell = 0; cell < map_.values.size(); ++cell) {
      if (map_.moves[cell] < 0 && std::isfinite(map_.values[cell])) {
        cells.push_back(cell);
      }
    }
    if (cell_size_ < kArrowSpacing && cells.size() > kMostDots) {
      return;
    }
    for (const size_t cell : cells) {
      svg_.Circle(Centre(cell), 6, kWhite);
      svg_.Circle(Centre(cell), 4, kInk);
    }
  }

 private:
  // The centre of a cell, moved by shares of its size.
  Point Centre(size_t cell, double across = 0, double down = 0) const {
    const size_t row = cell / map_.width;
    return {corner_.x + ((static_cast<double>(cell % map_.width) + 0.5 + across) * cell_size_),
            corner_.y + ((static_cast<double>(row) + 0.5 + down) * cell_size_)};
  }

  void DrawArrow(size_t cell, Point centre, double length) {
    if (map_.moves[cell] < 0) {
      return;
    }
    const Move& move = kMoves.at(map_.moves[cell]);
    const double half = length / 2 / std::hypot(move.right, move.down);
    const auto at = [&](double forward, double sideways) {
      return Point{centre.x + (half * ((forward * move.right) - (sideways * move.down))),
                   centre.y + (half * ((forward * move.down) + (sideways * move.right)))};
    };
    svg_.Line(std::array{at(-1, 0), at(1, 0), at(0.3, 0.55), at(1, 0), at(0.3, -0.55)},
              {.width = std::max(0.8, length / 13)});
  }

  Svg& svg_;
  const ValueMap& map_;
  Point corner_;
  double cell_size_;
};

// The colour scale, then a swatch for each special colour that the maps use.
void DrawLegend(Svg& svg, double top, std::span<const ValueMap> maps, const ColourScale& scale,
                int decimals) {
  constexpr size_t kSteps = 120;
  const Box bar = {Svg::kMargin, top, 240, 12};
  std::vector<Colour> ramp(kSteps);
  for (size_t i = 0; i < kSteps; ++i) {
    ramp[i] = scale.At(std::lerp(scale.low(), scale.high(), static_cast<double>(i) / (kSteps - 1)));
  }
  svg.Image(bar, ramp, kSteps);
  const double below = bar.bottom() + 12;
  svg.Text({bar.x, below}, FormatValue(scale.low(), decimals), {.size = 12});
  svg.Text({bar.right(), below}, FormatValue(scale.high(), decimals),
           {.size = 12, .anchor = Anchor::kEnd});

  double x = bar.right() + 24;
  const auto swatch = [&](Colour colour, std::string_view label) {
    svg.Rectangle({x, top, 12, 12}, colour);
    svg.Text({x + 17, top + 6}, label, {.size = 12});
    x += 34 + Svg::TextWidth(label, 12);
  };
  for (const auto& [value, label] :
       {std::pair{NAN, "wall"}, std::pair{-INFINITY, "-inf"}, std::pair{INFINITY, "+inf"}}) {
    const auto same = [v = value](double u) { return u == v || (std::isnan(u) && std::isnan(v)); };
    if (std::ranges::any_of(
            maps, [&](const ValueMap& map) { return std::ranges::any_of(map.values, same); })) {
      swatch(scale.At(value), label);
    }
  }
  if (!maps.front().path.empty()) {
    swatch(kPathColour, "path, from the ring");
  }
}

}  // namespace

std::string MapPicture(std::span<const ValueMap> maps, const MapStyle& style,
                       const Heading& heading) {
  const auto columns = static_cast<double>(maps.front().width);
  const auto rows = static_cast<double>(maps.front().height());
  const size_t across = maps.size() <= 4 ? maps.size() : 3 + (maps.size() > 9 ? 1 : 0);
  const size_t down = (maps.size() + across - 1) / across;
  double cell_size = std::min({across == 1 ? 128.0 : 64.0, kLongestSide / rows,
                               kLongestSide / (columns * static_cast<double>(across))});
  cell_size = cell_size >= 1 ? std::floor(cell_size) : cell_size;
  const double caption = maps.front().caption.empty() ? 0 : kCaptionHeight;
  const Point pitch = {std::max(columns * cell_size, 160.0) + kPanelGap,
                       (rows * cell_size) + caption + kPanelGap};
  const double width = (static_cast<double>(across) * pitch.x) - kPanelGap + (2 * Svg::kMargin);
  const double legend_top = Svg::kHeadingHeight + (static_cast<double>(down) * pitch.y) - 8;

  Svg svg(std::max(width, kLeastPageWidth), legend_top + kLegendHeight - 12, heading);
  const ColourScale scale(maps, style.minimize);
  for (size_t i = 0; i < maps.size(); ++i) {
    const size_t row = i / across;
    const Point corner = {Svg::kMargin + (static_cast<double>(i % across) * pitch.x),
                          Svg::kHeadingHeight + (static_cast<double>(row) * pitch.y) + caption};
    if (caption > 0) {
      svg.Text({corner.x, corner.y - 12}, maps[i].caption, {.bold = true});
    }
    Panel panel(svg, maps[i], corner, cell_size);
    panel.DrawColours(scale);
    if (cell_size >= kSmallestCellWithValue * (maps[i].path.empty() ? 1 : 2)) {
      panel.DrawValuesAndArrows(style.decimals);
    } else {
      panel.DrawArrows();
      panel.DrawTerminals();
    }
    panel.DrawPath();
  }
  DrawLegend(svg, legend_top, maps, scale, style.decimals);
  return std::move(svg).Finish();
}

}  // namespace bellman::render
