#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <mutex>

#include "server/model/model.h"
#include "server/session/budget.h"

namespace bellman {

// Charges models to the budget, counting once each part that forks and revisions share.
class Ledger {
 public:
  // Charges a model, which must outlive it.
  class Entry {
   public:
    Entry(Ledger& ledger, const Model& model) : ledger_(ledger), model_(model) {
      ledger_.Count(model_, 1);
    }
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry() { ledger_.Count(model_, -1); }

   private:
    Ledger& ledger_;
    const Model& model_;
  };

  explicit Ledger(Budget& budget) : memory_(budget) {}

 private:
  void Count(const Model& model, int change);

  std::mutex mutex_;
  absl::flat_hash_map<const void*, int> holders_;
  uint64_t bytes_ = 0;
  Reservation memory_;
};

}  // namespace bellman
