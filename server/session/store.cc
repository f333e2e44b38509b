#include "server/session/store.h"

#include <xxhash.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "server/base/status.h"

namespace bellman {
namespace {

using SqlRow = Database::Row;

// The seed ties the bytes to their place.
int64_t Checksum(std::string_view bytes, int64_t record, int64_t position = -1) {
  const uint64_t seed = (static_cast<uint64_t>(record) << 24) + position;
  return static_cast<int64_t>(XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed));
}

absl::Status Damaged() {
  return absl::DataLossError("the store is damaged: stored bytes are missing or have changed");
}

[[noreturn]] void Gone() { throw DatabaseError{absl::NotFoundError("the session was deleted")}; }

Store::Entry ReadEntry(const SqlRow& row) {
  Store::Entry entry{row.Integer(0), row.Integer(1), row.Integer(2), std::string(row.Bytes(4))};
  if (row.Integer(3) != Checksum(entry.info, entry.model)) throw DatabaseError{Damaged()};
  return entry;
}

}  // namespace

Store::Draft::~Draft() {
  AwaitBatch().IgnoreError();
  if (committed_ || record_.id == 0) return;
  const std::scoped_lock lock(store_.mutex_);
  store_.maybe_unused_.insert(record_.id);
}

absl::Status Store::Draft::AwaitBatch() {
  return writing_.valid() ? writing_.get() : absl::OkStatus();
}

// The database lists the record before its file exists, so that no file is ever left behind.
absl::Status Store::Draft::WriteBatch() {
  BELLMAN_RETURN_IF_ERROR(AwaitBatch());
  if (record_.id == 0) {
    BELLMAN_RETURN_IF_ERROR(store_.Locked([&] {
      RecordId id = 0;
      store_.database_.Transaction(/*synced=*/true, [&] { id = store_.NewRecord(); });
      record_.id = id;
    }));
  }
  writing_ = std::async([this, batch = std::exchange(batch_, {})]() mutable {
    const std::vector<std::string> chunks = std::move(batch);
    const int64_t offset = bulk_.empty() ? 0 : bulk_.back().start + bulk_.back().size;
    int64_t end = offset;
    for (const std::string& chunk : chunks) {
      bulk_.push_back({Checksum(chunk, record_.id, std::ssize(bulk_)), end, std::ssize(chunk)});
      end += std::ssize(chunk);
    }
    return CatchDatabaseError([&] {
      store_.file_.RequireRoom(end - offset);
      store_.file_.bulk(record_.id).Write(offset, chunks);
    });
  });
  batch_bytes_ = 0;
  return absl::OkStatus();
}

absl::Status Store::Draft::Append(std::string chunk) {
  if (batch_bytes_ >= kBatchBytes) BELLMAN_RETURN_IF_ERROR(WriteBatch());
  ++record_.chunk_count;
  record_.bytes += std::ssize(chunk);
  batch_bytes_ += chunk.size() + sizeof(chunk);
  batch_.push_back(std::move(chunk));
  return absl::OkStatus();
}

Store::Store(const std::string& folder, std::vector<Entry>& entries)
    : file_(folder), database_(file_.database()) {
  database_.ForEach("SELECT * FROM sessions", {},
                    [&](const SqlRow& row) { entries.push_back(ReadEntry(row)); });
  database_.ForEach(
      "SELECT id FROM records EXCEPT SELECT parent FROM records EXCEPT SELECT model FROM sessions "
      "EXCEPT SELECT solution FROM sessions",
      {}, [&](const SqlRow& row) { maybe_unused_.insert(row.Integer(0)); });
  file_.Upgrade();
  database_.set_checkpoint_on_close(true);
}

absl::StatusOr<std::unique_ptr<Store>> Store::Open(const std::string& folder,
                                                   std::vector<Entry>& entries) {
  std::unique_ptr<Store> store;
  BELLMAN_RETURN_IF_ERROR(CatchDatabaseError([&] { store.reset(new Store(folder, entries)); }));
  return store;
}

absl::Status Store::Locked(absl::FunctionRef<void()> work) {
  const std::scoped_lock lock(mutex_);
  return CatchDatabaseError(work);
}

