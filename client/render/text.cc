#include "client/render/text.h"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <algorithm>
#include <clocale>
#include <cstdint>
#include <cwchar>

namespace bellman::render {
namespace {

constexpr char32_t kReplacement = 0xfffd;

struct Character {
  char32_t code = 0;
  size_t bytes = 1;
  size_t columns = 1;
  bool valid = true;
};

// The first character of non-empty text. A byte that is not UTF-8 is a character of its own.
Character First(std::string_view text) {
  const auto byte = static_cast<unsigned char>(text.front());
  if (byte < 0x80) {
    return {.code = byte};
  }
  static auto* const utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  auto* const before = uselocale(utf8);
  wchar_t wide = 0;
  std::mbstate_t state{};
  const size_t bytes = std::mbrtowc(&wide, text.data(), text.size(), &state);
  const int columns = wcwidth(wide);
  uselocale(before);
  if (bytes > text.size() || wide > 0x10ffff) {
    return {.code = byte, .valid = false};
  }
  return {.code = static_cast<char32_t>(wide),
          .bytes = bytes,
          .columns = columns < 0 ? 1 : static_cast<size_t>(columns)};
}

// Whether a character commands a terminal, breaks or reorders the line, or is barred from XML.
bool IsHarmful(char32_t code) {
  return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069) || code == 0xfffe || code == 0xffff;
}

}  // namespace

std::string Printable(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    const Character first = First(text);
    const auto code = static_cast<uint32_t>(first.code);
    if (first.valid && !IsHarmful(first.code)) {
      out += text.substr(0, first.bytes);
    } else {
      out += first.bytes == 1 ? fmt::format("\\x{:02x}", code) : fmt::format("\\u{:04x}", code);
    }
    text.remove_prefix(first.bytes);
  }
  return out;
}

size_t DisplayWidth(std::string_view printable) {
  size_t columns = 0;
  while (!printable.empty()) {
    const Character first = First(printable);
    columns += first.columns;
    printable.remove_prefix(first.bytes);
  }
  return columns;
}

std::string Clipped(std::string_view printable, size_t width) {
  if (DisplayWidth(printable) <= width) {
    return std::string(printable);
  }
  size_t bytes = 0;
  size_t columns = 1;  // the ellipsis
  for (Character next = First(printable); columns + next.columns <= width;
       next = First(printable.substr(bytes))) {
    bytes += next.bytes;
    columns += next.columns;
  }
  return std::string(printable.substr(0, bytes)) + "…";
}

void AppendJsonString(std::string& out, std::string_view text) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  out += '"';
  while (true) {
    const auto plain = static_cast<size_t>(std::ranges::find_if_not(text, is_plain) - text.begin());
    out += text.substr(0, plain);
    text.remove_prefix(plain);
    if (text.empty()) {
      break;
    }
    const Character first = First(text);
    if (!first.valid || IsHarmful(first.code)) {
      out += fmt::format("\\u{:04x}", uint32_t{first.valid ? first.code : kReplacement});
    } else {
      out += first.bytes == 1 ? "\\" : "";
      out += text.substr(0, first.bytes);
    }
    text.remove_prefix(first.bytes);
  }
  out += '"';
}

std::string XmlText(std::string_view text) {
  return absl::StrReplaceAll(Printable(text), {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}});
}

}  // namespace bellman::render
