#include "client/formats/npy_array.h"

#include <absl/strings/str_join.h>

#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>
#include <utility>

#include "client/formats/limits.h"
#include "client/formats/numbers.h"
#include "client/formats/text.h"

namespace bellman::formats {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr size_t kMaxHeaderBytes = 1 << 16;
constexpr size_t kMaxItemBytes = 1 << 16;

// What follows 'KEY': in a header, up to and without the first of `ends` past its first character.
std::string_view HeaderValue(std::string_view header, std::string_view key, std::string_view ends) {
  const size_t at = header.find(fmt::format("'{}':", key));
  if (at == std::string_view::npos) return {};
  const std::string_view value = Trim(header.substr(at + key.size() + 3));
  return value.substr(0, value.find_first_of(ends, 1));
}

struct Half {
  uint16_t bits;
};

double Widen(Half half) {
  const int exponent = (half.bits >> 10) & 31;
  const int fraction = half.bits & 1023;
  double size =
      exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
  if (exponent == 31) size = fraction == 0 ? std::numeric_limits<double>::infinity() : std::nan("");
  return (half.bits >> 15) != 0 ? -size : size;
}

template <typename Stored>
auto Widen(Stored stored) {
  if constexpr (std::is_floating_point_v<Stored>) {
    return static_cast<double>(stored);
  } else {
    return static_cast<std::conditional_t<std::is_signed_v<Stored>, int64_t, uint64_t>>(stored);
  }
}

template <typename T, typename Wide>
bool Fits(Wide number) {
  if constexpr (std::is_floating_point_v<T>) {
    return true;
  } else if constexpr (std::is_floating_point_v<Wide>) {
    return std::abs(number) < -static_cast<double>(std::numeric_limits<T>::min()) &&
           number == std::floor(number);
  } else {
    return std::in_range<T>(number);
  }
}

}  // namespace

absl::StatusOr<std::vector<std::string>> ListArrays(const std::string& path) {
  BELLMAN_ASSIGN_OR_RETURN(Archive file, Archive::Open(path));
  std::vector<std::string> names;
  while (true) {
    BELLMAN_ASSIGN_OR_RETURN(const auto member, file.Next());
    if (!file.has_members()) {
      return FaultIn(path, "this is not an archive as numpy.savez writes it, or it is cut short");
    }
    if (!member) return names;
    if (std::string_view name = *member; TakeSuffix(name, ".npy")) names.emplace_back(name);
  }
}

absl::StatusOr<NpyArray> NpyArray::Open(const std::string& path, const std::string& name) {
  BELLMAN_ASSIGN_OR_RETURN(Archive file, Archive::Open(path));
  while (true) {
    BELLMAN_ASSIGN_OR_RETURN(const auto member, file.Next());
    if (!member) return FaultIn(path, "there is no array called {}", Quote(name));
    if (*member == name + ".npy") break;
  }
  NpyArray array(std::move(file), name);
  BELLMAN_RETURN_IF_ERROR(array.ReadHeader());
  return array;
}

absl::StatusOr<NpyArray> NpyArray::OpenList(const std::string& path, const std::string& name) {
  BELLMAN_ASSIGN_OR_RETURN(NpyArray array, Open(path, name));
  if (std::ranges::count_if(array.shape_, [](uint64_t length) { return length != 1; }) > 1) {
    return array.Fault("has the shape {}, but should have one dimension", array.ShapeText());
  }
  return array;
}

std::string NpyArray::ShapeText() const { return "(" + absl::StrJoin(shape_, ", ") + ")"; }

absl::Status NpyArray::ReadHeader() {
  std::array<char, 8> magic;
  BELLMAN_RETURN_IF_ERROR(ReadBytes(magic));
  if (std::string_view(magic.data(), 6) != "\x93NUMPY") return Fault("is not in NumPy's format");
  uint32_t length = 0;
  BELLMAN_RETURN_IF_ERROR(ReadBytes({reinterpret_cast<char*>(&length), magic[6] == 1 ? 2U : 4U}));
  if (length > kMaxHeaderBytes) return Fault("has a header of {} bytes", length);
  std::string header(length, ' ');
  BELLMAN_RETURN_IF_ERROR(ReadBytes(header));
  fortran_order_ = HeaderValue(header, "fortran_order", ",}").starts_with("True");
  BELLMAN_RETURN_IF_ERROR(ParseType(HeaderValue(header, "descr", "'")));
  return ParseShape(HeaderValue(header, "shape", ")"));
}

absl::Status NpyArray::ParseType(std::string_view type) {
  if (type.size() < 3 || !TakePrefix(type, "'")) return Fault("is not an array of plain numbers");
  big_endian_ = type[0] == '>';
  kind_ = type[1];
  if (kind_ == 'O') {
    return Fault("holds Python objects, such as a sparse matrix or None; save plain arrays");
  }
  item_bytes_ = ParseCount(type.substr(2)).value_or(0) * (kind_ == 'U' ? 4 : 1);
  if (item_bytes_ == 0 || item_bytes_ > kMaxItemBytes) return Fault("has the type {}", Quote(type));
  return absl::OkStatus();
}