Store::Entry Store::Find(SessionId session) {
  Entry entry;
  database_.ForEach("SELECT * FROM sessions WHERE id = ?", {session},
                    [&](const SqlRow& row) { entry = ReadEntry(row); });
  if (entry.id == 0) Gone();
  return entry;
}

absl::StatusOr<Store::Entry> Store::Get(SessionId session) {
  Entry entry;
  BELLMAN_RETURN_IF_ERROR(Locked([&] { entry = Find(session); }));
  return entry;
}

absl::StatusOr<std::vector<Store::Record>> Store::Lineage(RecordId record) {
  std::vector<Record> lineage;
  BELLMAN_RETURN_IF_ERROR(Locked([&] {
    for (RecordId id = record; id != 0; id = lineage.back().parent) {
      Record found = {};
      database_.ForEach(
          "SELECT parent, chunk_count, bytes FROM records WHERE id = ? AND whole", {id},
          [&](const SqlRow& row) { found = {id, row.Integer(0), row.Integer(1), row.Integer(2)}; });
      if (found.id == 0 || found.parent >= id) throw DatabaseError{Damaged()};
      lineage.push_back(found);
    }
  }));
  std::ranges::reverse(lineage);
  return lineage;
}

absl::StatusOr<std::string> Store::ReadChunk(RecordId record, int64_t position) {
  std::string bytes;
  int64_t checksum = 0;
  std::optional<BulkChunk> bulk;
  BELLMAN_RETURN_IF_ERROR(Locked([&] {
    database_.ForEach("SELECT checksum, bytes FROM chunks WHERE record = ? AND position = ?",
                      {record, position}, [&](const SqlRow& row) {
                        checksum = row.Integer(0);
                        bytes = row.Bytes(1);
                      });
    database_.ForEach(
        "SELECT checksum, start, size FROM bulk_chunks WHERE record = ? AND position = ?",
        {record, position},
        [&](const SqlRow& row) { bulk = {row.Integer(0), row.Integer(1), row.Integer(2)}; });
  }));
  if (bulk) {
    checksum = bulk->checksum;
    BELLMAN_RETURN_IF_ERROR(
        CatchDatabaseError([&] { bytes = file_.bulk(record).Read(bulk->start, bulk->size); }));
  }
  if (checksum != Checksum(bytes, record, position)) return Damaged();
  return bytes;
}

RecordId Store::NewRecord() {
  return database_.Run("INSERT INTO records DEFAULT VALUES RETURNING id");
}

void Store::RequireWhole(RecordId record) {
  if (database_.Run("SELECT whole FROM records WHERE id = ?", {record}) == 0) Gone();
}

void Store::WriteChunks(RecordId record, const Draft& draft) {
  file_.RequireRoom(draft.batch_bytes_);
  int64_t position = 0;
  for (const auto& [checksum, start, size] : draft.bulk_) {
    database_.Run("INSERT INTO bulk_chunks VALUES(?, ?, ?, ?, ?)",
                  {record, position++, checksum, start, size});
  }
  for (const std::string_view chunk : draft.batch_) {
    database_.Run("INSERT INTO chunks VALUES(?, ?, ?, ?)",
                  {record, position, Checksum(chunk, record, position), chunk});
    ++position;
  }
}

absl::Status Store::Commit(Draft& draft, absl::FunctionRef<void(RecordId)> link) {
  BELLMAN_RETURN_IF_ERROR(draft.AwaitBatch());
  Record record = draft.record_;
  if (!draft.bulk_.empty()) {
    BELLMAN_RETURN_IF_ERROR(CatchDatabaseError([&] { file_.bulk(record.id).Sync(); }));
  }
  BELLMAN_RETURN_IF_ERROR(Locked([&] {
    database_.Transaction(/*synced=*/true, [&] {
      if (record.parent != 0) RequireWhole(record.parent);
      if (record.id == 0) record.id = NewRecord();
      WriteChunks(record.id, draft);
      database_.Run(
          "UPDATE records SET whole = 1, parent = ?, chunk_count = ?, bytes = ? WHERE id = ?",
          {record.parent, record.chunk_count, record.bytes, record.id});
      link(record.id);
    });
  }));
  draft.record_ = record;
  draft.committed_ = true;
  return absl::OkStatus();
}

SessionId Store::Insert(std::string_view info, RecordId model) {
  RequireWhole(model);
  return database_.Run("INSERT INTO sessions(model, checksum, info) VALUES(?, ?, ?) RETURNING id",
                       {model, Checksum(info, model), info});
}

