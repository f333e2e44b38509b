#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>

namespace bellman::render {

// Writes JSON as it goes, so that a large result is never held whole. Doubles read back exactly;
// those that JSON lacks are the strings "Infinity", "-Infinity" and "NaN".
class JsonWriter {
 public:
  JsonWriter& BeginObject() { return Open('{'); }
  JsonWriter& EndObject() { return Close('}'); }
  JsonWriter& BeginArray() { return Open('['); }
  JsonWriter& EndArray() { return Close(']'); }

  // `name` is one of the program's own words, and is not escaped.
  JsonWriter& Key(std::string_view name);

  JsonWriter& Value(std::string_view text);
  JsonWriter& Value(double number);
  template <std::integral Integer>
  JsonWriter& Value(Integer number) {
    if constexpr (std::same_as<Integer, bool>) {
      return Literal(number ? "true" : "false");
    } else {
      return Literal(std::to_string(number));
    }
  }

  template <typename T>
  JsonWriter& Field(std::string_view name, const T& value) {
    return Key(name).Value(value);
  }

  // What has been written since the last Clear().
  std::string_view text() const { return text_; }
  void Clear() { text_.clear(); }

 private:
  JsonWriter& Open(char bracket);
  JsonWriter& Close(char bracket);
  JsonWriter& Literal(std::string_view literal);
  void Separate();

  std::string text_;
  bool after_value_ = false;
};

}  // namespace bellman::render
