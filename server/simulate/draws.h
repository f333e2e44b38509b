// Random numbers, and drawing from a distribution in constant time.
#pragma once

#include <Random123/philox.h>

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace bellman {

// The random bits of one move. They depend on nothing but the three arguments of RandomMove.
struct MoveBits {
  uint64_t outcome;
  uint64_t action;
};

// The `move` whose outcome is where the episode starts.
inline constexpr uint64_t kStartMove = UINT64_MAX;

inline MoveBits RandomMove(uint64_t seed, uint64_t episode, uint64_t move) {
  const auto bits = r123::Philox2x64()({{move, episode}}, {{seed}});
  return {bits[0], bits[1]};
}

// One of the equally likely slots of Walker's alias table. It is split between two results.
struct Slot {
  uint32_t threshold;  // the first result's part, out of 2^32
  std::array<uint32_t, 2> result;
};

// Where random bits fall in a table of `size` slots.
struct Dart {
  Dart() = default;
  Dart(uint64_t bits, uint32_t size) {
    const __uint128_t scaled = static_cast<__uint128_t>(bits) * size;
    slot = static_cast<uint32_t>(scaled >> 64);
    height = static_cast<uint32_t>(scaled >> 32);
  }
  size_t SideOf(const Slot& hit) const { return height >= hit.threshold ? 1 : 0; }

  uint32_t slot;
  uint32_t height;
};

inline uint32_t Draw(std::span<const Slot> slots, uint64_t bits) {
  const Dart dart(bits, static_cast<uint32_t>(slots.size()));
  return slots[dart.slot].result[dart.SideOf(slots[dart.slot])];
}

// Makes alias tables by Vose's method, reusing its working memory.
class AliasMaker {
 public:
  // Fills a slot for each probability. The results are positions in `probabilities`.
  void Make(std::span<const double> probabilities, Slot* slots);

  // The same for things that have a `probability`.
  template <typename Share>
  void MakeForShares(std::span<const Share> shares, Slot* slots) {
    chances_.clear();
    for (const Share& share : shares) chances_.push_back(share.probability);
    Make(chances_, slots);
  }

 private:
  std::vector<double> chances_;
  std::vector<double> mass_;
  std::vector<uint32_t> order_;
};

}  // namespace bellman
