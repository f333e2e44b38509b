#include "client/render/svg.h"

#include <absl/strings/escaping.h>
#include <fmt/core.h>
#include <png.h>

#include <array>
#include <stdexcept>
#include <utility>

#include "client/render/text.h"

namespace bellman::render {
namespace {

constexpr double kLetterWidth = 0.58;  // of the font's size

std::string Hex(Colour colour) {
  return fmt::format("#{:02x}{:02x}{:02x}", colour.red, colour.green, colour.blue);
}

std::string Png(std::span<const Colour> pixels, size_t columns) {
  static_assert(sizeof(Colour) == 3);
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = static_cast<png_uint_32>(columns);
  image.height = static_cast<png_uint_32>(pixels.size() / columns);
  image.format = PNG_FORMAT_RGB;
  image.flags = PNG_IMAGE_FLAG_FAST;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, pixels.data(), 0, nullptr) == 0) {
    throw std::runtime_error(fmt::format("cannot draw the map: {}", image.message));
  }
  bytes.resize(size);
  return bytes;
}

}  // namespace

Svg::Svg(double width, double height, const Heading& heading)
    : text_(fmt::format(
          R"(<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" )"
          R"(width="{0:.0f}" height="{1:.0f}" viewBox="0 0 {0:.0f} {1:.0f}" )"
          R"(font-family="Helvetica, Arial, sans-serif" stroke-linecap="round" )"
          R"(stroke-linejoin="round">)"
          "\n<title>{2}</title>\n",
          width, height, XmlText(heading.title))) {
  Rectangle({0, 0, width, height}, kWhite);
  const auto fitted = [&](const std::string& text, double size) {
    return Clipped(Printable(text), static_cast<size_t>((width - kMargin) / (size * 0.52)));
  };
  Text({kMargin, 28}, fitted(heading.title, 18), {.size = 17, .bold = true});
  Text({kMargin, 51}, fitted(heading.subtitle, 12), {.size = 12, .colour = kFaintInk});
}

double Svg::TextWidth(std::string_view text, double size) {
  return static_cast<double>(DisplayWidth(Printable(text))) * size * kLetterWidth;
}

void Svg::Rectangle(const Box& box, Colour fill) {
  text_ += fmt::format(R"(<rect x="{:.5g}" y="{:.5g}" width="{:.5g}" height="{:.5g}" fill="{}"/>)"
                       "\n",
                       box.x, box.y, box.width, box.height, Hex(fill));
}

void Svg::Circle(Point centre, double radius, Colour fill) {
  text_ += fmt::format(R"(<circle cx="{:.5g}" cy="{:.5g}" r="{:.3g}" fill="{}"/>)"
                       "\n",
                       centre.x, centre.y, radius, Hex(fill));
}

void Svg::Line(std::span<const Point> points, const Stroke& stroke) {
  text_ += R"(<polyline points=")";
  for (const Point& point : points) {
    text_ += fmt::format("{:.5g},{:.5g} ", point.x, point.y);
  }
  text_ += fmt::format(R"(" fill="none" stroke="{}" stroke-width="{:.3g}"{}/>)"
                       "\n",
                       Hex(stroke.colour), stroke.width,
                       stroke.dashed ? R"( stroke-dasharray="5 5")" : "");
}

void Svg::Line(Point from, Point to, const Stroke& stroke) { Line(std::array{from, to}, stroke); }

void Svg::Text(Point at, std::string_view text, const Font& font) {
  static constexpr std::array kAnchors = {"start", "middle", "end"};
  text_ += fmt::format(
      R"(<text x="{:.5g}" y="{:.5g}" font-size="{:.3g}" text-anchor="{}" fill="{}"{}>{}</text>)"
      "\n",
      at.x, at.y + (0.35 * font.size), font.size, kAnchors.at(static_cast<size_t>(font.anchor)),
      Hex(font.colour), font.bold ? R"( font-weight="bold")" : "", XmlText(text));
}

void Svg::Image(const Box& box, std::span<const Colour> pixels, size_t columns) {
  text_ += fmt::format(
      R"(<image x="{:.5g}" y="{:.5g}" width="{:.5g}" height="{:.5g}" preserveAspectRatio="none" )"
      R"(image-rendering="optimizeSpeed" style="image-rendering:pixelated" )"
      R"(xlink:href="data:image/png;base64,{}"/>)"
      "\n",
      box.x, box.y, box.width, box.height, absl::Base64Escape(Png(pixels, columns)));
}

std::string Svg::Finish() && { return std::move(text_) + "</svg>\n"; }

}  // namespace bellman::render
