// One reader for each format, each in the file of its name. A reader calls Upload::Start and sends
// the model; its caller calls Upload::Finish.
#pragma once

#include <absl/status/status.h>

#include "client/formats/upload.h"

namespace bellman::formats {

absl::Status ReadCsvModel(Upload& upload);
absl::Status ReadNpzModel(Upload& upload);
absl::Status ReadJsonModel(Upload& upload);
absl::Status ReadPrismModel(Upload& upload);
absl::Status ReadDrnModel(Upload& upload);
absl::Status ReadUmbModel(Upload& upload);
absl::Status ReadCassandraModel(Upload& upload);
absl::Status ReadGridModel(Upload& upload);
absl::Status ReadMapModel(Upload& upload);

}  // namespace bellman::formats
