#pragma once

#include <absl/status/statusor.h>

#include <cmath>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace bellman::cli {

// A failure that ends the program with the status for bad usage.
absl::Status UsageError(const std::string& message);
bool IsUsageError(const absl::Status& status);

struct Flag {
  std::string name;   // "--seed", "-o,--output", or "MODEL" for a positional argument
  std::string value;  // a word for each value that follows the flag, such as "STATE ACTION"
  std::string help;
  std::string variable;  // in the environment, used if the flag is not given
  bool required = false;
};

// The numbers that a flag takes.
struct Interval {
  double low = -INFINITY;
  double high = INFINITY;
  const char* rule = "a finite number";
};
inline constexpr Interval kZeroToOne = {0, 1, "a number from 0 to 1"};
inline constexpr Interval kPositive = {5e-324, INFINITY, "a number above 0"};

// A decimal or a fraction, which may be infinite.
absl::StatusOr<double> ParseNumber(const std::string& text);
// A whole number, also as 1e6.
absl::StatusOr<uint64_t> ParseCount(const std::string& text, uint64_t low, uint64_t high);

// The flags of one command. Each is declared with the variable that takes its value.
class Flags {
 public:
  using Setter = std::function<absl::Status(std::span<const std::string> values)>;

  Flags(const std::string& command, const std::string& summary);
  ~Flags();

  // Starts a section of the help.
  void Section(const std::string& title);
  // Ends the help.
  void Examples(const std::vector<std::string>& lines);

  void Switch(const std::string& name, const std::string& help, bool& target,
              const std::string& variable = "");
  void Text(const Flag& flag, std::optional<std::string>& target);
  void Choice(const Flag& flag, const std::vector<std::string>& allowed,
              std::optional<std::string>& target);
  void Number(const Flag& flag, const Interval& allowed, std::optional<double>& target);
  void Count(const Flag& flag, uint64_t low, uint64_t high, std::optional<uint64_t>& target);
  // Flags that may be given many times.
  void Texts(const Flag& flag, std::vector<std::string>& target);
  void Each(const Flag& flag, const Setter& set);
  // Takes the positional arguments that are left over.
  void Rest(const std::string& name, std::vector<std::string>& target);

  // Sets the variables. Returns the help instead, if that was asked for.
  absl::StatusOr<std::optional<std::string>> Parse(std::span<const std::string> arguments);

 private:
  struct Parser;

  void Add(const Flag& flag, bool repeated, const Setter& set);
  absl::Status TakeRest();

  std::unique_ptr<Parser> parser_;
  std::string section_ = "Options";
  std::vector<std::string>* rest_ = nullptr;
};

}  // namespace bellman::cli
