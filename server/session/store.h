#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "server/session/store_file.h"

namespace bellman {

using RecordId = int64_t;  // 0 for none
using SessionId = int64_t;

// Sessions on disk, as bytes. Safe from any thread.
//
// A record is an immutable run of chunks, and may build on a parent: an upload has none, edits have
// the model before them, and a solution has the model that it is for. Sessions point at records,
// so forks share them, and a record lasts while anything points at it.
class Store {
 public:
  struct Record {
    RecordId id;
    RecordId parent;
    int64_t chunk_count;
    int64_t bytes;
  };

  struct Entry {
    SessionId id = 0;
    RecordId model = 0;
    RecordId solution = 0;
    std::string info = {};
  };

  // A chunk's place in its record's BulkFile.
  struct BulkChunk {
    int64_t checksum;
    int64_t start;
    int64_t size;
  };

  // A record being written. Full batches go to its BulkFile, and the rest to the database. It
  // leaves nothing behind unless it is committed.
  class Draft {
   public:
    // Appending holds at most twice this much in memory, and a chunk.
    static constexpr size_t kBatchBytes = 4 << 20;

    Draft(Store& store, RecordId parent) : store_(store), record_{0, parent, 0, 0} {}
    ~Draft();

    absl::Status Append(std::string chunk);
    // Its id is set once it is committed.
    const Record& record() const { return record_; }

   private:
    friend class Store;
    absl::Status WriteBatch();
    absl::Status AwaitBatch();

    Store& store_;
    Record record_;
    bool committed_ = false;
    std::vector<std::string> batch_;
    size_t batch_bytes_ = 0;
    std::vector<BulkChunk> bulk_;  // `writing_` adds to it
    std::future<absl::Status> writing_;
  };

  // A store that is locked, newer or damaged is refused, and left as it is. `entries` gets the
  // sessions.
  static absl::StatusOr<std::unique_ptr<Store>> Open(const std::string& folder,
                                                     std::vector<Entry>& entries);

  absl::StatusOr<Entry> Get(SessionId session);
  // The record and its ancestors, oldest first.
  absl::StatusOr<std::vector<Record>> Lineage(RecordId record);
  absl::StatusOr<std::string> ReadChunk(RecordId record, int64_t position);

  // These are on the disk when they return. NOT_FOUND if the session, or a parent, has gone.
  absl::StatusOr<SessionId> Add(std::string_view info, Draft& model);
  absl::StatusOr<SessionId> Add(std::string_view info, RecordId model);
  absl::Status SetModel(SessionId session, std::string_view info, Draft& model);
  absl::Status SetSolution(SessionId session, Draft& solution);
  absl::Status Remove(SessionId session);

  // Keeps a record, and so its ancestors, for as long as the result is held.
  std::shared_ptr<const void> Pin(RecordId record);

  // Gives back a little of the space that nothing points at. False when there is no more.
  absl::StatusOr<bool> Tidy();

 private:
  Store(const std::string& folder, std::vector<Entry>& entries);

  // Runs `work` under the lock, and turns its DatabaseError into a status.
  absl::Status Locked(absl::FunctionRef<void()> work);
  // Makes the draft whole, and runs `link`, in one transaction.
  absl::Status Commit(Draft& draft, absl::FunctionRef<void(RecordId)> link);

  // These need the lock.
  Entry Find(SessionId session);
  SessionId Insert(std::string_view info, RecordId model);
  RecordId NewRecord();
  void RequireWhole(RecordId record);
  void WriteChunks(RecordId record, const Draft& draft);
  std::optional<RecordId> NextToRemove();
  bool RemoveSomeOf(RecordId record);

  std::mutex mutex_;
  StoreFile file_;
  Database& database_;
  std::set<RecordId> maybe_unused_;
  std::map<RecordId, std::weak_ptr<const void>> pins_;
  bool shrink_ = true;
};

}  // namespace bellman
