#include "client/formats/csv_reader.h"

#include <algorithm>

#include "client/formats/csv_names.h"
#include "client/formats/numbers.h"
#include "client/formats/text.h"
#include "server/base/status.h"

namespace bellman::formats {
namespace {

using Field = FieldSplitter::Field;

constexpr std::string_view kDelimiters = ",;\t| ";
constexpr uint32_t kMaxTitleLines = 200;
constexpr int kMaxRecordLines = 100;

bool IsHeadingOf(const Column& column, std::string_view heading) {
  const std::string keyword = Keyword(heading);
  std::string_view names = column.names;
  for (auto name = TakeWord(names); !name.empty(); name = TakeWord(names)) {
    if (!keyword.empty() && Keyword(name) == keyword) return true;
  }
  return false;
}

std::string FirstName(const Column& column) {
  return column.names.substr(0, column.names.find(' '));
}

// A line that might be the header.
struct Candidate {
  uint32_t line = 0;
  char delimiter = ',';
  size_t found = 0;
  std::vector<std::string> missing;
  std::string_view text;

  bool IsBetterThan(const Candidate& other) const {
    return missing.empty() != other.missing.empty() ? missing.empty() : found > other.found;
  }
};

Candidate Judge(std::string_view text, uint32_t line, char delimiter,
                std::span<const Column> columns) {
  Candidate candidate{line, delimiter, 0, {}, text};
  FieldSplitter splitter(delimiter);
  splitter.Split(text);
  for (const Column& column : columns) {
    const bool found = std::ranges::any_of(
        splitter.fields(), [&](const Field& field) { return IsHeadingOf(column, field.text); });
    candidate.found += found;
    if (!found && column.required) candidate.missing.push_back(FirstName(column));
  }
  return candidate;
}

// The first line with all the required columns, or else the one with the most columns. Spaces are
// tried last, because a title in words can look like a header.
Candidate FindHeader(std::string_view start, std::span<const Column> columns) {
  Candidate best = Judge("", 0, ',', columns);
  for (const std::string_view delimiters : {kDelimiters.substr(0, 4), kDelimiters.substr(4)}) {
    std::string_view rest = start;
    for (uint32_t line = 1; line <= kMaxTitleLines && !rest.empty(); ++line) {
      const std::string_view text = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(text.size() + 1);
      for (const char delimiter : delimiters) {
        Candidate candidate = Judge(text, line, delimiter, columns);
        if (candidate.IsBetterThan(best)) best = std::move(candidate);
      }
      if (best.missing.empty()) return best;
    }
  }
  return best;
}

}  // namespace

bool FieldSplitter::Split(std::string_view record) {
  fields_.clear();
  if (!unescaped_.empty()) unescaped_.clear();
  if (delimiter_ == ' ') record = Trim(record);
  while (true) {
    while (record.starts_with(' ')) record.remove_prefix(1);
    if (record.starts_with('"')) {
      if (!TakeQuoted(record)) return false;
    } else {
      const size_t size = std::min(record.find(delimiter_), record.size());
      fields_.emplace_back().text = Trim(record.substr(0, size));
      record.remove_prefix(size);
    }
    if (record.empty()) return true;
    record.remove_prefix(1);
  }
}

bool FieldSplitter::TakeQuoted(std::string_view& rest) {
  size_t close = rest.find('"', 1);
  bool doubled = false;
  while (close != std::string_view::npos && rest.substr(close + 1).starts_with('"')) {
    doubled = true;
    close = rest.find('"', close + 2);
  }
  if (close == std::string_view::npos) return false;
  size_t end = close + 1;
  while (end < rest.size() && rest[end] != delimiter_) ++end;

  std::string_view text = rest.substr(1, close - 1);
  if (!Trim(rest.substr(close + 1, end - close - 1)).empty()) {
    text = rest.substr(0, end);  // The quotes are part of the name, as in "A" road.
  } else if (doubled) {
    std::string& single = unescaped_.emplace_back();
    for (size_t i = 0; i < text.size(); i += text[i] == '"' ? 2 : 1) single += text[i];
    text = single;
  }
  const bool plain = std::ranges::find(text, '\'') == text.end();
  fields_.push_back({plain ? Trim(text) : unescaped_.emplace_back(NameOfField(text)), true});
  rest.remove_prefix(end);
  return true;
}

absl::StatusOr<CsvReader> CsvReader::Open(TextReader& text, std::span<const Column> columns) {
  const Candidate header = FindHeader(text.Peek(), columns);
  if (header.found == 0) {
    return FaultIn(text.path(), "there is no header; add a first line that names the columns {}",
                   QuoteList(header.missing));
  }
  if (!header.missing.empty()) {
    return FaultAt(text.path(), header.line, "the header {} has no column called {}",
                   Quote(header.text), QuoteList(header.missing));
  }
  CsvReader reader(text, header.delimiter);
  BELLMAN_RETURN_IF_ERROR(reader.ReadHeader(header.line, columns));
  return reader;
}

absl::Status CsvReader::ReadHeader(uint32_t header_line, std::span<const Column> columns) {
  for (std::string_view title; text_->line() + 1 < header_line && text_->Next(title);) continue;
  if (!ReadRecord()) return status();
  positions_.assign(columns.size(), kAbsent);
  for (const Field& field : row_) {
    const size_t position = headings_.size();
    headings_.emplace_back(field.text);
    if (field.text.empty()) continue;
    width_ = position + 1;
    if (!field.quoted && !IsBlank(delimiter())) has_row_names_ = false;
    const auto column = std::ranges::find_if(
        columns, [&](const Column& known) { return IsHeadingOf(known, field.text); });
    if (column == columns.end()) {
      other_headings_.emplace_back(field.text);
      continue;
    }
    size_t& found = positions_[column - columns.begin()];
    if (found != kAbsent) {
      return text_->Fault("the columns {} and {} both give the {}; rename or remove one",
                          Quote(headings_[found]), Quote(field.text), FirstName(*column));
    }
    found = position;
  }
  return absl::OkStatus();
}

bool CsvReader::ReadRecord() {
  std::string_view text;
  if (!text_->Next(text)) return false;
  line_ = text_->line();
  if (!splitter_.Split(text) && !text.starts_with('#')) {
    joined_ = text;
    int lines = 0;
    do {
      if (++lines > kMaxRecordLines || !text_->Next(text)) {
        status_ = text_->status();
        status_.Update(FaultAt(text_->path(), line_, "a quotation mark is never closed"));
        return false;
      }
      joined_.append("\n").append(text);
    } while (!splitter_.Split(joined_));
  }
  row_ = splitter_.fields();
  return true;
}

bool CsvReader::IsFiller() const {
  const auto is_empty = [](const Field& field) { return field.text.empty(); };
  if (std::ranges::all_of(row_, is_empty)) return true;
  if (row_[0].text.starts_with('#') && !row_[0].quoted &&
      (row_.size() < width_ || std::ranges::all_of(row_.subspan(1), is_empty))) {
    return true;
  }
  return std::ranges::equal(row_, headings_, {}, &Field::text);
}

bool CsvReader::Next() {
  do {
    if (!ReadRecord()) return false;
  } while (IsFiller());
  if (!has_row_names_) {
    // Between commas, a cell too many is more likely a decimal comma, unless R has quoted it.
    has_row_names_ = (row_[0].quoted || IsBlank(delimiter())) && ParseCount(row_[0].text) &&
                     row_.size() == headings_.size() + 1 && !row_.back().text.empty();
  }
  if (*has_row_names_) row_ = row_.subspan(1);
  return true;
}

std::optional<std::string> CsvReader::Misfit() const {
  size_t size = row_.size();
  while (size > headings_.size() && row_[size - 1].text.empty()) --size;
  if (size <= headings_.size()) return std::nullopt;
  return fmt::format(
      "the row has {} cells, but the header has {}; put quotes round any {}", size,
      headings_.size(),
      delimiter() == ',' ? "name or number that holds a comma" : "name that holds the delimiter");
}

}  // namespace bellman::formats
