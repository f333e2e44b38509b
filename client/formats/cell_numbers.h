// Numbers as people type them and spreadsheets save them.
#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bellman::formats {

// Reads the numbers of one table: 0.25, 0,25, 1/4, 25%, -1,234.50, ($5), -inf.
//
// In "1.234" and "1,234" the mark may set off decimals or thousands. The table's other numbers
// decide; failing that, a mark is decimal only if it is the usual one for the table's delimiter.
class CellNumbers {
 public:
  explicit CellNumbers(char delimiter) : usual_mark_(delimiter == ';' ? ',' : '.') {}

  // Sets `value`, which must stay where it is until Finish, or returns what is wrong with `text`.
  std::optional<std::string> Read(std::string_view text, uint32_t line, double& value);

  // Whether the decimal mark is known, so that what Read gives is final.
  bool settled() const { return decimal_mark_ != 0; }

  // Settles the numbers that came before the decimal mark was known.
  absl::Status Finish(std::string_view path);

 private:
  struct Doubt {
    double* value;  // Read with `mark` as the decimal mark.
    double otherwise;
    char mark;
  };

  std::optional<std::string> ReadFormatted(std::string_view text, uint32_t line, double& value);

  char usual_mark_;
  char decimal_mark_ = 0;  // Once a number has shown it,
  uint32_t shown_on_ = 0;  // on this line.
  std::vector<Doubt> doubts_;
  std::string first_unusual_;  // The first doubt whose mark is not the usual one,
  uint32_t unusual_on_ = 0;    // on this line.
};

// One number by itself, as in a setting; nothing if it is not one, or could be two.
std::optional<double> ParseTypedNumber(std::string_view text);

}  // namespace bellman::formats
