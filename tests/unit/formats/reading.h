// Makes small files, and shows what a reader sends for them.
#pragma once

#include <gmock/gmock.h>

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "client/formats/read_model.h"
#include "tests/support/files.h"

namespace bellman::formats {

using Lines = std::vector<std::string>;

struct Reading {
  std::string fault;  // Empty if the file was read. Paths in it have no folder.
  v1::UploadHeader header;
  Lines notes;
  Lines states;
  // "STATE ACTION NEXT PROBABILITY REWARD", with " end" if it is terminated. The reward is the sum
  // of the state's, the choice's and the outcome's.
  Lines outcomes;
  Lines start;            // "STATE PROBABILITY".
  Lines terminal_values;  // "STATE VALUE".
  std::map<std::string, Lines> labels;
  size_t largest_message = 0;
};

Reading ReadPath(const std::string& path, const ReadOptions& options = {});

using Files = std::vector<std::pair<std::string, std::string>>;

// Writes the files into one folder, and reads the first.
Reading Read(const Files& files, const ReadOptions& options = {});
Reading Read(const std::string& name, std::string_view contents, const ReadOptions& options = {});

// The message of a status, without the folder of any path in it.
std::string FaultOf(const absl::Status& status);

// `format` and `filter` are libarchive's names, such as "zip" or "raw", and "gzip".
std::string Pack(const Files& members, const char* format, const char* filter = nullptr);
Files Unpack(const std::string& path);

template <typename T>
std::string Bytes(const std::vector<T>& numbers) {
  return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(T)};
}

// A member of an .npz, such as Npy("<f8", "2, 3", bytes).
std::string Npy(std::string_view type, std::string_view shape, std::string_view bytes,
                bool fortran_order = false);

// `text` with the first `from` in it, which must be there, changed.
std::string Replaced(std::string text, std::string_view from, std::string_view to);

// The file `name` is refused with a message that has `cause` in it.
struct Refusal {
  std::string contents;
  std::string cause;
};
void ExpectRefusals(const std::string& name, const std::vector<Refusal>& refusals,
                    const ReadOptions& options = {});

}  // namespace bellman::formats
