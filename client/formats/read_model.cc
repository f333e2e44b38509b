#include "client/formats/read_model.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <array>

#include "client/formats/archive.h"
#include "client/formats/messages.h"
#include "client/formats/readers.h"
#include "client/formats/text.h"
#include "server/base/status.h"

namespace bellman::formats {
namespace {

struct Format {
  std::string_view extension;
  absl::Status (*read)(Upload&);
  bool has_named_rewards = false;
};

constexpr auto kFormats = std::to_array<Format>({
    {"csv", ReadCsvModel, true},
    {"tsv", ReadCsvModel, true},
    {"txt", ReadCsvModel, true},
    {"npz", ReadNpzModel},
    {"json", ReadJsonModel},
    {"tra", ReadPrismModel, true},
    {"pexp", ReadPrismModel, true},
    {"drn", ReadDrnModel, true},
    {"umb", ReadUmbModel, true},
    {"mdp", ReadCassandraModel},
    {"pomdp", ReadCassandraModel},
    {"grid", ReadGridModel},
    {"map", ReadMapModel},
});

// Files that people may well try, and what to do instead.
struct Refusal {
  std::string_view extensions;
  std::string_view advice;
};

constexpr auto kRefusals = std::to_array<Refusal>({
    {"xlsx xlsm xls ods numbers", "a workbook is not read; save the sheet as \"CSV UTF-8\""},
    {"prism pm nm sm",
     "the PRISM language is not read; export the built model with "
     "`prism MODEL -exportmodel out.tra,lab,srew,trew`, or with Storm's `--exportbuild out.drn`"},
    {"jani", "JANI is not read; export the built model with Storm's `--exportbuild out.drn`"},
    {"lab sta srew trew", "this is a companion of a PRISM .tra file; give the .tra file"},
    {"scen", "this is a list of scenarios; give the .map file, with --goal and --start"},
    {"npy", "a model needs several arrays; save them together with numpy.savez"},
});

absl::StatusOr<Format> ChooseFormat(const std::string& path, const std::string& asked) {
  const std::string name = asked.empty() ? Extension(WithoutPacking(path)) : Lower(asked);
  const auto format = std::ranges::find(kFormats, name, &Format::extension);
  if (format != kFormats.end()) return *format;
  for (const Refusal& refusal : kRefusals) {
    if (std::ranges::count(Words(refusal.extensions), name) > 0) {
      return FaultIn(path, "{}", refusal.advice);
    }
  }
  const std::string known = absl::StrJoin(FormatNames(), ", ");
  if (!asked.empty()) return FaultIn(path, "--format {} is not one of {}", Quote(asked), known);
  BELLMAN_RETURN_IF_ERROR(Archive::Open(path).status());
  return FaultIn(path, "the extension does not name a format; give --format with one of {}", known);
}

}  // namespace

std::vector<std::string> FormatNames() {
  std::vector<std::string> names;
  for (const Format& format : kFormats) names.emplace_back(format.extension);
  return names;
}

absl::StatusOr<ModelInfo> ReadModel(const std::string& path, const ReadOptions& options,
                                    UploadSink& sink) {
  BELLMAN_ASSIGN_OR_RETURN(const Format format, ChooseFormat(path, options.format));
  if (options.reward && !format.has_named_rewards) {
    return FaultIn(path, "--reward has nothing to choose from in a .{} file", format.extension);
  }
  Upload upload(path, options, sink);
  BELLMAN_RETURN_IF_ERROR(format.read(upload));
  return upload.Finish();
}

}  // namespace bellman::formats
