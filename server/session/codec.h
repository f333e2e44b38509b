#pragma once

#include <absl/status/statusor.h>

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "server/model/input.h"
#include "server/model/model.h"

namespace bellman {

// Stored pieces, read one at a time.
struct Chunks {
  size_t count;
  std::function<absl::StatusOr<std::string>(size_t)> read;
};

// A model is stored as the requests that made it. This layer does not know their form: the layer
// above hands it their bytes, and these functions to make sense of them.
struct ModelCodec {
  absl::StatusOr<Model> (*build)(const Chunks& upload, const ReserveMemory& reserve);
  absl::StatusOr<Model> (*edit)(const Model& model, std::string_view edit,
                                const ReserveMemory& reserve);
  // Fewer edits, but at least one, that do what `edits` did: lead from the upload to `result`.
  absl::StatusOr<std::vector<std::string>> (*fold)(const Chunks& edits, const Model& result,
                                                   const ReserveMemory& reserve);
};

}  // namespace bellman
