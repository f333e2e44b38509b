// The formats that a model can be written in. Each adds to `notes` what it could not hold.
#pragma once

#include <absl/status/status.h>

#include <string>
#include <vector>

#include "client/formats/collected_model.h"
#include "client/formats/output_file.h"

namespace bellman::formats {

absl::Status WriteCsvModel(const CollectedModel& model, OutputFile& file,
                           std::vector<std::string>& notes);
absl::Status WriteNpzModel(CollectedModel model, OutputFile& file, std::vector<std::string>& notes);

}  // namespace bellman::formats
