#pragma once

#include <absl/status/status.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <string_view>

namespace bellman {

// The memory that the server may promise. Safe from any thread.
class Budget {
 public:
  // `make_room` is called when memory runs short, and returns whether it freed anything.
  Budget(uint64_t limit, std::function<bool()> make_room)
      : limit_(limit), make_room_(std::move(make_room)) {}

  uint64_t limit() const { return limit_; }
  uint64_t used() const { return used_; }

 private:
  friend class Reservation;

  bool Take(uint64_t bytes);

  uint64_t limit_;
  std::function<bool()> make_room_;
  std::atomic<uint64_t> used_ = 0;
  std::atomic<bool> scarce_ = false;
};

// A share of a Budget, given back on destruction. Grow it before allocating.
class Reservation {
 public:
  // Accounts for `bytes` that are already allocated, even past the limit.
  explicit Reservation(Budget& budget, uint64_t bytes = 0) : budget_(budget) { Settle(bytes); }
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation() { Settle(0); }

  // Adds `bytes`, or fails with RESOURCE_EXHAUSTED, naming `purpose`. Safe from any thread.
  absl::Status Grow(uint64_t bytes, std::string_view purpose);
  // Grows to `bytes` in all, unless it is that large already.
  absl::Status GrowTo(uint64_t bytes, std::string_view purpose);
  // Grows on request, for code that asks yes or no.
  std::function<bool(uint64_t)> Granter() {
    return [this](uint64_t bytes) { return Grow(bytes, {}).ok(); };
  }
  // Sets the size to what turned out to be allocated, even past the limit.
  void Settle(uint64_t bytes);

 private:
  Budget& budget_;
  std::atomic<uint64_t> bytes_ = 0;
};

}  // namespace bellman
