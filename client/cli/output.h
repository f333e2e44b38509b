// The flags that say where an answer goes, and the files that they name.
#pragma once

#include <absl/status/status.h>

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "client/cli/flags.h"
#include "client/render/sheet.h"

namespace bellman::cli {

void DeclareJson(Flags& flags, bool& json);

struct OutputFlags {
  // `contents` says what the files hold, for the help.
  void Declare(Flags& flags, const std::string& contents);

  // Refuses, before any work is done, a file that cannot be written, has none of `extensions`,
  // or is one of the command's `inputs`.
  absl::Status Check(const std::vector<std::string>& extensions,
                     std::initializer_list<std::optional<std::string>> inputs) const;

  // The files with an extension such as ".csv", in any letter case.
  std::vector<std::string> Paths(std::string_view extension) const;
  bool Wants(std::string_view extension) const { return !Paths(extension).empty(); }

  // These write each file of their kind, whole or not at all.
  absl::Status SaveSvg(std::string_view picture) const;
  absl::Status SaveCsv(const render::Sheet& sheet) const;

  // How many rows of a table to print.
  int RowLimit() const;
  // The start of a sheet as a table, and a line on what was cut from `total` rows.
  std::string Table(const render::Sheet& sheet, uint64_t total) const;
  std::string CutNotice(uint64_t total) const;
  // A line for each file.
  std::string Written() const;

  bool json = false;
  bool all = false;
  std::vector<std::string> paths;
};

}  // namespace bellman::cli
