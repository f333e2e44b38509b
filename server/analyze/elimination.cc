#include "server/analyze/elimination.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <queue>
#include <vector>

#include "server/base/cancellation.h"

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

// x[row] plus the row's product with x.
double Gather(const LinearSystem& rows, uint32_t row, const Vector& x) {
  PollCancellation(row);
  double sum = x[row];
  for (uint32_t at = rows.begin[row]; at < rows.begin[row + 1]; ++at) {
    sum += rows.weight[at] * x[rows.column[at]];
  }
  return sum;
}

// Adds x[row] times the row to x.
void Scatter(const LinearSystem& rows, uint32_t row, Vector& x) {
  PollCancellation(row);
  const double sent = x[row];
  for (uint32_t at = rows.begin[row]; at < rows.begin[row + 1]; ++at) {
    x[rows.column[at]] += rows.weight[at] * sent;
  }
}

}  // namespace

// Adds the chain's rows to the factors, one after another.
class Elimination::Reducer {
 public:
  Reducer(const LinearSystem& chain, double negligible, Elimination& factors)
      : chain_(chain),
        negligible_(negligible),
        factors_(factors),
        sum_(chain.size()),
        seen_in_(chain.size(), UINT32_MAX) {}

  uint64_t work() const { return work_; }

  // Rewrites the row's moves to earlier states as moves to the later ones that those lead to.
  // False if the chance of getting to any later state is too small for a double.
  bool Reduce(uint32_t row) {
    // A move that is left out mostly stays put, so that little mass is lost. If all of it did, a
    // row could be left with no way on.
    constexpr double kLeaked = 0.1;
    LinearSystem& back = factors_.back_;
    LinearSystem& onward = factors_.onward_;
    seen_in_[row] = row;
    Spread(chain_, row, 1, row);
    double leak = chain_.leak[row];
    double left_out = 0;
    for (const double least = negligible_ * chain_.Diagonal(row); !earlier_.empty();
         earlier_.pop()) {
      const uint32_t through = earlier_.top();
      if (sum_[through] < least) {
        left_out += sum_[through];
        continue;
      }
      back.column.push_back(through);
      back.weight.push_back(sum_[through]);
      leak += sum_[through] * onward.leak[through];
      Spread(onward, through, sum_[through], row);
    }
    double all = leak;
    for (const uint32_t column : later_) all += sum_[column];
    double kept = 0;
    std::erase_if(later_, [&](uint32_t column) {
      const bool small = sum_[column] < negligible_ * all;
      (small ? left_out : kept) += sum_[column];
      return small;
    });
    leak += kLeaked * left_out;
    const double pivot = leak + kept;
    for (const uint32_t column : later_) {
      onward.column.push_back(column);
      onward.weight.push_back(sum_[column] / pivot);
    }
    later_.clear();
    back.EndRow(0);
    onward.EndRow(leak == 0 ? 0 : leak / pivot);
    factors_.pivot_.push_back(pivot);
    return pivot > 1e-300 || row + 1 == chain_.size();
  }

 private:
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
  double negligible_;
  Elimination& factors_;
  Vector sum_;
  std::vector<uint32_t> seen_in_;
  std::priority_queue<uint32_t, std::vector<uint32_t>, std::greater<>> earlier_;
  std::vector<uint32_t> later_;
  uint64_t work_ = 0;
};

std::optional<Elimination> Elimination::Of(const LinearSystem& chain, uint64_t most_work,
                                           const Control& control, uint64_t& granted,
                                           double negligible) {
  constexpr uint64_t kBytesForEntry = 36;  // while the arrays grow
  const uint64_t provided = std::max<uint64_t>(chain.weight.size() / 2, 1 << 16);
  uint64_t room = provided;
  Elimination factors;
  Reducer reducer(chain, negligible, factors);
  for (uint32_t row = 0; row < chain.size(); ++row) {
    control.Poll();
    if (!reducer.Reduce(row) || (row % 64 == 63 && control.OutOfTime())) return std::nullopt;
    // Rows only get dearer, so one that falls behind this pace will not catch up.
    const double pace = std::min(1.0, 0.05 + (row + 1.0) / chain.size());
    if (static_cast<double>(reducer.work()) > pace * static_cast<double>(most_work))
      return std::nullopt;
    if (factors.back_.weight.size() + factors.onward_.weight.size() <= room) continue;
    room *= 2;
    if (room > UINT32_MAX / 2 ||
        !control.TryReserveUpTo(kBytesForEntry * (room - provided), granted))
      return std::nullopt;
  }
  return factors;
}

void Elimination::Solve(Vector& x) const {
  for (uint32_t row = 0; row < back_.size(); ++row) x[row] = Gather(back_, row, x) / pivot_[row];
  for (uint32_t row = back_.size(); row-- > 0;) x[row] = Gather(onward_, row, x);
}

void Elimination::SolveTransposed(Vector& x) const {
  for (uint32_t row = 0; row < back_.size(); ++row) Scatter(onward_, row, x);
  for (uint32_t row = back_.size(); row-- > 0;) {
    x[row] /= pivot_[row];
    Scatter(back_, row, x);
  }
}

// A state's share is what later states send it, over its chance of moving on to them.
Vector Elimination::Shares() const {
  std::vector<Scaled> shares(back_.size());
  shares.back() = {1, 0};
  int64_t largest = 0;
  for (uint32_t row = back_.size(); row-- > 0;) {
    if (row + 1 < back_.size()) {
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

}  // namespace bellman
