// Standard output, which holds the answer, and standard error, which holds all else.
#pragma once

#include <absl/status/status.h>

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "client/render/terminal.h"

namespace bellman::cli {

// Writes to standard output at once. The text must already be safe for a terminal.
absl::Status Print(std::string_view text);

// Likewise to standard error.
void PrintAside(std::string_view text);

// Explains a failure, whose message may hold any bytes, on standard error.
void PrintFailure(const absl::Status& status);

// The terminal on standard output; a fixed size without colour if there is none.
render::Screen OutputScreen();

class Stopwatch {
 public:
  double Seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

// A line of progress on standard error, shown only on a terminal and once the work has taken a
// moment. It is erased before anything else is printed.
class ProgressBar {
 public:
  explicit ProgressBar(std::string_view activity) : activity_(activity) {}
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void Show(std::optional<double> fraction, std::string_view detail);

 private:
  std::string activity_;
  Stopwatch stopwatch_;
  double next_seconds_ = 0.2;
};

}  // namespace bellman::cli