absl::Status NpyArray::ParseShape(std::string_view shape) {
  if (!TakePrefix(shape, "(")) return Fault("has no shape");
  std::string lengths(shape);
  std::ranges::replace(lengths, ',', ' ');
  for (const std::string_view word : Words(lengths)) {
    const std::optional<uint64_t> length = ParseCount(word);
    if (!length) return Fault("has the shape {}", Quote(shape));
    if (*length > kMaxOutcomes / std::max<uint64_t>(size_, 1)) {
      return Fault("has more entries than the limit of {}", kMaxOutcomes);
    }
    shape_.push_back(*length);
    size_ *= *length;
  }
  left_ = size_;
  return absl::OkStatus();
}

absl::Status NpyArray::ReadBytes(std::span<char> bytes) {
  BELLMAN_ASSIGN_OR_RETURN(const size_t count, file_.Read(bytes));
  return count == bytes.size() ? absl::OkStatus() : Fault("is cut short");
}

absl::Status NpyArray::ReadItems(char* items, size_t count) {
  if (count > left_) return Fault("has too few entries");
  const size_t bytes = count * item_bytes_;
  BELLMAN_RETURN_IF_ERROR(ReadBytes({items, bytes}));
  const size_t unit = kind_ == 'U' ? 4 : item_bytes_;
  for (size_t at = 0; big_endian_ && at < bytes; at += unit) {
    std::reverse(items + at, items + at + unit);
  }
  left_ -= count;
  if (left_ > 0) return absl::OkStatus();
  char extra = 0;  // Meeting the member's end is what checks its checksum.
  BELLMAN_ASSIGN_OR_RETURN(const size_t extras, file_.Read({&extra, 1}));
  return extras == 0 ? absl::OkStatus() : Fault("is longer than its header says");
}

template <typename Stored, typename T>
absl::Status NpyArray::ReadAs(std::span<T> numbers) {
  if constexpr (std::is_same_v<Stored, T>) {
    return ReadItems(reinterpret_cast<char*>(numbers.data()), numbers.size());
  } else {
    scratch_.resize(numbers.size() * sizeof(Stored));
    BELLMAN_RETURN_IF_ERROR(ReadItems(scratch_.data(), numbers.size()));
    for (size_t i = 0; i < numbers.size(); ++i) {
      Stored stored;
      std::memcpy(&stored, scratch_.data() + i * sizeof(Stored), sizeof(Stored));
      const auto number = Widen(stored);
      if (!Fits<T>(number)) return Fault("holds {}, which is not a usable index", number);
      numbers[i] = static_cast<T>(number);
    }
    return absl::OkStatus();
  }
}

template <typename T>
absl::Status NpyArray::Read(std::span<T> numbers) {
  if (numbers.empty()) return absl::OkStatus();
  const auto is = [&](char kind, size_t bytes) { return kind_ == kind && item_bytes_ == bytes; };
  if (is('f', 8)) return ReadAs<double>(numbers);
  if (is('f', 4)) return ReadAs<float>(numbers);
  if (is('f', 2)) return ReadAs<Half>(numbers);
  if (is('f', sizeof(long double))) return ReadAs<long double>(numbers);
  if (is('i', 8)) return ReadAs<int64_t>(numbers);
  if (is('i', 4)) return ReadAs<int32_t>(numbers);
  if (is('i', 2)) return ReadAs<int16_t>(numbers);
  if (is('i', 1)) return ReadAs<int8_t>(numbers);
  if (is('u', 8)) return ReadAs<uint64_t>(numbers);
  if (is('u', 4)) return ReadAs<uint32_t>(numbers);
  if (is('u', 2)) return ReadAs<uint16_t>(numbers);
  if (is('u', 1) || is('b', 1)) return ReadAs<uint8_t>(numbers);
  return Fault("is not of an integer or float type");
}

template absl::Status NpyArray::Read(std::span<double>);
template absl::Status NpyArray::Read(std::span<int64_t>);
template absl::Status NpyArray::Read(std::span<int32_t>);

absl::StatusOr<std::vector<double>> NpyArray::ReadAllByRows() {
  BELLMAN_ASSIGN_OR_RETURN(std::vector<double> stored, ReadAll<double>());
  if (!fortran_order_ || shape_.size() != 2) return stored;
  std::vector<double> by_rows(stored.size());
  for (size_t at = 0; at < stored.size(); ++at) {
    by_rows[at % shape_[0] * shape_[1] + at / shape_[0]] = stored[at];
  }
  return by_rows;
}

absl::StatusOr<std::vector<std::string>> NpyArray::ReadText() {
  if (kind_ != 'U') return Fault("is not an array of strings; convert it with astype(str)");
  std::vector<std::string> texts;
  std::u32string item(item_bytes_ / 4, 0);
  while (left_ > 0) {
    BELLMAN_RETURN_IF_ERROR(ReadItems(reinterpret_cast<char*>(item.data()), 1));
    auto text = FromUtf32(std::u32string_view(item).substr(0, item.find_last_not_of(U'\0') + 1));
    if (!text) return Fault("holds a string that is not Unicode");
    texts.push_back(*std::move(text));
  }
  return texts;
}

}  // namespace bellman::formats
