#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>

#include "client/formats/text.h"
#include "client/formats/text_reader.h"

namespace bellman::formats {

// The words and colons of a Cassandra file, in which line breaks mean nothing.
class CassandraTokens {
 public:
  explicit CassandraTokens(TextReader& text) : text_(text) {}

  // A token that is yet to be taken; empty past the end.
  const std::string& Peek(size_t ahead = 0) {
    while (ahead_.size() <= ahead) ahead_.push_back(Scan());
    return ahead_[ahead].text;
  }

  std::string Take() {
    Peek();
    Token token = std::move(ahead_.front());
    ahead_.pop_front();
    line_ = token.line;
    return std::move(token.text);
  }

  bool TakeIf(std::string_view token) { return Peek() == token && !Take().empty(); }

  // The line of the token last taken.
  uint32_t line() const { return line_; }

 private:
  struct Token {
    std::string text;
    uint32_t line;
  };

  Token Scan() {
    while (true) {
      while (!rest_.empty() && IsBlank(rest_.front())) rest_.remove_prefix(1);
      if (!rest_.empty() && rest_.front() != '#') break;
      rest_ = {};
      if (!text_.Next(rest_)) return {"", text_.line()};
    }
    const auto ends_word = [](char c) { return IsBlank(c) || c == ':' || c == '#'; };
    size_t size = 1;
    while (rest_.front() != ':' && size < rest_.size() && !ends_word(rest_[size])) ++size;
    Token token{std::string(rest_.substr(0, size)), text_.line()};
    rest_.remove_prefix(size);
    return token;
  }

  TextReader& text_;
  std::string_view rest_;
  std::deque<Token> ahead_;
  uint32_t line_ = 0;
};

}  // namespace bellman::formats
