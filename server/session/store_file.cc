#include "server/session/store_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace bellman {
namespace {

constexpr int64_t kApplicationId = 0x426C6D6E;  // "Blmn"
constexpr int64_t kFormatVersion = 2;
// A store past this size is not read whole at start; its chunks are checked as they are loaded.
constexpr int64_t kMaxBytesChecked = int64_t{256} << 20;

// An id of 0 stands for no record. A record that is not whole is being written, or being removed.
constexpr const char* kSchema = R"sql(
  CREATE TABLE records(id INTEGER PRIMARY KEY AUTOINCREMENT, whole INTEGER NOT NULL DEFAULT 0,
                       parent INTEGER NOT NULL DEFAULT 0, chunk_count INTEGER NOT NULL DEFAULT 0,
                       bytes INTEGER NOT NULL DEFAULT 0);
  CREATE INDEX records_by_parent ON records(parent);
  CREATE TABLE chunks(record INTEGER NOT NULL, position INTEGER NOT NULL, checksum INTEGER NOT NULL,
                      bytes BLOB, PRIMARY KEY(record, position));
  CREATE TABLE sessions(id INTEGER PRIMARY KEY AUTOINCREMENT, model INTEGER NOT NULL,
                        solution INTEGER NOT NULL DEFAULT 0, checksum INTEGER NOT NULL,
                        info BLOB NOT NULL);
  CREATE INDEX sessions_by_model ON sessions(model);
  CREATE INDEX sessions_by_solution ON sessions(solution);
)sql";

// Version 2 adds the places of the chunks that are in their record's BulkFile.
constexpr const char* kVersion2 = R"sql(
  CREATE TABLE bulk_chunks(record INTEGER NOT NULL, position INTEGER NOT NULL,
                           checksum INTEGER NOT NULL, start INTEGER NOT NULL, size INTEGER NOT NULL,
                           PRIMARY KEY(record, position)) WITHOUT ROWID;
  PRAGMA user_version = 2;
)sql";

[[noreturn]] void Refuse(const std::string& reason) {
  throw DatabaseError{absl::FailedPreconditionError(reason)};
}

void Create(Database& database) {
  database.Script("PRAGMA page_size = 16384; PRAGMA auto_vacuum = INCREMENTAL");
  database.Transaction(/*synced=*/true, [&] {
    database.Script(
        fmt::format("{} {} PRAGMA application_id = {}", kSchema, kVersion2, kApplicationId));
  });
}

void Verify(Database& database) {
  if (database.Run("PRAGMA application_id") != kApplicationId) {
    Refuse("the database there is not a store of Bellman's");
  }
  if (const int64_t version = database.Run("PRAGMA user_version"); version > kFormatVersion) {
    Refuse(
        fmt::format("the store is from a newer release: its format is version {}, and this "
                    "server reads up to {}",
                    version, kFormatVersion));
  }
  const int64_t bytes = database.Run("PRAGMA page_count") * database.Run("PRAGMA page_size");
  const char* check =
      bytes <= kMaxBytesChecked ? "PRAGMA quick_check(1)" : "PRAGMA quick_check(records)";
  database.ForEach(check, {}, [](const Database::Row& row) {
    if (row.Bytes(0) == "ok") return;
    throw DatabaseError{absl::DataLossError(fmt::format("the store is damaged: {}", row.Bytes(0)))};
  });
}

// Makes a missing file for this user alone, as others may be able to read a folder that was there
// before. SQLite gives its log the same permissions, and reports any trouble when it opens the
// file.
std::filesystem::path CreatePrivately(const std::filesystem::path& path) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (descriptor >= 0) close(descriptor);
  return path;
}

}  // namespace

StoreFile::FolderLock::FolderLock(const std::filesystem::path& folder) {
  std::error_code error;
  if (std::filesystem::create_directories(folder, error)) {
    std::filesystem::permissions(folder, std::filesystem::perms::owner_all, error);
  }
  if (error) Refuse("cannot create the folder: " + error.message());
  descriptor_ = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor_ < 0) Refuse("cannot open the folder: " + std::generic_category().message(errno));
  if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0) {
    close(descriptor_);
    Refuse("the store is locked: another server is using it");
  }
}

StoreFile::FolderLock::~FolderLock() { close(descriptor_); }

StoreFile::StoreFile(const std::filesystem::path& folder)
    : folder_(folder),
      lock_(folder),
      database_(std::make_unique<Database>(CreatePrivately(folder / "sessions.db"))) {
  // The log that a killed server left must stay as it is if the store is refused.
  database_->set_checkpoint_on_close(!std::filesystem::exists(folder / "sessions.db-wal"));
  database_->Script("PRAGMA locking_mode = EXCLUSIVE");
  // A server that was killed while it made the store leaves a database with nothing in it.
  if (database_->Run("PRAGMA schema_version") == 0) Create(*database_);
  Verify(*database_);
  database_->Script(
      "PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 33554432; PRAGMA secure_delete = OFF;"
      "PRAGMA temp_store = MEMORY");
}

void StoreFile::Upgrade() {
  if (database_->Run("PRAGMA user_version") == kFormatVersion) return;
  database_->Transaction(/*synced=*/true, [&] { database_->Script(kVersion2); });
}

// Deleting takes room too: for the log, and for copying the log into the file. A store that had
// filled its disk to the last byte could never shrink again.
void StoreFile::RequireRoom(uint64_t bytes) const {
  constexpr uint64_t kSpareMebibytes = 64;
  std::error_code unknown;  // then there seems to be any amount
  const uint64_t available = std::filesystem::space(folder_, unknown).available;
  if (available >= (2 * bytes) + (kSpareMebibytes << 20)) return;
  throw DatabaseError{absl::ResourceExhaustedError(fmt::format(
      "the store's disk is full, but for the {} MiB that it keeps free", kSpareMebibytes))};
}

}  // namespace bellman
