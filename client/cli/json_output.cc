#include "client/cli/json_output.h"

#include <absl/strings/ascii.h>
#include <google/protobuf/descriptor.h>

#include <algorithm>

#include "client/cli/console.h"
#include "server/base/status.h"

namespace bellman::cli {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

constexpr size_t kPieceBytes = size_t{1} << 16;

// STOP_REASON_TIME_LIMIT becomes time_limit. The zero value, ..._UNSPECIFIED, gives the prefix.
std::string Word(const google::protobuf::EnumValueDescriptor& value) {
  return absl::AsciiStrToLower(value.name().substr(value.type()->value(0)->name().rfind('_') + 1));
}

}  // namespace

void JsonOutput::Members(const Message& message, std::initializer_list<std::string_view> left_out) {
  const auto& type = *message.GetDescriptor();
  const auto& reflection = *message.GetReflection();
  for (int i = 0; i < type.field_count(); ++i) {
    const FieldDescriptor* field = type.field(i);
    if (std::ranges::count(left_out, field->name()) > 0) {
      continue;
    }
    if (field->is_repeated()) {
      Key(field->name()).BeginArray();
      for (int index = 0; index < reflection.FieldSize(message, field); ++index) {
        Element(message, field, index);
      }
      EndArray();
    } else if (!field->has_presence() || reflection.HasField(message, field)) {
      Key(field->name());
      Element(message, field, -1);
    }
  }
}

void JsonOutput::Object(const Message& message) {
  BeginObject();
  Members(message);
  EndObject();
}

void JsonOutput::Element(const Message& message, const FieldDescriptor* field, int index) {
  const auto& reflection = *message.GetReflection();
#define BELLMAN_GET(Type)                           \
  (index < 0 ? reflection.Get##Type(message, field) \
             : reflection.GetRepeated##Type(message, field, index))
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_BOOL:
      Value(BELLMAN_GET(Bool));
      break;
    case FieldDescriptor::CPPTYPE_INT32:
      Value(BELLMAN_GET(Int32));
      break;
    case FieldDescriptor::CPPTYPE_INT64:
      Value(BELLMAN_GET(Int64));
      break;
    case FieldDescriptor::CPPTYPE_UINT32:
      Value(BELLMAN_GET(UInt32));
      break;
    case FieldDescriptor::CPPTYPE_UINT64:
      Value(BELLMAN_GET(UInt64));
      break;
    case FieldDescriptor::CPPTYPE_FLOAT:
      Value(BELLMAN_GET(Float));
      break;
    case FieldDescriptor::CPPTYPE_DOUBLE:
      Value(BELLMAN_GET(Double));
      break;
    case FieldDescriptor::CPPTYPE_STRING:
      Value(BELLMAN_GET(String));
      break;
    case FieldDescriptor::CPPTYPE_ENUM:
      Value(Word(*BELLMAN_GET(Enum)));
      break;
    case FieldDescriptor::CPPTYPE_MESSAGE:
      Object(BELLMAN_GET(Message));
      break;
  }
#undef BELLMAN_GET
}

void JsonOutput::Seconds(std::initializer_list<std::pair<std::string_view, double>> parts) {
  Key("seconds").BeginObject();
  for (const auto& [part, seconds] : parts) {
    Field(part, seconds);
  }
  EndObject();
}

absl::Status JsonOutput::Rows(const render::Sheet& sheet) {
  for (int row = 0; row < sheet.rows; ++row) {
    sheet.WriteRow(row, *this);
    if (text().size() >= kPieceBytes) {
      BELLMAN_RETURN_IF_ERROR(Print(text()));
      Clear();
    }
  }
  return absl::OkStatus();
}

absl::Status JsonOutput::Finish() {
  EndObject();
  return Print(std::string(text()) + "\n");
}

}  // namespace bellman::cli
