#include "client/cli/console.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "client/cli/interrupt.h"
#include "client/render/text.h"

namespace bellman::cli {
namespace {

constexpr double kSecondsBetweenFrames = 0.1;

bool progress_shown = false;
bool reader_left = false;

// Returns 0 or an errno.
int WriteAll(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(descriptor, text.data(), text.size());
    if (written < 0 && (errno != EINTR || Interrupted())) {
      return errno;
    }
    text.remove_prefix(written < 0 ? 0 : written);
  }
  return 0;
}

void EraseProgress() {
  if (progress_shown) {
    progress_shown = false;
    WriteAll(STDERR_FILENO, "\r\x1b[K");
  }
}

std::string_view Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::optional<render::Screen> TerminalOn(int descriptor) {
  winsize size{};
  if (ioctl(descriptor, TIOCGWINSZ, &size) != 0 || Variable("TERM") == "dumb") {
    return std::nullopt;
  }
  render::Screen screen = {.colour = Variable("NO_COLOR").empty()};
  if (size.ws_col > 0 && size.ws_row > 0) {
    screen.columns = size.ws_col;
    screen.rows = size.ws_row;
  }
  return screen;
}

}  // namespace

absl::Status Print(std::string_view text) {
  EraseProgress();
  const int error = WriteAll(STDOUT_FILENO, text);
  reader_left = error == EPIPE;
  return error == 0 ? absl::OkStatus()
                    : absl::DataLossError(std::string("cannot write to standard output: ") +
                                          std::strerror(error));
}

void PrintAside(std::string_view text) {
  EraseProgress();
  WriteAll(STDERR_FILENO, text);
}

void PrintFailure(const absl::Status& status) {
  if (reader_left) {
    return;  // as in `bellman ... | head`, where a message is only noise
  }
  std::string text;
  // Later lines are indented, so that none can pass for another message.
  for (const absl::string_view line : absl::StrSplit(status.message(), '\n', absl::SkipEmpty())) {
    text += text.empty() ? "bellman: " : "  ";
    text += render::Printable(std::string(absl::StripLeadingAsciiWhitespace(line))) + "\n";
  }
  PrintAside(text.empty() ? "bellman: " + status.ToString() + "\n" : text);
}

render::Screen OutputScreen() { return TerminalOn(STDOUT_FILENO).value_or(render::Screen{}); }

ProgressBar::~ProgressBar() { EraseProgress(); }

void ProgressBar::Show(std::optional<double> fraction, std::string_view detail) {
  if (stopwatch_.Seconds() < next_seconds_) {
    return;
  }
  next_seconds_ = stopwatch_.Seconds() + kSecondsBetweenFrames;
  if (const auto screen = TerminalOn(STDERR_FILENO)) {
    progress_shown = true;
    WriteAll(STDERR_FILENO,
             "\r" + render::ProgressLine(activity_, fraction, detail, screen->columns) + "\x1b[K");
  }
}

}  // namespace bellman::cli
