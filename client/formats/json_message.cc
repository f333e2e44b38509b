// Protobuf's parser defines the form, but is slow. So plainly written transitions, which are nearly
// all of a large file, are read with simdjson, and it is given only what remains.
#include "client/formats/json_message.h"

#include <google/protobuf/util/json_util.h>
#include <simdjson.h>

#include <optional>
#include <vector>

#include "client/formats/json.h"
#include "server/base/status.h"

namespace bellman::formats {
namespace {

using google::protobuf::util::JsonStringToMessage;
using simdjson::dom::element;

// False if the field is unknown, or not of its plain type.
bool SetPlainField(std::string_view key, element value, v1::Transition& transition) {
  if (value.is_string() && key == "state") {
    *transition.mutable_state() = std::string_view(value);
  } else if (value.is_string() && key == "action") {
    *transition.mutable_action() = std::string_view(value);
  } else if (value.is_string() && (key == "nextState" || key == "next_state")) {
    *transition.mutable_next_state() = std::string_view(value);
  } else if (value.is_number() && key == "probability") {
    transition.set_probability(double{value});
  } else if (value.is_number() && key == "reward") {
    transition.set_reward(double{value});
  } else if (value.is_bool() && key == "terminated") {
    transition.set_terminated(bool{value});
  } else {
    return false;
  }
  return true;
}

bool SetPlainFields(element item, v1::Transition& transition) {
  if (!item.is_object()) return false;
  for (const auto [key, value] : simdjson::dom::object(item)) {
    if (!SetPlainField(key, value, transition)) return false;
  }
  return true;
}

// Nothing unless the text is strict JSON, and a Model.
std::optional<v1::Model> ParseQuickly(const std::string& text) {
  simdjson::dom::parser parser;
  simdjson::dom::object top;
  if (parser.parse(text).get(top) != simdjson::SUCCESS) return std::nullopt;
  google::protobuf::RepeatedPtrField<v1::Transition> transitions;
  std::vector<v1::Transition*> unusual;
  std::string members;
  std::string items;
  for (const auto member : top) {
    if (member.key != "transitions" || !member.value.is_array()) {
      members += simdjson::minify(member) + ",";
      continue;
    }
    for (const element item : simdjson::dom::array(member.value)) {
      v1::Transition* transition = transitions.Add();
      if (SetPlainFields(item, *transition)) continue;
      items.append(unusual.empty() ? "" : ",").append(simdjson::minify(item));
      unusual.push_back(transition);
    }
  }
  v1::Model model;
  if (!JsonStringToMessage("{" + members + "\"transitions\":[" + items + "]}", &model).ok() ||
      std::cmp_not_equal(model.transitions_size(), unusual.size())) {
    return std::nullopt;
  }
  for (int i = 0; i < model.transitions_size(); ++i) unusual[i]->Swap(model.mutable_transitions(i));
  model.mutable_transitions()->Swap(&transitions);
  return model;
}

}  // namespace

absl::StatusOr<v1::Model> ParseModelMessage(const std::string& text, const std::string& path) {
  if (std::optional<v1::Model> model = ParseQuickly(text)) return *std::move(model);
  // These two say where a fault lies, and the first forgives slips such as a trailing comma.
  v1::Model model;
  const auto parsed = JsonStringToMessage(text, &model);
  if (parsed.ok()) return model;
  BELLMAN_RETURN_IF_ERROR(ParseJson<nlohmann::json>(text, path).status());
  return FaultIn(path, "this is not a Model message: {}",
                 ToUtf8(Trim(parsed.message().as_string().substr(0, 300))));
}

}  // namespace bellman::formats
