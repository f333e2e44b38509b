#include "server/session/archive.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <type_traits>
#include <utility>

namespace bellman {
namespace {

static_assert(std::endian::native == std::endian::little,
              "numbers are stored as they lie in memory");

constexpr size_t kChunkBytes = 1 << 20;

template <typename T>
concept Plain =
    std::is_arithmetic_v<T> || std::is_enum_v<T> || std::is_same_v<T, StageChanges::Change>;

// Moves values to or from chunks of bytes. One list of fields serves both directions; in writing,
// no value is changed.
class Archive {
 public:
  explicit Archive(ChunkSink sink) : sink_(sink) {}
  explicit Archive(ChunkSource source) : source_(source) {}

  template <typename... T>
  void operator()(T&... values) {
    (Move(values), ...);
  }

  void Flush() { (*sink_)(std::exchange(chunk_, {})); }

 private:
  void MoveBytes(void* place, size_t size) {
    for (char* bytes = static_cast<char*>(place); size > 0;) {
      const size_t moved = sink_ ? Put(bytes, size) : Take(bytes, size);
      bytes += moved;
      size -= moved;
    }
  }

  size_t Put(const char* bytes, size_t size) {
    if (chunk_.size() == kChunkBytes) Flush();
    size = std::min(size, kChunkBytes - chunk_.size());
    chunk_.append(bytes, size);
    return size;
  }

  size_t Take(char* bytes, size_t size) {
    if (taken_ == chunk_.size()) {
      chunk_ = (*source_)();
      taken_ = 0;
    }
    size = chunk_.copy(bytes, size, taken_);
    taken_ += size;
    return size;
  }

  template <Plain T>
  void Move(T& value) {
    MoveBytes(&value, sizeof(value));
  }

  template <typename T>
  void Move(std::optional<T>& value) {
    bool present = value.has_value();
    Move(present);
    if (present) Move(value ? *value : value.emplace());
  }

  template <std::ranges::contiguous_range T>
  void Move(T& values) {
    uint64_t size = values.size();
    Move(size);
    if (source_) values.resize(size);
    if constexpr (Plain<typename T::value_type>) {
      MoveBytes(values.data(), size * sizeof(values[0]));
    } else {
      for (auto& value : values) Move(value);
    }
  }

  void Move(Criterion& c) {
    (*this)(c.discount, c.horizon, c.average, c.reach, c.until, c.minimize, c.final_values);
  }

  void Move(Progress& p) {
    (*this)(p.iteration, p.error_bound, p.largest_change, p.changed_actions, p.seconds, p.fraction,
            p.true_error, p.rate);
  }

  void Move(InfiniteLoop& loop) { (*this)(loop.value, loop.states, loop.state_count); }

  void Move(SessionInfo& info) {
    ModelSummary& m = info.model;
    (*this)(info.name, info.revision, info.criterion, m.state_count, m.choice_count,
            m.transition_count, m.terminal_count, m.terminal_states, m.rescaled_row_count,
            m.unavailable_choice_count, m.dead_end_count, m.labels, m.has_start, m.memory_bytes,
            m.grid_width, m.wall_count);
  }

  void Move(Solved& solved) {
    Solution& s = solved.solution;
    (*this)(s.criterion, s.values, s.choice, s.later_stages.begin, s.later_stages.changes,
            s.next_values);
    Move(s.criterion.average ? s.biases : s.gains);
    if (!s.gains.empty()) Move(s.gain_error);
    (*this)(s.converged, s.stop_reason, s.error_bound, s.policy_loss_bound, s.tolerance,
            s.iterations, s.method, s.seconds, s.warm_start, s.history, s.infinite_loops,
            solved.changed_states, solved.start_value, solved.infinite_state_count);
  }

  std::optional<ChunkSink> sink_;
  std::optional<ChunkSource> source_;
  std::string chunk_;
  size_t taken_ = 0;
};

template <typename... T>
void Encode(ChunkSink sink, const T&... values) {
  Archive archive(sink);
  archive(const_cast<T&>(values)...);
  archive.Flush();
}

}  // namespace

std::string EncodeInfo(const SessionInfo& info) {
  std::string bytes;
  Encode([&](const std::string& chunk) { bytes += chunk; }, info);
  return bytes;
}

SessionInfo DecodeInfo(std::string_view bytes) {
  SessionInfo info;
  auto source = [&] { return std::string(bytes); };
  Archive archive{ChunkSource(source)};
  archive(info);
  return info;
}

void EncodeSolved(const Solved& solved, ChunkSink sink) {
  Encode(sink, solved.revision->number, solved);
}

uint64_t DecodeSolved(ChunkSource source, Solved& solved) {
  Archive archive(source);
  uint64_t revision = 0;
  archive(revision, solved);
  return revision;
}

}  // namespace bellman
