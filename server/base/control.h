#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <exception>
#include <functional>
#include <limits>
#include <optional>

namespace bellman {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

// One step of a long job. Fields mean what they do in the Progress message.
struct Progress {
  uint64_t iteration = 0;
  double error_bound = kInfinity;
  double largest_change = 0;
  uint64_t changed_actions = 0;
  double seconds = 0;
  std::optional<double> fraction = {};
  std::optional<double> true_error = {};
  std::optional<double> rate = {};
};

// Thrown by Control::Poll. Whoever owns the Control catches it.
class Cancelled : public std::exception {
 public:
  const char* what() const noexcept override { return "cancelled"; }
};

// A job's link to its caller: cancellation, the time limit, progress and spare memory.
class Control {
 public:
  // Called on the job's own thread, inside the arena: it must not block.
  std::function<void(const Progress&)> on_progress;
  // Asks for memory beyond the job's base reservation, held until the job ends. Unset grants all.
  std::function<bool(uint64_t bytes)> try_reserve;
  // Seconds after construction at which the job should answer with what it has.
  double time_limit = kInfinity;

  // Safe from any thread.
  void Cancel() { cancelled_.store(true, std::memory_order_relaxed); }

  // Throws Cancelled after Cancel(). One relaxed load: call it every millisecond or so of work.
  void Poll() const {
    if (cancelled_.load(std::memory_order_relaxed)) throw Cancelled();
  }

  double Seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }
  bool OutOfTime() const { return time_limit < kInfinity && Seconds() >= time_limit; }
  bool TryReserve(uint64_t bytes) const { return !try_reserve || try_reserve(bytes); }
  // For memory that is used again and again: raises `granted` to `bytes`, asking only for the rest.
  bool TryReserveUpTo(uint64_t bytes, uint64_t& granted) const {
    if (bytes <= granted) return true;
    if (!TryReserve(bytes - granted)) return false;
    granted = bytes;
    return true;
  }

  void Report(const Progress& progress) const {
    if (on_progress) on_progress(progress);
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
  std::atomic<bool> cancelled_ = false;
};

}  // namespace bellman
