#include "server/session/storage.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "server/base/status.h"
#include "server/session/archive.h"

namespace bellman {
namespace {

Trail Extended(Trail trail, const Store::Record& record, Store& store) {
  trail.pin = store.Pin(record.id);
  trail.last_record = record.id;
  if (record.parent == 0) return trail;
  if (trail.all.edits == 0) trail.first = {record.chunk_count, record.bytes};
  trail.all.edits += record.chunk_count;
  trail.all.bytes += record.bytes;
  return trail;
}

// Waiting for the trail to double keeps the cost of folding constant for each edit.
bool WorthFolding(const Trail& trail) {
  constexpr int64_t kSpareEdits = 32;
  constexpr int64_t kSpareBytes = 16 << 20;
  return trail.all.edits >= 2 * trail.first.edits + kSpareEdits ||
         trail.all.bytes >= 2 * trail.first.bytes + kSpareBytes;
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Revision>> Storage::LoadRevision(RecordId record,
                                                                      uint64_t number,
                                                                      const Revisions& in_memory) {
  BELLMAN_ASSIGN_OR_RETURN(const std::vector<Store::Record> lineage, store_->Lineage(record));
  std::shared_ptr<const Revision> revision;
  auto next = lineage.end();
  for (; next != lineage.begin(); --next) {
    const auto found = in_memory.find(std::prev(next)->id);
    if (found != in_memory.end()) revision = found->second.lock();
    if (revision) break;
  }

  for (; next != lineage.end(); ++next) {
    const Trail trail = Extended(revision ? revision->trail : Trail(), *next, *store_);
    if (next->parent == 0) {
      Reservation memory(budget_);
      const Chunks upload{static_cast<size_t>(next->chunk_count),
                          [&](size_t i) { return store_->ReadChunk(next->id, i); }};
      BELLMAN_ASSIGN_OR_RETURN(Model model, codec_.build(upload, memory.Granter()));
      revision = std::make_shared<Revision>(number, std::move(model), trail, ledger_);
      continue;
    }
    for (int64_t i = 0; i < next->chunk_count; ++i) {
      Reservation memory(budget_);
      BELLMAN_ASSIGN_OR_RETURN(const std::string edit, store_->ReadChunk(next->id, i));
      BELLMAN_ASSIGN_OR_RETURN(Model model, codec_.edit(revision->model, edit, memory.Granter()));
      revision = std::make_shared<Revision>(number, std::move(model), trail, ledger_);
    }
  }
  return revision;
}

absl::StatusOr<std::shared_ptr<const Solved>> Storage::LoadSolved(RecordId record,
                                                                  const Revisions& in_memory) {
  BELLMAN_ASSIGN_OR_RETURN(const std::vector<Store::Record> lineage, store_->Lineage(record));
  auto solved = std::make_shared<Solved>(budget_);
  BELLMAN_RETURN_IF_ERROR(solved->memory.Grow(lineage.back().bytes, "loading the solution"));
  int64_t position = 0;
  auto read = [&] {
    absl::StatusOr<std::string> chunk = store_->ReadChunk(record, position++);
    if (!chunk.ok()) throw DatabaseError{chunk.status()};
    return *std::move(chunk);
  };
  uint64_t number = 0;
  BELLMAN_RETURN_IF_ERROR(CatchDatabaseError([&] { number = DecodeSolved(read, *solved); }));
  solved->memory.Settle(MemoryBytes(*solved));
  BELLMAN_ASSIGN_OR_RETURN(solved->revision,
                           LoadRevision(lineage.back().parent, number, in_memory));
  return solved;
}

absl::StatusOr<std::vector<std::string>> Storage::Fold(const std::vector<Store::Record>& lineage,
                                                       const std::string& last_edit,
                                                       const Model& edited, Reservation& memory) {
  std::vector<std::pair<RecordId, int64_t>> places;
  for (const Store::Record& record : lineage) {
    if (record.parent == 0) continue;
    for (int64_t i = 0; i < record.chunk_count; ++i) places.emplace_back(record.id, i);
  }
  const Chunks edits{places.size() + 1, [&](size_t i) -> absl::StatusOr<std::string> {
                       if (i == places.size()) return last_edit;
                       return store_->ReadChunk(places[i].first, places[i].second);
                     }};
  return codec_.fold(edits, edited, memory.Granter());
}

absl::StatusOr<Trail> Storage::SaveEdit(SessionId session, const SessionInfo& info, Trail trail,
                                        std::string edit, const Model& edited) {
  Reservation memory(budget_);
  std::vector<std::string> edits;
  if (WorthFolding(trail)) {
    BELLMAN_ASSIGN_OR_RETURN(const auto lineage, store_->Lineage(trail.last_record));
    // If there is no memory to fold with, the next edit tries again.
    if (auto folded = Fold(lineage, edit, edited, memory); folded.ok()) {
      edits = *std::move(folded);
      trail = {.last_record = lineage.front().id};
    }
  }
  if (edits.empty()) edits.push_back(std::move(edit));

  Store::Draft draft(*store_, trail.last_record);
  for (std::string& bytes : edits) BELLMAN_RETURN_IF_ERROR(draft.Append(std::move(bytes)));
  BELLMAN_RETURN_IF_ERROR(store_->SetModel(session, EncodeInfo(info), draft));
  return Extended(trail, draft.record(), *store_);
}

absl::Status Storage::SaveSolved(SessionId session, const Solved& solved) {
  Store::Draft draft(*store_, solved.revision->trail.last_record);
  auto write = [&](std::string chunk) {
    if (absl::Status status = draft.Append(std::move(chunk)); !status.ok()) {
      throw DatabaseError{status};
    }
  };
  BELLMAN_RETURN_IF_ERROR(CatchDatabaseError([&] { EncodeSolved(solved, write); }));
  return store_->SetSolution(session, draft);
}

}  // namespace bellman
