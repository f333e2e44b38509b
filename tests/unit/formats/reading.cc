#include "tests/unit/formats/reading.h"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

namespace bellman::formats {
namespace {

// Joins the messages of an upload, column by column.
class Recorder : public UploadSink {
 public:
  absl::Status Write(const v1::UploadSessionRequest& request) override {
    EXPECT_EQ(request.has_start(), messages_++ == 0);
    EXPECT_FALSE(complete_);
    complete_ = request.complete();
    reading_.header.MergeFrom(request.start().header());
    reading_.largest_message = std::max(reading_.largest_message, request.ByteSizeLong());
    rows_.MergeFrom(request.choices());
    table_.MergeFrom(request.table());
    names_.MergeFrom(request.names());
    facts_.MergeFrom(request.states());
    return absl::OkStatus();
  }

  Reading Finish() {
    EXPECT_TRUE(complete_);
    for (uint32_t state = 0; state < reading_.header.state_count(); ++state) {
      reading_.states.push_back(Name(names_.states(), state));
    }
    for (int i = 0; i < facts_.rewards().states_size(); ++i) {
      state_rewards_[facts_.rewards().states(i)] = facts_.rewards().values(i);
    }
    for (int i = 0; i < table_.states_size(); ++i) {
      Add(table_.states(i), At(table_.actions(), i), table_.next_states(i), table_.probabilities(i),
          At(table_.rewards(), i), At(table_.terminated(), i));
    }
    AddRows();
    reading_.start = Show(facts_.start());
    reading_.terminal_values = Show(facts_.terminal_values());
    for (const v1::Label& label : facts_.labels()) {
      Lines& states = reading_.labels[label.name()];
      for (const uint32_t state : label.states()) states.push_back(Name(names_.states(), state));
    }
    return reading_;
  }

 private:
  template <typename T>
  static T At(const google::protobuf::RepeatedField<T>& column, int i, T otherwise = {}) {
    return column.empty() ? otherwise : column.at(i);
  }

  static std::string Name(const google::protobuf::RepeatedPtrField<std::string>& names,
                          uint32_t number) {
    return names.empty() ? std::to_string(number) : names.at(static_cast<int>(number));
  }

  Lines Show(const v1::StateNumbers& numbers) const {
    Lines lines;
    for (int i = 0; i < numbers.states_size(); ++i) {
      lines.push_back(
          fmt::format("{} {}", Name(names_.states(), numbers.states(i)), numbers.values(i)));
    }
    return lines;
  }

  void Add(uint32_t state, uint32_t action, uint32_t next, double chance, double reward, bool end) {
    reading_.outcomes.push_back(fmt::format(
        "{} {} {} {} {}{}", Name(names_.states(), state), Name(names_.actions(), action),
        Name(names_.states(), next), chance, reward + state_rewards_[state], end ? " end" : ""));
  }

  void AddRows() {
    int choice = 0;
    int outcome = 0;
    for (int state = 0; state < rows_.choice_counts_size(); ++state) {
      for (uint32_t position = 0; position < rows_.choice_counts(state); ++position, ++choice) {
        for (uint32_t i = 0; i < rows_.outcome_counts().at(choice); ++i, ++outcome) {
          Add(state, At(rows_.actions(), choice, position), rows_.next_states().at(outcome),
              rows_.probabilities().at(outcome),
              At(rows_.choice_rewards(), choice) + At(rows_.outcome_rewards(), outcome),
              At(rows_.terminated(), outcome));
        }
      }
    }
    EXPECT_EQ(choice, rows_.outcome_counts_size());
    EXPECT_EQ(outcome, rows_.next_states_size());
  }

  Reading reading_;
  int messages_ = 0;
  bool complete_ = false;
  v1::ChoiceChunk rows_;
  v1::TableChunk table_;
  v1::NameChunk names_;
  v1::StateChunk facts_;
  std::map<uint32_t, double> state_rewards_;
};

}  // namespace

Reading ReadPath(const std::string& path, const ReadOptions& options) {
  Recorder recorder;
  const absl::StatusOr<ModelInfo> info = ReadModel(path, options, recorder);
  if (!info.ok()) return {.fault = FaultOf(info.status())};
  Reading reading = recorder.Finish();
  reading.notes = info->notes;
  return reading;
}

Reading Read(const Files& files, const ReadOptions& options) {
  const test::TempDir folder;
  for (const auto& [name, contents] : files) folder.Write(name, contents);
  return ReadPath(folder.Path(files.front().first), options);
}

Reading Read(const std::string& name, std::string_view contents, const ReadOptions& options) {
  return Read(Files{{name, std::string(contents)}}, options);
}

std::string FaultOf(const absl::Status& status) {
  std::string text(status.message());
  const std::string root = std::filesystem::temp_directory_path() / "";
  for (size_t at = text.find(root); at != std::string::npos; at = text.find(root)) {
    text.erase(at, text.find('/', at + root.size()) + 1 - at);
  }
  return text;
}

std::string Pack(const Files& members, const char* format, const char* filter) {
  const test::TempDir folder;
  const std::string path = folder.Path("packed");
  archive* writer = archive_write_new();
  EXPECT_EQ(archive_write_set_format_by_name(writer, format), ARCHIVE_OK);
  if (filter != nullptr) archive_write_add_filter_by_name(writer, filter);
  EXPECT_EQ(archive_write_open_filename(writer, path.c_str()), ARCHIVE_OK);
  for (const auto& [name, contents] : members) {
    archive_entry* entry = archive_entry_new();
    archive_entry_set_pathname(entry, name.c_str());
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_size(entry, static_cast<la_int64_t>(contents.size()));
    EXPECT_EQ(archive_write_header(writer, entry), ARCHIVE_OK);
    archive_write_data(writer, contents.data(), contents.size());
    archive_entry_free(entry);
  }
  EXPECT_EQ(archive_write_free(writer), ARCHIVE_OK);
  return test::ReadFile(path);
}

Files Unpack(const std::string& path) {
  Files members;
  archive* reader = archive_read_new();
  archive_read_support_format_zip_seekable(reader);
  EXPECT_EQ(archive_read_open_filename(reader, path.c_str(), 4096), ARCHIVE_OK);
  for (archive_entry* entry = nullptr; archive_read_next_header(reader, &entry) == ARCHIVE_OK;) {
    std::string contents(archive_entry_size(entry), '\0');
    EXPECT_EQ(archive_read_data(reader, contents.data(), contents.size()), std::ssize(contents));
    members.emplace_back(archive_entry_pathname(entry), contents);
  }
  archive_read_free(reader);
  return members;
}

std::string Npy(std::string_view type, std::string_view shape, std::string_view bytes,
                bool fortran_order) {
  const std::string dictionary =
      fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}), }}", type,
                  fortran_order ? "True" : "False", shape);
  // NumPy's own header for a small array has 128 bytes: 10, and 118 (0x76) of text.
  return std::string("\x93NUMPY\x01\x00\x76\x00", 10) + fmt::format("{:117}\n", dictionary) +
         std::string(bytes);
}

std::string Replaced(std::string text, std::string_view from, std::string_view to) {
  return text.replace(text.find(from), from.size(), to);
}

void ExpectRefusals(const std::string& name, const std::vector<Refusal>& refusals,
                    const ReadOptions& options) {
  for (const auto& [contents, cause] : refusals) {
    EXPECT_THAT(Read(name, contents, options).fault, testing::HasSubstr(cause));
  }
}

}  // namespace bellman::formats
