#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "client/formats/output_file.h"

struct archive;

namespace bellman::formats {

// Writes arrays as numpy.savez does. The first failure is kept for Commit to return.
class NpzWriter {
 public:
  explicit NpzWriter(OutputFile& file);
  NpzWriter(const NpzWriter&) = delete;
  NpzWriter& operator=(const NpzWriter&) = delete;

  // T is double, int64_t or int32_t; or uint8_t, for truth values.
  template <typename T>
  void Add(const std::string& name, const std::vector<T>& numbers) {
    Begin(name, TypeName<T>(), std::to_string(numbers.size()) + ",", numbers.size() * sizeof(T));
    Write(numbers.data(), numbers.size() * sizeof(T));
  }

  template <typename T>
  void AddScalar(const std::string& name, T number) {
    Begin(name, TypeName<T>(), "", sizeof(T));
    Write(&number, sizeof(T));
  }

  void AddText(const std::string& name, std::span<const std::string> texts);

  absl::Status Commit();

 private:
  template <typename T>
  static std::string TypeName() {
    if (sizeof(T) == 1) return "|b1";
    return (std::is_floating_point_v<T> ? "<f" : "<i") + std::to_string(sizeof(T));
  }

  void Begin(const std::string& name, std::string_view type, std::string_view shape, size_t bytes);
  void Write(const void* data, size_t bytes);
  void Check(bool succeeded);

  OutputFile& file_;
  absl::Status status_;
  std::unique_ptr<archive, int (*)(archive*)> zip_;  // Last: freeing it writes to the others.
};

}  // namespace bellman::formats
