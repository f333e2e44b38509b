#include "client/formats/cell_numbers.h"

#include <absl/strings/str_replace.h>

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
  constexpr std::array<std::string_view, 5> kSigns = {"$", "€", "£", "¥", "₹"};
  const bool found = std::ranges::any_of(kSigns, [&](std::string_view sign) {
    return TakePrefix(text, sign) || TakeSuffix(text, sign);
  });
  text = Trim(text);
  return found;
}

// Takes off the sign, the brackets of a negative amount, the currency and the percent sign.
Figure Undecorate(std::string_view cell) {
  const std::string plain = absl::StrReplaceAll(
      std::string(cell),
      {{"−", "-"}, {"–", "-"}, {"∞", "inf"}, {"\u00A0", " "}, {"\u202F", " "}, {"’", "'"}});
  std::string_view text = plain;
  bool currency = TakeCurrency(text);
  if (currency && text == "-") return {"0"};  // The accounting format's zero.
  Figure figure;
  std::string sign;
  if (text.starts_with('(') && text.ends_with(')')) {
    sign = "-";
    text = text.substr(1, text.size() - 2);
  } else if (TakePrefix(text, "-") || TakeSuffix(text, "-")) {
    sign = "-";
  }
  text = Trim(text);
  currency = currency || TakeCurrency(text);
  if (!currency && TakeSuffix(text, "%")) figure.divisor = 100;
  figure.digits = sign + std::string(Trim(text));
  return figure;
}

// The value of `text` if `mark` is the decimal mark. Any other mark must set off thousands.
std::optional<double> ReadWithMark(std::string_view text, char mark) {
  const std::string_view group_marks = mark == '.' ? ", '" : ". '";
  std::string plain;
  if (text.starts_with('-') || text.starts_with('+')) plain += text.front();
  text.remove_prefix(plain.size());
  const size_t lead = text.find_first_not_of("0123456789");
  if (lead >= 1 && lead <= 3 && text.front() != '0') {
    plain += text.substr(0, lead);
    text.remove_prefix(lead);
    while (text.size() >= 4 && group_marks.find(text[0]) != std::string_view::npos &&
           text.find_first_not_of("0123456789", 1) >= 4) {
      plain += text.substr(1, 3);
      text.remove_prefix(4);
      if (!text.empty() && (IsDigit(text[0]) || text[0] == 'e' || text[0] == 'E')) return {};
    }
  }
  if (text.find(group_marks[0]) != std::string_view::npos) return std::nullopt;
  plain += text;
  std::ranges::replace(plain, mark, '.');
  return ParseNumber(plain);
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
  const std::optional<double> by_point = ReadWithMark(figure.digits, '.');
  const std::optional<double> by_comma = ReadWithMark(figure.digits, ',');
  if (!by_point && !by_comma) return Quote(text) + " is not a number";
  const auto read_by = [&](char mark) {
    return (mark == '.' ? *by_point : *by_comma) / figure.divisor;
  };

  if (!by_point || !by_comma) {
    const char mark = by_point ? '.' : ',';
    if (decimal_mark_ == 0) shown_on_ = line;
    if (decimal_mark_ == 0) decimal_mark_ = mark;
    if (decimal_mark_ != mark) {
      return fmt::format("{} needs a decimal {}, but line {} has a decimal {}; use one kind",
                         Quote(text), MarkName(mark), shown_on_, MarkName(decimal_mark_));
    }
  }
  if (decimal_mark_ != 0 || *by_point == *by_comma) {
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
