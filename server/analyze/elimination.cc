#include "server/analyze/elimination.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <queue>
#include <vector>

namespace bellman {
namespace {

// A positive number of any size: along a chain that drifts, shares soon leave a double's range.
struct Scaled {
  static constexpr int kStep = 256;

  double digits = 0;
  int64_t scale = INT32_MIN;  // the number is digits * 2^(kStep * scale)

  double At(int64_t other) const {
    if (other == scale) return digits;
    return std::ldexp(digits, kStep * static_cast<int>(std::max<int64_t>(scale - other, -8)));
  }
  void Add(const Scaled& term) {
    const int64_t common = std::max(scale, term.scale);
    *this = {At(common) + term.At(common), common};
  }
  Scaled Times(double factor) const {
    Scaled product{digits * factor, scale};
    if (product.digits == 0) return {};
    for (; product.digits > 0x1p+256 && std::isfinite(product.digits); ++product.scale) {
      product.digits *= 0x1p-256;
    }
    for (; product.digits < 1; --product.scale) product.digits *= 0x1p+256;
    return product;
  }
};

class Elimination {
 public:
  explicit Elimination(const LinearSystem& chain)
      : chain_(chain), sum_(chain.size(), 0.0), seen_in_(chain.size(), UINT32_MAX) {}

  bool Run(uint64_t most_work, const Control& control) {
    constexpr uint64_t kBytesForEntry = 36;  // while the arrays grow
    uint64_t granted = std::max<uint64_t>(chain_.weight.size() / 2, 1 << 16);
    for (uint32_t row = 0; row < chain_.size(); ++row) {
      control.Poll();
      if (!Reduce(row) || (row % 64 == 63 && control.OutOfTime())) return false;
      // Rows only get dearer, so one that falls behind this pace will not catch up.
      const double pace = std::min(1.0, 0.05 + (row + 1.0) / chain_.size());
      if (static_cast<double>(work_) > pace * static_cast<double>(most_work)) return false;
      if (back_.weight.size() + onward_.weight.size() > granted) {
        if (granted > UINT32_MAX / 4 || !control.TryReserve(kBytesForEntry * granted)) return false;
        granted *= 2;
      }
    }
    return true;
  }

  Vector Steps() const {
    Vector steps(chain_.size());
    const auto dot = [&](const LinearSystem& rows, uint32_t row) {
      double sum = 0;
      for (uint32_t at = rows.begin[row]; at < rows.begin[row + 1]; ++at) {
        sum += rows.weight[at] * steps[rows.column[at]];
      }
      return sum;
    };
    for (uint32_t row = 0; row < chain_.size(); ++row) {
      steps[row] = (1 + dot(back_, row)) / pivot_[row];
    }
    for (uint32_t row = chain_.size(); row-- > 0;) steps[row] += dot(onward_, row);
    return steps;
  }

  // A state's share is what later states send it, over its chance of moving on to them.
  Vector Shares() const {
    std::vector<Scaled> shares(chain_.size());
    shares.back() = {1, 0};
    int64_t largest = 0;
    for (uint32_t row = chain_.size(); row-- > 0;) {
      if (row + 1 < chain_.size()) {
        const double root = 1 / std::sqrt(pivot_[row]);  // in two steps, neither overflows
        shares[row] = shares[row].Times(root).Times(root);
      }
      largest = std::max(largest, shares[row].scale);
      for (uint32_t at = back_.begin[row]; at < back_.begin[row + 1]; ++at) {
        shares[back_.column[at]].Add(shares[row].Times(back_.weight[at]));
      }
    }
    Vector result(shares.size());
    for (size_t i = 0; i < shares.size(); ++i) result[i] = shares[i].At(largest);
    return result;
  }

 private:
  // Rewrites the row's moves to earlier states as moves to the later ones that those lead to.
  // False if the chance of getting to any later state is too small for a double.
  bool Reduce(uint32_t row) {
    seen_in_[row] = row;
    Spread(chain_, row, 1, row);
    double leak = chain_.leak[row];
    for (; !earlier_.empty(); earlier_.pop()) {
      const uint32_t through = earlier_.top();
      back_.column.push_back(through);
      back_.weight.push_back(sum_[through]);
      leak += sum_[through] * onward_.leak[through];
      Spread(onward_, through, sum_[through], row);
    }
    double pivot = leak;
    for (const uint32_t column : later_) pivot += sum_[column];
    for (const uint32_t column : later_) {
      onward_.column.push_back(column);
      onward_.weight.push_back(sum_[column] / pivot);
    }
    later_.clear();
    back_.EndRow(0);
    onward_.EndRow(leak == 0 ? 0 : leak / pivot);
    pivot_.push_back(pivot);
    return pivot > 1e-300 || row + 1 == chain_.size();
  }

  // Adds `factor` times row `from` of `rows` to the row being reduced.
  void Spread(const LinearSystem& rows, uint32_t from, double factor, uint32_t row) {
    work_ += 4 + rows.begin[from + 1] - rows.begin[from];
    for (uint32_t at = rows.begin[from], last = rows.begin[from + 1]; at < last; ++at) {
      const uint32_t column = rows.column[at];
      if (seen_in_[column] != row) {
        seen_in_[column] = row;
        sum_[column] = 0;
        if (column < row) {
          earlier_.push(column);
        } else {
          later_.push_back(column);
        }
      }
      sum_[column] += factor * rows.weight[at];
    }
  }

  const LinearSystem& chain_;
  LinearSystem back_;    // each row's flow into earlier states
  LinearSystem onward_;  // where it goes, given that it leaks or moves on to a later one
  Vector pivot_;         // the chance that it does
  Vector sum_;
  std::vector<uint32_t> seen_in_;
  std::priority_queue<uint32_t, std::vector<uint32_t>, std::greater<>> earlier_;
  std::vector<uint32_t> later_;
  uint64_t work_ = 0;
};

}  // namespace

std::optional<Vector> StationaryByElimination(const LinearSystem& chain, uint64_t most_work,
                                              const Control& control) {
  Elimination elimination(chain);
  if (!elimination.Run(most_work, control)) return std::nullopt;
  return elimination.Shares();
}

std::optional<Vector> StepsByElimination(const LinearSystem& chain, uint64_t most_work,
                                         const Control& control) {
  Elimination elimination(chain);
  if (!elimination.Run(most_work, control)) return std::nullopt;
  return elimination.Steps();
}

}  // namespace bellman
