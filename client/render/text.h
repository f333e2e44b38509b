// Users' text, made safe for each place that it is shown.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace bellman::render {

// `text` on one line of a terminal: control characters, marks that reorder text and bytes that
// are not UTF-8 become visible escapes, such as \x1b.
std::string Printable(std::string_view text);

// The terminal columns that printable text takes.
size_t DisplayWidth(std::string_view printable);

// Printable text, cut with an ellipsis to at most `width` columns.
std::string Clipped(std::string_view printable, size_t width);

// Appends a quoted JSON string that is also harmless in a terminal.
void AppendJsonString(std::string& out, std::string_view text);

// `text` as the content of an XML element.
std::string XmlText(std::string_view text);

}  // namespace bellman::render
