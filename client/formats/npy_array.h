#pragma once

#include <absl/status/statusor.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "client/formats/archive.h"
#include "client/formats/messages.h"
#include "server/base/status.h"

namespace bellman::formats {

// The names of the arrays in an .npz file.
absl::StatusOr<std::vector<std::string>> ListArrays(const std::string& path);

// One array of an .npz file, read from start to end in the order that it is stored. Several arrays
// of one file may be open at once.
class NpyArray {
 public:
  static absl::StatusOr<NpyArray> Open(const std::string& path, const std::string& name);
  // The same, for an array with at most one dimension longer than 1.
  static absl::StatusOr<NpyArray> OpenList(const std::string& path, const std::string& name);

  const std::vector<uint64_t>& shape() const { return shape_; }
  std::string ShapeText() const;
  uint64_t size() const { return size_; }
  bool fortran_order() const { return fortran_order_; }

  // Reads the next numbers, from any integer or float type. T is double, int64_t or int32_t, and
  // an integer must hold the number exactly.
  template <typename T>
  absl::Status Read(std::span<T> numbers);

  // Takes memory as the numbers arrive, whatever size the header declares.
  template <typename T>
  absl::StatusOr<std::vector<T>> ReadAll() {
    std::vector<T> numbers;
    while (left_ > 0) {
      const size_t begin = numbers.size();
      numbers.resize(begin + std::min<uint64_t>(left_, 1 << 16));
      BELLMAN_RETURN_IF_ERROR(Read(std::span(numbers).subspan(begin)));
    }
    return numbers;
  }

  // Reads an array of one or two dimensions row by row, in whichever order it is stored.
  absl::StatusOr<std::vector<double>> ReadAllByRows();

  // Reads an array of strings, as UTF-8.
  absl::StatusOr<std::vector<std::string>> ReadText();

  template <typename... Args>
  absl::Status Fault(fmt::format_string<Args...> format, Args&&... args) const {
    return FaultIn(file_.path(), "the array {} {}", Quote(name_),
                   fmt::format(format, std::forward<Args>(args)...));
  }

 private:
  NpyArray(Archive file, std::string name) : file_(std::move(file)), name_(std::move(name)) {}
  absl::Status ReadHeader();
  absl::Status ParseType(std::string_view type);
  absl::Status ParseShape(std::string_view shape);
  absl::Status ReadBytes(std::span<char> bytes);
  absl::Status ReadItems(char* items, size_t count);
  template <typename Stored, typename T>
  absl::Status ReadAs(std::span<T> numbers);

  Archive file_;
  std::string name_;
  char kind_ = 0;  // As NumPy has it: f, i, u, b or U.
  size_t item_bytes_ = 0;
  bool big_endian_ = false;
  bool fortran_order_ = false;
  std::vector<uint64_t> shape_;
  uint64_t size_ = 1;
  uint64_t left_ = 0;
  std::vector<char> scratch_;
};

}  // namespace bellman::formats