absl::StatusOr<SessionId> Store::Add(std::string_view info, Draft& model) {
  SessionId session = 0;
  BELLMAN_RETURN_IF_ERROR(Commit(model, [&](RecordId id) { session = Insert(info, id); }));
  return session;
}

absl::StatusOr<SessionId> Store::Add(std::string_view info, RecordId model) {
  SessionId session = 0;
  BELLMAN_RETURN_IF_ERROR(Locked(
      [&] { database_.Transaction(/*synced=*/true, [&] { session = Insert(info, model); }); }));
  return session;
}

absl::Status Store::SetModel(SessionId session, std::string_view info, Draft& model) {
  return Commit(model, [&](RecordId id) {
    maybe_unused_.insert(Find(session).model);
    database_.Run("UPDATE sessions SET model = ?, checksum = ?, info = ? WHERE id = ?",
                  {id, Checksum(info, id), info, session});
  });
}

absl::Status Store::SetSolution(SessionId session, Draft& solution) {
  return Commit(solution, [&](RecordId id) {
    maybe_unused_.insert(Find(session).solution);
    database_.Run("UPDATE sessions SET solution = ? WHERE id = ?", {id, session});
  });
}

absl::Status Store::Remove(SessionId session) {
  return Locked([&] {
    const Entry entry = Find(session);
    database_.Transaction(/*synced=*/true,
                          [&] { database_.Run("DELETE FROM sessions WHERE id = ?", {session}); });
    maybe_unused_.insert({entry.model, entry.solution});
  });
}

std::shared_ptr<const void> Store::Pin(RecordId record) {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<const void> pin = pins_[record].lock();
  if (!pin) pins_[record] = pin = std::make_shared<RecordId>(record);
  return pin;
}

// The newest first, so that a record is looked at after those that build on it.
std::optional<RecordId> Store::NextToRemove() {
  for (const RecordId record : std::views::reverse(maybe_unused_)) {
    if (!pins_[record].expired()) continue;
    pins_.erase(record);
    return record;
  }
  return std::nullopt;
}

// Returns whether the record needs no more work.
bool Store::RemoveSomeOf(RecordId record) {
  if (record == 0 ||
      database_.Run(
          "SELECT EXISTS(SELECT 1 FROM records WHERE parent = ?1) OR EXISTS(SELECT 1 FROM "
          "sessions WHERE model = ?1 OR solution = ?1)",
          {record}) != 0) {
    return true;
  }
  bool empty = false;
  database_.Transaction(/*synced=*/false, [&] {
    const RecordId parent = database_.Run("SELECT parent FROM records WHERE id = ?", {record});
    maybe_unused_.insert(parent);
    // The space of an edit or a small solution is soon used again; that of an upload may not be.
    if (parent == 0) shrink_ = true;
    database_.Run("UPDATE records SET whole = 0, parent = 0 WHERE id = ?", {record});
    database_.Run(
        "DELETE FROM chunks WHERE rowid IN (SELECT rowid FROM chunks WHERE record = ? LIMIT 16)",
        {record});
    database_.Run("DELETE FROM bulk_chunks WHERE record = ?", {record});
    empty = database_.Run("SELECT 1 FROM chunks WHERE record = ? LIMIT 1", {record}) == 0 &&
            file_.bulk(record).RemoveSome();
    if (empty) database_.Run("DELETE FROM records WHERE id = ?", {record});
  });
  return empty;
}

absl::StatusOr<bool> Store::Tidy() {
  bool more = true;
  BELLMAN_RETURN_IF_ERROR(Locked([&] {
    if (const std::optional<RecordId> record = NextToRemove()) {
      if (RemoveSomeOf(*record)) maybe_unused_.erase(*record);
    } else if (shrink_ && database_.Run("PRAGMA freelist_count") > 0) {
      database_.Transaction(/*synced=*/false,
                            [&] { database_.Script("PRAGMA incremental_vacuum(512)"); });
    } else {
      // The file is cut to size only by a checkpoint.
      if (std::exchange(shrink_, false)) database_.Script("PRAGMA wal_checkpoint(TRUNCATE)");
      more = false;
    }
  }));
  return more;
}

}  // namespace bellman
