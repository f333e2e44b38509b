#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>

#include "server/session/bulk_file.h"
#include "server/session/database.h"

namespace bellman {

// The store's database, locked against other servers, checked, and ready for writing.
class StoreFile {
 public:
  // Creates the folder and the database if need be. Throws DatabaseError, having changed nothing,
  // if the store is locked, newer or damaged.
  explicit StoreFile(const std::filesystem::path& folder);

  // Brings an older store to today's format.
  void Upgrade();

  Database& database() { return *database_; }
  BulkFile bulk(int64_t record) const { return {folder_, record}; }
  // Throws DatabaseError unless the disk has room for `bytes` more, and some to spare.
  void RequireRoom(uint64_t bytes) const;

 private:
  class FolderLock {
   public:
    explicit FolderLock(const std::filesystem::path& folder);
    FolderLock(const FolderLock&) = delete;
    FolderLock& operator=(const FolderLock&) = delete;
    ~FolderLock();

   private:
    int descriptor_;
  };

  std::filesystem::path folder_;
  FolderLock lock_;
  std::unique_ptr<Database> database_;
};

}  // namespace bellman
