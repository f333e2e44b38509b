// libFuzzer targets for the parsers: `fuzz_formats --parser=NAME CORPUS`, with NAME as in seeds/.
//
// An input for a format of several files is a series of "\n==> NAME\n" and that file's bytes.
#include <archive.h>
#include <archive_entry.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>

#include "client/formats/csv_names.h"
#include "client/formats/read_model.h"
#include "client/formats/read_policy.h"
#include "client/formats/text.h"
#include "tests/support/files.h"

namespace bellman::formats {
namespace {

std::string parser;

const test::TempDir& Folder() {
  static const test::TempDir kFolder;
  return kFolder;
}

void Require(bool holds, const char* claim) {
  if (holds) return;
  std::fprintf(stderr, "not so: %s\n", claim);
  std::abort();
}

void Check(const absl::Status& status) {
  const std::string message(status.message());
  Require(Utf8Prefix(message) == message.size(), "a fault is UTF-8");
  Require(status.ok() || message.starts_with(Folder().path()), "a fault names the file");
}

// Stands for a server with little memory, which keeps each run short.
class SmallServer : public UploadSink {
 public:
  absl::Status Write(const v1::UploadSessionRequest& request) override {
    const v1::UploadHeader& header = request.start().header();
    size_ += request.ByteSizeLong() + header.state_count() + header.choice_count();
    if (size_ > 20'000) return absl::ResourceExhaustedError(Folder().path() + " is too large");
    Require(v1::UploadSessionRequest().ParseFromString(request.SerializeAsString()),
            "a server can parse each message");
    return absl::OkStatus();
  }

 private:
  uint64_t size_ = 0;
};

void Read(const std::string& path, const ReadOptions& options = {}) {
  SmallServer server;
  Check(ReadModel(path, options, server).status());
}

std::map<std::string, std::string_view> Members(std::string_view input) {
  constexpr std::string_view kMark = "\n==> ";
  std::map<std::string, std::string_view> members;
  while (TakePrefix(input, kMark) && input.find('\n') != std::string_view::npos) {
    const std::string name(input.substr(0, input.find('\n')));
    input.remove_prefix(name.size() + 1);
    input.remove_prefix((members[name] = input.substr(0, input.find(kMark))).size());
  }
  return members;
}

// Packing the members here lets mutations get past the archive's sizes and checksums.
std::string WriteArchive(const std::string& name, std::string_view input) {
  const std::string path = Folder().Path(name);
  archive* writer = archive_write_new();
  archive_write_set_format_ustar(writer);
  archive_write_open_filename(writer, path.c_str());
  for (const auto& [member, bytes] : Members(input)) {
    archive_entry* entry = archive_entry_new();
    archive_entry_set_pathname(entry, member.c_str());
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_size(entry, std::ssize(bytes));
    if (archive_write_header(writer, entry) == ARCHIVE_OK) {
      archive_write_data(writer, bytes.data(), bytes.size());
    }
    archive_entry_free(entry);
  }
  archive_write_free(writer);
  return path;
}

void FuzzPrism(std::string_view input) {
  const auto members = Members(input);
  for (const char* name : {"m.tra", "m.lab", "m.srew", "m1.trew"}) {
    std::filesystem::remove(Folder().Path(name));
    if (members.contains(name)) Folder().Write(name, members.at(name));
  }
  Read(Folder().Path("m.tra"));
}

void FuzzNpz(std::string_view input) {
  const std::string path = WriteArchive("m.npz", input);
  Read(path);
  Check(ReadPolicy(path, nullptr).status());
  Check(ReadRewards(path).status());
}

void FuzzPolicy(std::string_view input) {
  v1::Grid grid;
  grid.add_rows(".#.");
  grid.add_rows("S..");
  const std::string path = Folder().Write("p.txt", input);
  Check(ReadPolicy(path, &grid).status());
  Check(ReadStateValues(path).status());
  Check(ReadRewards(path).status());
}

// Whatever name a table can hold comes back from a result as it went in.
void FuzzName(std::string_view name) {
  if (name.empty() || name.size() > 100 || Utf8Prefix(name) < name.size() ||
      name.find_first_of(std::string_view("\0\r", 2)) != std::string_view::npos) {
    return;
  }
  std::string table = "state,action\n";
  AppendName(table, name);
  const auto policy = ReadPolicy(Folder().Write("p.csv", table + ",go\n"), nullptr);
  Require(policy.ok() && policy->entries(0).state() == name, "the name reads back");
}

void Fuzz(std::string_view input) {
  if (parser == "tra") return FuzzPrism(input);
  if (parser == "npz") return FuzzNpz(input);
  if (parser == "policy") return FuzzPolicy(input);
  if (parser == "name") return FuzzName(input);
  if (parser == "umb") return Read(WriteArchive("m.umb", input));
  ReadOptions options;
  options.format = parser;
  if (parser == "map" || (parser == "grid" && input.size() % 2 == 0)) {
    options.goal = "1,0";
    options.start = "0";
  }
  Read(Folder().Write("m", input), options);
}

}  // namespace
}  // namespace bellman::formats

// libFuzzer leaves flags with two dashes to the target.
extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  for (int i = 1; i < *count; ++i) {
    std::string_view flag = (*arguments)[i];
    if (bellman::formats::TakePrefix(flag, "--parser=")) bellman::formats::parser = flag;
  }
  bellman::formats::Require(!bellman::formats::parser.empty(), "--parser=NAME is given");
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  bellman::formats::Fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
