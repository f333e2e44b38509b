#pragma once

#include <cstdint>

namespace google::protobuf {
class Descriptor;
namespace io {
class ZeroCopyInputStream;
}  // namespace io
}  // namespace google::protobuf

namespace bellman::rpc {

// An estimate, from above, of the memory that a serialized message takes once parsed and
// translated. Its length says little: an empty entry of two bytes becomes an object of a hundred.
uint64_t ParsedSize(const google::protobuf::Descriptor& type,
                    google::protobuf::io::ZeroCopyInputStream& bytes);

}  // namespace bellman::rpc
