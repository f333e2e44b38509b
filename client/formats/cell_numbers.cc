#include "client/formats/cell_numbers.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "client/formats/messages.h"
#include "client/formats/numbers.h"
#include "client/formats/text.h"

namespace bellman::formats {
namespace {

// A number without its decoration: what it shows is `digits`, over `divisor`.
struct Figure {
  std::string digits;
  double divisor = 1;
};

bool TakeCurrency(std::string_view& text) {
  const bool found = TakePrefix(text, "$") || TakeSuffix(text, "$");
  text = Trim(text);
  return found;
}

// `cell` with ASCII for the signs of typography, and "$" for any currency.
std::string InAscii(std::string_view cell) {
  constexpr auto kSigns = std::to_array<std::array<std::string_view, 2>>({{"€", "$"},
                                                                          {"\u00A0", " "},
                                                                          {"\u202F", " "},
                                                                          {"£", "$"},
                                                                          {"¥", "$"},
                                                                          {"₹", "$"},
                                                                          {"−", "-"},
                                                                          {"–", "-"},
                                                                          {"’", "'"},
                                                                          {"∞", "inf"}});
  std::string plain;
  while (!cell.empty()) {
    const auto take = [&](const auto& sign) { return TakePrefix(cell, sign[0]); };
    const auto sign = (cell[0] & 0x80) == 0 ? kSigns.end() : std::ranges::find_if(kSigns, take);
    if (sign != kSigns.end()) {
      plain += (*sign)[1];
    } else {
      plain += cell[0];
      cell.remove_prefix(1);
    }
  }
  return plain;
}

// Takes off the sign, the brackets of a negative amount, the currency and the percent sign.
Figure Undecorate(std::string_view cell) {
  const std::string plain = InAscii(cell);
  std::string_view text = plain;
  bool currency = TakeCurrency(text);
  if (currency && text == "-") return {"0"};  // The accounting format's zero.
  Figure figure;
  bool negative = true;
  if (text.starts_with('(') && text.ends_with(')')) {
    text = text.substr(1, text.size() - 2);
  } else {
    negative = TakePrefix(text, "-") || TakeSuffix(text, "-");
  }
  text = Trim(text);
  currency = currency || TakeCurrency(text);
  if (!currency && TakeSuffix(text, "%")) figure.divisor = 100;
  figure.digits = Trim(text);
  if (negative) figure.digits.insert(0, 1, '-');
  return figure;
}

size_t CountDigits(std::string_view text) {
  return std::ranges::find_if_not(text, IsDigit) - text.begin();
}

// The value of `text` if `mark` is the decimal mark, or NaN. Any other mark must set off thousands.
double ReadWithMark(std::string_view text, char mark) {
  const char other = mark == '.' ? ',' : '.';
  std::string plain;
  const auto keep = [&](size_t count) {
    for (const char c : text.substr(0, count)) plain += c == mark ? '.' : c;
    text.remove_prefix(count);
  };
  if (text.starts_with('-') || text.starts_with('+')) keep(1);
  if (const size_t lead = CountDigits(text); lead >= 1 && lead <= 3 && text.front() != '0') {
    keep(lead);
    while (!text.empty() && (text[0] == other || text[0] == ' ' || text[0] == '\'') &&
           CountDigits(text.substr(1)) == 3) {
      text.remove_prefix(1);
      keep(3);
      if (text.starts_with('e') || text.starts_with('E')) return NAN;
    }
  }
  if (std::ranges::find(text, other) != text.end()) return NAN;
  keep(text.size());
  return NumberOrNan(plain);
}

// The usual case, a bare decimal with the table's own mark, without allocating; otherwise NaN.
double ReadBare(std::string_view text, char decimal_mark) {
  if (decimal_mark == '.') return NumberOrNan(text);
  std::array<char, 40> copy;
  if (text.size() > copy.size()) return NAN;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '.') return NAN;
    copy[i] = text[i] == decimal_mark ? '.' : text[i];
  }
  return NumberOrNan({copy.data(), text.size()});
}

const char* MarkName(char mark) { return mark == '.' ? "point" : "comma"; }

}  // namespace

std::optional<std::string> CellNumbers::Read(std::string_view text, uint32_t line, double& value) {
  value = ReadBare(text, decimal_mark_);
  if (std::isnan(value)) return ReadFormatted(text, line, value);
  return std::nullopt;
}

std::optional<std::string> CellNumbers::ReadFormatted(std::string_view text, uint32_t line,
                                                      double& value) {
  if (text.empty()) return "is empty";
  const Figure figure = Undecorate(text);
  const double by_point = ReadWithMark(figure.digits, '.');
  const double by_comma = ReadWithMark(figure.digits, ',');
  if (std::isnan(by_point) && std::isnan(by_comma)) return Quote(text) + " is not a number";
  const auto read_by = [&](char mark) {
    return (mark == '.' ? by_point : by_comma) / figure.divisor;
  };

  if (std::isnan(by_point) || std::isnan(by_comma)) {
    const char mark = std::isnan(by_comma) ? '.' : ',';
    if (decimal_mark_ == 0) shown_on_ = line;
    if (decimal_mark_ == 0) decimal_mark_ = mark;
    if (decimal_mark_ != mark) {
      return fmt::format("{} needs a decimal {}, but line {} has a decimal {}; use one kind",
                         Quote(text), MarkName(mark), shown_on_, MarkName(decimal_mark_));
    }
  }
  if (decimal_mark_ != 0 || by_point == by_comma) {
    value = read_by(decimal_mark_);
    return std::nullopt;
  }
  const char mark = text.find('.') == std::string_view::npos ? ',' : '.';
  value = read_by(mark);
  doubts_.push_back({&value, read_by(mark == '.' ? ',' : '.'), mark});
  if (mark != usual_mark_ && first_unusual_.empty()) {
    first_unusual_ = text;
    unusual_on_ = line;
  }
  return std::nullopt;
}

absl::Status CellNumbers::Finish(std::string_view path) {
  if (decimal_mark_ == 0 && !first_unusual_.empty()) {
    return FaultAt(path, unusual_on_,
                   "in {} the {} may set off thousands or decimals, and no other number says "
                   "which; take it out for thousands, or add a fourth decimal",
                   Quote(first_unusual_), MarkName(usual_mark_ == '.' ? ',' : '.'));
  }
  for (const Doubt& doubt : doubts_) {
    if (decimal_mark_ != 0 && doubt.mark != decimal_mark_) *doubt.value = doubt.otherwise;
  }
  return absl::OkStatus();
}

std::optional<double> ParseTypedNumber(std::string_view text) {
  CellNumbers numbers(',');
  double value = 0;
  if (numbers.Read(text, 0, value) || !numbers.Finish("").ok()) return std::nullopt;
  return value;
}

}  // namespace bellman::formats
