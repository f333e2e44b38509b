#pragma once

#include <span>
#include <string>

#include "client/render/svg.h"
#include "client/render/value_map.h"

namespace bellman::render {

// An SVG of one or more maps of one size, side by side on one colour scale. Small maps show every
// value and arrow; large ones are a pixel a cell, with the arrows of evenly spaced cells.
std::string MapPicture(std::span<const ValueMap> maps, const MapStyle& style,
                       const Heading& heading);

}  // namespace bellman::render
