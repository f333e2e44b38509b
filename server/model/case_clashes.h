#pragma once

#include <vector>

#include "server/model/faults.h"
#include "server/model/names.h"
#include "server/model/table_grouper.h"

namespace bellman {

// In a table, a mistyped next state is a new terminal state. Reports each state that is not
// `vouched_for` and differs from another only in letter case.
void ReportCaseClashes(const NameTable& names, const std::vector<bool>& vouched_for,
                       const TableGrouper& table, Faults& faults);

}  // namespace bellman
