// The layouts of a model in an .npz file. Each starts the upload and sends the rows.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>

#include "client/formats/upload.h"

namespace bellman::formats {

// Each returns the number of states.

// state_ptr, row_ptr, col, prob and reward; and `action`, if `has_actions`.
absl::StatusOr<uint32_t> SendCompressedRows(const v1::Criterion& criterion, bool has_actions,
                                            Upload& upload);

// R[s, a] and Q[s, a, t].
absl::StatusOr<uint32_t> SendQuantEconArrays(const v1::Criterion& criterion, Upload& upload);

// P[a, s, t], and R[s, a], R[s] or R[a, s, t].
absl::StatusOr<uint32_t> SendToolboxArrays(const v1::Criterion& criterion, Upload& upload);

}  // namespace bellman::formats
