#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "client/formats/text.h"
#include "client/formats/text_reader.h"

namespace bellman::formats {

// The words and colons of a Cassandra file, in which line breaks mean nothing. A token's text
// lasts until the next one is taken.
class CassandraTokens {
 public:
  explicit CassandraTokens(TextReader& text) : text_(text) {}

  // One of the next three tokens; empty past the end.
  std::string_view Peek(size_t ahead = 0) {
    while (scanned_ <= taken_ + ahead) Scan();
    return ring_[(taken_ + ahead) % ring_.size()].text;
  }

  std::string_view Take() {
    const std::string_view text = Peek();
    line_ = ring_[taken_++ % ring_.size()].line;
    return text;
  }

  bool TakeIf(std::string_view token) { return Peek() == token && !Take().empty(); }

  // The line of the token last taken.
  uint32_t line() const { return line_; }

 private:
  struct Token {
    std::string text;
    uint32_t line = 0;
  };

  // Moves past blanks and comments, to the next token if there is one.
  void SkipSpace() {
    do {
      while (!rest_.empty() && IsBlank(rest_.front())) rest_.remove_prefix(1);
      if (rest_.starts_with('#')) rest_ = {};
    } while (rest_.empty() && text_.Next(rest_));
  }

  void Scan() {
    SkipSpace();
    Token& token = ring_[scanned_++ % ring_.size()];
    token.line = text_.line();
    token.text.clear();
    for (const char c : rest_) {
      if (IsBlank(c) || c == '#' || (c == ':' && !token.text.empty())) break;
      token.text += c;
      if (c == ':') break;
    }
    rest_.remove_prefix(token.text.size());
  }

  TextReader& text_;
  std::string_view rest_;
  std::array<Token, 4> ring_;
  uint64_t scanned_ = 0;
  uint64_t taken_ = 0;
  uint32_t line_ = 0;
};

}  // namespace bellman::formats
