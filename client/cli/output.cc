#include "client/cli/output.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <filesystem>

#include "client/cli/console.h"
#include "client/formats/csv_names.h"
#include "client/formats/numbers.h"
#include "client/formats/output_file.h"
#include "client/render/numbers.h"
#include "client/render/text.h"
#include "server/base/status.h"

namespace bellman::cli {
namespace {

constexpr size_t kRowsAroundTable = 10;
constexpr size_t kFewestRows = 10;

std::string Extension(const std::string& path) {
  return absl::AsciiStrToLower(std::filesystem::path(path).extension().string());
}

void AppendField(std::string& line, const render::Cell& cell) {
  if (const auto* text = std::get_if<std::string_view>(&cell)) {
    formats::AppendName(line, *text);
  } else if (const auto* number = std::get_if<double>(&cell)) {
    formats::AppendNumber(line, *number);
  } else if (const auto* count = std::get_if<uint64_t>(&cell)) {
    line += std::to_string(*count);
  } else if (const auto* names = std::get_if<render::Names>(&cell)) {
    formats::AppendName(line, fmt::format("{}", fmt::join(*names, " | ")));
  }
}

}  // namespace

void DeclareJson(Flags& flags, bool& json) {
  flags.Switch("--json", "Print one JSON object", json);
}

void OutputFlags::Declare(Flags& flags, const std::string& contents) {
  flags.Section("Output");
  DeclareJson(flags, json);
  flags.Texts({"-o,--output", "FILE", "Write " + contents + "; may be repeated"}, paths);
  flags.Switch("--all", "Print every row, not only a screenful", all);
}

absl::Status OutputFlags::Check(const std::vector<std::string>& extensions,
                                std::initializer_list<std::optional<std::string>> inputs) const {
  for (const std::string& path : paths) {
    if (std::ranges::count(extensions, Extension(path)) == 0) {
      return UsageError(
          fmt::format("-o {}: the name must end in {}", path, fmt::join(extensions, " or ")));
    }
    for (const auto& input : inputs) {
      if (std::error_code missing; input && std::filesystem::equivalent(*input, path, missing)) {
        return UsageError(path + " is an input of this command, and would be overwritten");
      }
    }
    BELLMAN_RETURN_IF_ERROR(formats::OutputFile::Create(path).status());
  }
  return absl::OkStatus();
}

std::vector<std::string> OutputFlags::Paths(std::string_view extension) const {
  std::vector<std::string> found;
  std::ranges::copy_if(paths, std::back_inserter(found),
                       [&](const std::string& path) { return Extension(path) == extension; });
  return found;
}

absl::Status OutputFlags::SaveSvg(std::string_view picture) const {
  for (const std::string& path : Paths(".svg")) {
    BELLMAN_ASSIGN_OR_RETURN(const auto file, formats::OutputFile::Create(path));
    BELLMAN_RETURN_IF_ERROR(file->Write(picture));
    BELLMAN_RETURN_IF_ERROR(file->Commit());
  }
  return absl::OkStatus();
}

absl::Status OutputFlags::SaveCsv(const render::Sheet& sheet) const {
  for (const std::string& path : Paths(".csv")) {
    BELLMAN_ASSIGN_OR_RETURN(const auto file, formats::OutputFile::Create(path));
    std::string line;
    for (int row = -1; row < sheet.rows; ++row) {
      line.clear();
      for (const render::Column& column : sheet.columns) {
        if (row < 0) {
          line += column.name;
        } else {
          AppendField(line, column.cell(row));
        }
        line += ',';
      }
      line.back() = '\n';
      BELLMAN_RETURN_IF_ERROR(file->Write(line));
    }
    BELLMAN_RETURN_IF_ERROR(file->Commit());
  }
  return absl::OkStatus();
}

int OutputFlags::RowLimit() const {
  const size_t rows = std::max(OutputScreen().rows, kFewestRows + kRowsAroundTable);
  return all ? INT_MAX : static_cast<int>(rows - kRowsAroundTable);
}

std::string OutputFlags::Table(const render::Sheet& sheet, uint64_t total) const {
  return sheet.Draw(RowLimit(), all ? SIZE_MAX : OutputScreen().columns) + CutNotice(total);
}

std::string OutputFlags::CutNotice(uint64_t total) const {
  const auto shown = static_cast<uint64_t>(RowLimit());
  return total <= shown ? ""
                        : fmt::format("… and {}: --all prints them, -o FILE.csv saves them.\n",
                                      render::Counted(total - shown, "more row"));
}

std::string OutputFlags::Written() const {
  std::string text;
  for (const std::string& path : paths) {
    text += "Wrote " + render::Printable(path) + "\n";
  }
  return text;
}

}  // namespace bellman::cli
