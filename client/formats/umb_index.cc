#include "client/formats/umb_index.h"

#include "client/formats/json.h"
#include "client/formats/messages.h"
#include "client/formats/model_checker.h"
#include "server/base/status.h"

namespace bellman::formats {
namespace {

// Keeps the order of keys, since the first reward structure is the default.
using OrderedJson = nlohmann::ordered_json;

// A member of an object, or an empty object.
const OrderedJson& Member(const OrderedJson& object, const char* key) {
  static const OrderedJson* const kEmpty = new OrderedJson(OrderedJson::object());
  return object.contains(key) && !object.at(key).is_null() ? object.at(key) : *kEmpty;
}

// Anything but a whole number is too large for every limit.
uint64_t Count(const OrderedJson& object, const char* key, uint64_t otherwise = 0) {
  if (!object.contains(key)) return otherwise;
  return object.at(key).is_number_unsigned() ? object.at(key).get<uint64_t>() : UINT64_MAX;
}

std::string Text(const OrderedJson& object, const char* key, const std::string& otherwise = "") {
  return Member(object, key).is_string() ? object.at(key).get<std::string>() : otherwise;
}

absl::StatusOr<UmbType> ParseType(const OrderedJson& json, const std::string& path) {
  const std::string name = Text(json, "type");
  if (name.ends_with("-interval")) return FaultIn(path, "{}", kIntervalRefusal);
  const uint64_t bits = Count(json, "size", name == "rational" ? 128 : 64);
  const size_t bytes = bits / 8;
  if (name == "double" && bits == 64) return UmbType{UmbType::kDouble, bytes};
  if (bits > 0 && bits <= 16384) {
    if (name == "int" && bits % 8 == 0) return UmbType{UmbType::kInt, bytes};
    if (name == "uint" && bits % 8 == 0) return UmbType{UmbType::kUint, bytes};
    if (name == "rational" && bits % 128 == 0) return UmbType{UmbType::kRational, bytes};
  }
  return FaultIn(path, "numbers of the type {} and {} bits are not read", Quote(name), bits);
}

std::vector<UmbAnnotation> ParseAnnotations(const OrderedJson& group, const std::string& path) {
  std::vector<UmbAnnotation> annotations;
  for (const auto& [id, json] : group.items()) {
    annotations.push_back({id, Text(json, "alias", id), ParseType(Member(json, "type"), path)});
    if (!Member(json, "probability-type").empty()) {
      annotations.back().type =
          FaultIn(path, "the reward {} is a distribution; export its expected value", Quote(id));
    }
  }
  return annotations;
}

}  // namespace

absl::StatusOr<UmbIndex> ParseUmbIndex(const std::string& text, const std::string& path) {
  // Copying a value recurses, and an ordered document copies as it grows. No index is this deep.
  const auto is_shallow = [](int depth, OrderedJson::parse_event_t, const OrderedJson&) {
    return depth < 16;
  };
  BELLMAN_ASSIGN_OR_RETURN(const OrderedJson json,
                           ParseJson<OrderedJson>(text, path + " (index.json)", is_shallow));
  if (const uint64_t version = Count(json, "format-version"); version != 1) {
    return FaultIn(path, "this is version {} of UMB; only version 1 is read", version);
  }
  const OrderedJson& system = Member(json, "transition-system");
  if (system.empty()) return FaultIn(path, "index.json has no \"transition-system\"");
  if (Text(system, "time") != "discrete") return FaultIn(path, "{}", kContinuousTimeRefusal);
  if (Count(system, "#players") > 1) return FaultIn(path, "{}", kGameRefusal);
  UmbIndex index;
  index.states = Count(system, "#states");
  index.choices = Count(system, "#choices", index.states);
  index.branches = Count(system, "#branches", index.choices);
  index.actions = Count(system, "#choice-actions");
  index.is_pomdp = Count(system, "#observations") > 0;
  if (const OrderedJson& type = Member(system, "branch-probability-type"); !type.empty()) {
    BELLMAN_ASSIGN_OR_RETURN(index.probability_type, ParseType(type, path));
  }
  index.rewards = ParseAnnotations(Member(Member(json, "annotations"), "rewards"), path);
  index.labels = ParseAnnotations(Member(Member(json, "annotations"), "aps"), path);
  return index;
}

}  // namespace bellman::formats
