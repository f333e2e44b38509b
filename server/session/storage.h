#pragma once

#include <absl/status/statusor.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "server/session/codec.h"
#include "server/session/snapshot.h"
#include "server/session/store.h"

namespace bellman {

// Saves models and solutions in the store, and makes them again from it.
class Storage {
 public:
  using Revisions = std::map<RecordId, std::weak_ptr<const Revision>>;

  Storage(std::unique_ptr<Store> store, const ModelCodec& codec, Budget& budget, Ledger& ledger)
      : store_(std::move(store)), codec_(codec), budget_(budget), ledger_(ledger) {}

  Store& store() { return *store_; }

  // These start from the nearest of the revisions `in_memory`, and so share memory with it.
  absl::StatusOr<std::shared_ptr<const Revision>> LoadRevision(RecordId record, uint64_t number,
                                                               const Revisions& in_memory);
  absl::StatusOr<std::shared_ptr<const Solved>> LoadSolved(RecordId record,
                                                           const Revisions& in_memory);

  // Stores the edit that led from `trail` to `edited`. Now and then it folds the whole trail into
  // one record, so that neither the disk nor the time to load grows with the number of edits.
  absl::StatusOr<Trail> SaveEdit(SessionId session, const SessionInfo& info, Trail trail,
                                 std::string edit, const Model& edited);
  absl::Status SaveSolved(SessionId session, const Solved& solved);

 private:
  absl::StatusOr<std::vector<std::string>> Fold(const std::vector<Store::Record>& lineage,
                                                const std::string& last_edit, const Model& edited,
                                                Reservation& memory);

  std::unique_ptr<Store> store_;
  ModelCodec codec_;
  Budget& budget_;
  Ledger& ledger_;
};

}  // namespace bellman
