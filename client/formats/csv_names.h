// Names in CSV files: always quoted, and never a formula to a spreadsheet.
#pragma once

#include <string>
#include <string_view>

namespace bellman::formats {

// Appends `name` as a field. An apostrophe goes before whatever a spreadsheet would run, and
// before a name whose outer spaces a reader would drop.
void AppendName(std::string& line, std::string_view name);

// The name in a field's text: without stray spaces, or the apostrophes that AppendName adds.
std::string NameOfField(std::string_view text);

}  // namespace bellman::formats
