#include "client/render/json_writer.h"

#include <fmt/compile.h>

#include <array>
#include <cmath>

#include "client/render/text.h"

namespace bellman::render {

JsonWriter& JsonWriter::Key(std::string_view name) {
  Separate();
  text_ += '"';
  text_ += name;
  text_ += "\": ";
  after_value_ = false;
  return *this;
}

JsonWriter& JsonWriter::Value(std::string_view text) {
  Separate();
  AppendJsonString(text_, text);
  return *this;
}

JsonWriter& JsonWriter::Value(double number) {
  if (std::isnan(number)) {
    return Value("NaN");
  }
  if (std::isinf(number)) {
    return Value(number > 0 ? "Infinity" : "-Infinity");
  }
  std::array<char, 32> digits{};
  // Adding 0 clears a minus zero.
  char* const end = fmt::format_to(digits.data(), FMT_COMPILE("{}"), number + 0.0);
  return Literal({digits.data(), end});
}

JsonWriter& JsonWriter::Open(char bracket) {
  Separate();
  text_ += bracket;
  after_value_ = false;
  return *this;
}

JsonWriter& JsonWriter::Close(char bracket) {
  text_ += bracket;
  after_value_ = true;
  return *this;
}

JsonWriter& JsonWriter::Literal(std::string_view literal) {
  Separate();
  text_ += literal;
  return *this;
}

void JsonWriter::Separate() {
  if (after_value_) {
    text_ += ',';
    text_ += ' ';
  }
  after_value_ = true;
}

}  // namespace bellman::render
