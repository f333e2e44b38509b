// A grid world's values and policy, and the colours that show them.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace bellman::render {

struct Move {
  int right;
  int down;
  std::string_view arrow;
};

// A grid's actions, by number.
inline constexpr std::array<Move, 8> kMoves = {{{0, -1, "↑"},
                                                {1, 0, "→"},
                                                {0, 1, "↓"},
                                                {-1, 0, "←"},
                                                {1, -1, "↗"},
                                                {1, 1, "↘"},
                                                {-1, 1, "↙"},
                                                {-1, -1, "↖"}}};

struct ValueMap {
  // A map of walls.
  ValueMap(size_t columns, size_t cells) : width(columns), values(cells, NAN), moves(cells, -1) {}

  size_t height() const { return values.size() / width; }
  bool IsWall(size_t cell) const { return std::isnan(values[cell]); }

  size_t width;
  std::vector<double> values;  // by cell; NaN for a wall
  std::vector<int8_t> moves;   // by cell: an index into kMoves, or -1
  std::vector<uint32_t> path;  // the cells of an episode, to draw over the map
  std::string caption;
};

// How to show the values of maps.
struct MapStyle {
  int decimals = 2;  // at most
  bool minimize = false;
};

struct Colour {
  uint8_t red;
  uint8_t green;
  uint8_t blue;
};

// Red for the worst finite value of some maps, through cream, to blue for the best.
// Black text can be read on every colour but that of a wall.
class ColourScale {
 public:
  ColourScale(std::span<const ValueMap> maps, bool minimize);

  // The colour of a cell's value, which may be infinite or a wall.
  Colour At(double value) const;

  // The range of finite values; 0 to 0 if there are none.
  double low() const { return low_; }
  double high() const { return high_; }

 private:
  double low_ = INFINITY;
  double high_ = -INFINITY;
  bool minimize_;
};

}  // namespace bellman::render
