#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "client/render/value_map.h"

namespace bellman::render {

struct Point {
  double x;
  double y;
};

struct Box {
  double right() const { return x + width; }
  double bottom() const { return y + height; }

  double x;
  double y;
  double width;
  double height;
};

inline constexpr Colour kInk = {28, 32, 40};
inline constexpr Colour kFaintInk = {96, 102, 112};
inline constexpr Colour kWhite = {255, 255, 255};

struct Stroke {
  Colour colour = kInk;
  double width = 1;
  bool dashed = false;
};

enum class Anchor : uint8_t { kStart, kMiddle, kEnd };

struct Font {
  double size = 13;
  Anchor anchor = Anchor::kStart;
  Colour colour = kInk;
  bool bold = false;
};

// The words above a picture.
struct Heading {
  std::string title;
  std::string subtitle;
};

// An SVG document. Coordinates are pixels from the top left; text may hold any bytes.
class Svg {
 public:
  static constexpr double kMargin = 24;
  static constexpr double kHeadingHeight = 72;

  Svg(double width, double height, const Heading& heading);

  // Enough room for `text` in a common sans-serif font.
  static double TextWidth(std::string_view text, double size);

  void Rectangle(const Box& box, Colour fill);
  void Circle(Point centre, double radius, Colour fill);
  void Line(std::span<const Point> points, const Stroke& stroke);
  void Line(Point from, Point to, const Stroke& stroke);
  // `at` is level with the middle of the letters.
  void Text(Point at, std::string_view text, const Font& font);
  // Pixels, row by row, stretched over `box` without smoothing.
  void Image(const Box& box, std::span<const Colour> pixels, size_t columns);

  std::string Finish() &&;

 private:
  std::string text_;
};

}  // namespace bellman::render
