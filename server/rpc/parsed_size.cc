#include "server/rpc/parsed_size.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

namespace bellman::rpc {
namespace {

using google::protobuf::FieldDescriptor;
using Wire = google::protobuf::internal::WireFormatLite;

constexpr uint64_t kObjectBytes = 160;
constexpr uint64_t kStringBytes = 64;
constexpr uint64_t kNumberBytes = 16;

// What one byte of a field's payload may grow to. Arrays grow by doubling.
uint64_t Growth(const FieldDescriptor* field) {
  if (field == nullptr) return kStringBytes;  // it may be a group of small unknown fields
  const bool packed_varints = field->type() == FieldDescriptor::TYPE_UINT32 ||
                              field->type() == FieldDescriptor::TYPE_UINT64;
  return packed_varints ? kNumberBytes : 2;
}

// The contract has no recursive message, so the depth is small. Stops at the first fault, as the
// parser does.
uint64_t Scan(const google::protobuf::Descriptor& type,
              google::protobuf::io::CodedInputStream& input) {
  uint64_t bytes = 0;
  while (const uint32_t tag = input.ReadTag()) {
    const FieldDescriptor* field = type.FindFieldByNumber(Wire::GetTagFieldNumber(tag));
    const Wire::WireType wire_type = Wire::GetTagWireType(tag);
    const bool delimited = wire_type == Wire::WIRETYPE_LENGTH_DELIMITED;
    if (delimited && field != nullptr && field->message_type() != nullptr) {
      const auto limit = input.ReadLengthAndPushLimit();
      bytes += kObjectBytes + Scan(*field->message_type(), input);
      input.PopLimit(limit);
      continue;
    }
    const int start = input.CurrentPosition();
    const bool whole = Wire::SkipField(&input, tag);
    const uint64_t length = input.CurrentPosition() - start;
    bytes += delimited ? kStringBytes : kNumberBytes;
    bytes += length * Growth(wire_type == Wire::WIRETYPE_START_GROUP ? nullptr : field);
    if (!whole) break;
  }
  return bytes;
}

}  // namespace

uint64_t ParsedSize(const google::protobuf::Descriptor& type,
                    google::protobuf::io::ZeroCopyInputStream& bytes) {
  google::protobuf::io::CodedInputStream input(&bytes);
  return Scan(type, input);
}

}  // namespace bellman::rpc
