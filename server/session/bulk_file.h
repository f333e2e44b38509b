#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace bellman {

// The bulk of one large record, in a file beside the database, which would write every byte twice.
// Failures throw DatabaseError.
class BulkFile {
 public:
  BulkFile(const std::filesystem::path& folder, int64_t record);

  // Starts the chunks on their way to the disk. An offset of 0 begins the file afresh.
  void Write(int64_t offset, const std::vector<std::string>& chunks) const;
  // Returns once the file and its name are on the disk.
  void Sync() const;
  // Gives nothing if the file is missing or cut short.
  std::string Read(int64_t offset, int64_t size) const;
  // Frees a few megabytes. True once the file is gone, or if there was none.
  bool RemoveSome() const;

 private:
  std::filesystem::path path_;
};

}  // namespace bellman
