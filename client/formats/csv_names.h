// Names in CSV files: always quoted, and never a formula to a spreadsheet.
#pragma once

#include <string>
#include <string_view>

namespace bellman::formats {

// Appends `name` as a field. An apostrophe goes before a name that a spreadsheet would run, or
// whose outer spaces a reader would drop.
void AppendName(std::string& line, std::string_view name);

// Whether a field's text starts with an apostrophe that AppendName would have put there.
bool IsGuarded(std::string_view text);

}  // namespace bellman::formats
