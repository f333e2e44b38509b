// The states' figures in the forms that client/render draws. Sheets refer to their arguments.
#pragma once

#include <string>
#include <vector>

#include "bellman/v1/results.pb.h"
#include "client/render/sheet.h"
#include "client/render/svg.h"
#include "client/render/value_map.h"

namespace bellman::cli {

// State, value, action and whatever else `states` holds. It must hold names.
render::Sheet StateSheet(const v1::StateValues& states, int decimals);

// A column of the states' actions, blank where there is none.
render::Column ActionColumn(const std::string& name, const v1::StateValues& states);

// For a grid, the sheet with each state's COLUMN,ROW after its "state" column, for a person.
render::Sheet WithCells(render::Sheet sheet, const v1::ModelSummary& model);

// A grid's cells: those that `states` leaves out are walls.
render::ValueMap GridMap(const v1::ModelSummary& model, const v1::StateValues& states);

// An SVG of maps, whose values have at most `decimals` that are worth showing.
std::string GridPicture(const std::vector<render::ValueMap>& maps, int decimals,
                        const v1::Criterion& criterion, const render::Heading& heading);

// An SVG of values by state number, with a colour for each common action. `states` holds names.
std::string ValuesPicture(const v1::StateValues& states, const render::Heading& heading);

// An SVG of values by state number, with a line for each of several sweeps.
std::string SweepsPicture(const std::vector<v1::StateValues>& sweeps,
                          const render::Heading& heading);

// An SVG of the bound and the largest change at each iteration.
std::string ConvergencePicture(const v1::Result& result, const render::Heading& heading);

}  // namespace bellman::cli
