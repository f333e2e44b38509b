// For the few files that need a JSON document: nlohmann's header is slow to compile.
#pragma once

#include <absl/status/statusor.h>

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "client/formats/messages.h"
#include "client/formats/text.h"

namespace bellman::formats {

// Leaves out whatever `keep`, if given, says no to.
template <typename Json>
absl::StatusOr<Json> ParseJson(const std::string& text, std::string_view path,
                               typename Json::parser_callback_t keep = nullptr) {
  try {
    return Json::parse(text, keep);
  } catch (const nlohmann::json::exception& error) {
    const std::string_view what = error.what();  // "[json.exception.KIND] CAUSE".
    return FaultIn(path, "this is not JSON:{}", ToUtf8(what.substr(what.find(']') + 1, 200)));
  }
}

}  // namespace bellman::formats
