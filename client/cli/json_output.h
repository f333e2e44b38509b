#pragma once

#include <absl/status/status.h>
#include <google/protobuf/message.h>

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

#include "client/render/json_writer.h"
#include "client/render/sheet.h"

namespace bellman::cli {

// The one object that --json prints, sent to standard output in pieces.
class JsonOutput : public render::JsonWriter {
 public:
  JsonOutput() { BeginObject(); }

  // A message's fields, as members of the open object, under their names in the contract.
  // Enumerations are lower-case words; optional fields appear only if set.
  void Members(const google::protobuf::Message& message,
               std::initializer_list<std::string_view> left_out = {});

  // A message as an object.
  void Object(const google::protobuf::Message& message);

  // A member that lists strings.
  template <typename Strings>
  void List(std::string_view name, const Strings& strings) {
    Key(name).BeginArray();
    for (const std::string& text : strings) {
      Value(text);
    }
    EndArray();
  }

  // The member "seconds": how long each part of the work took.
  void Seconds(std::initializer_list<std::pair<std::string_view, double>> parts);

  // A sheet's rows, as elements of the open array.
  absl::Status Rows(const render::Sheet& sheet);

  // Closes the object and prints what is left.
  absl::Status Finish();

 private:
  // `index` is -1 for a field that is not repeated.
  void Element(const google::protobuf::Message& message,
               const google::protobuf::FieldDescriptor* field, int index);
};

}  // namespace bellman::cli
