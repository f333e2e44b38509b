#include "client/cli/state_views.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <utility>

#include "client/cli/describe.h"
#include "client/render/charts.h"
#include "client/render/map_picture.h"
#include "client/render/numbers.h"

namespace bellman::cli {
namespace {

using render::Cell;

constexpr int kMostPoints = 4000;
constexpr size_t kMostActions = 7;

render::Column TieColumn(const v1::StateValues& states) {
  std::vector<size_t> ends(states.tie_counts_size());
  std::inclusive_scan(states.tie_counts().begin(), states.tie_counts().end(), ends.begin());
  return {"ties", [&states, ends = std::move(ends)](int row) {
            const auto end = states.tied_names().begin() + static_cast<ptrdiff_t>(ends[row]);
            return Cell(render::Names(end - states.tie_counts(row), end));
          }};
}

// The step between the states that a chart shows.
int Stride(const v1::StateValues& states) { return (states.states_size() / kMostPoints) + 1; }

render::ChartStyle ByState(const v1::StateValues& states, bool joined) {
  const int stride = Stride(states);
  return {.x_label = "state, in the model's order from 0" +
                     (stride > 1 ? " (one in " + std::to_string(stride) + " shown)" : ""),
          .y_label = "value",
          .joined = joined};
}

render::Point PointOf(const v1::StateValues& states, int row) {
  return {static_cast<double>(states.states(row)), states.values(row)};
}

}  // namespace

render::Column ActionColumn(const std::string& name, const v1::StateValues& states) {
  return {name, [&states](int row) {
            return states.positions(row) < 0 ? Cell() : Cell(states.action_names(row));
          }};
}

render::Sheet StateSheet(const v1::StateValues& states, int decimals) {
  render::Sheet sheet = {
      states.states_size(),
      {{"state", [&states](int row) { return Cell(states.state_names(row)); }},
       {"value", [&states](int row) { return Cell(states.values(row)); }, decimals},
       ActionColumn("action", states)}};
  if (states.biases_size() > 0) {
    sheet.columns.push_back(
        {"bias", [&states](int row) { return Cell(states.biases(row)); }, decimals});
  }
  if (states.gaps_size() > 0) {
    const auto if_any = [&states](int row, const Cell& cell) {
      return states.runner_up_actions(row) < 0 ? Cell() : cell;
    };
    sheet.columns.push_back(
        {"runner_up", [=, &states](int row) { return if_any(row, states.runner_up_names(row)); }});
    sheet.columns.push_back(
        {"gap", [=, &states](int row) { return if_any(row, states.gaps(row)); }, decimals});
  }
  if (states.tie_counts_size() > 0) {
    sheet.columns.push_back(TieColumn(states));
  }
  return sheet;
}

render::Sheet WithCells(render::Sheet sheet, const v1::ModelSummary& model) {
  if (const uint32_t width = model.grid_width(); width > 0) {
    const auto state = std::ranges::find(sheet.columns, "state", &render::Column::name);
    auto cell = [width, name = state->cell, text = std::string()](int row) mutable {
      text = CellName(std::string(std::get<std::string_view>(name(row))), width);
      return Cell(text);
    };
    sheet.columns.insert(state + 1, {"cell", std::move(cell)});
  }
  return sheet;
}

render::ValueMap GridMap(const v1::ModelSummary& model, const v1::StateValues& states) {
  render::ValueMap map(model.grid_width(), model.state_count());
  for (int row = 0; row < states.states_size(); ++row) {
    map.values.at(states.states(row)) = states.values(row);
    map.moves.at(states.states(row)) = static_cast<int8_t>(states.actions(row));
  }
  return map;
}

std::string GridPicture(const std::vector<render::ValueMap>& maps, int decimals,
                        const v1::Criterion& criterion, const render::Heading& heading) {
  const render::ColourScale scale(maps, criterion.minimize());
  const double largest = std::max(-scale.low(), scale.high());
  // About four digits fit in a cell.
  const int fitting = render::SupportedDecimals(largest / 19999);
  return render::MapPicture(
      maps, {largest > 0 ? std::min(decimals, fitting) : 0, criterion.minimize()}, heading);
}

std::string ValuesPicture(const v1::StateValues& states, const render::Heading& heading) {
  std::map<int, render::Series> by_action;
  for (int row = 0; row < states.states_size(); row += Stride(states)) {
    render::Series& series = by_action[states.actions(row)];
    series.name = states.actions(row) < 0 ? "(no action)" : states.action_names(row);
    series.points.push_back(PointOf(states, row));
  }
  std::vector<render::Series> all;
  all.reserve(by_action.size());
  for (auto& [action, series] : by_action) {
    all.push_back(std::move(series));
  }
  if (all.size() > kMostActions + 1) {
    std::ranges::stable_sort(all, std::greater(),
                             [](const render::Series& series) { return series.points.size(); });
    render::Series& others = all[kMostActions];
    others.name = "(others)";
    for (; all.size() > kMostActions + 1; all.pop_back()) {
      others.points.insert(others.points.end(), all.back().points.begin(), all.back().points.end());
    }
  }
  return render::SeriesChart(all, ByState(states, false), heading);
}

std::string SweepsPicture(const std::vector<v1::StateValues>& sweeps,
                          const render::Heading& heading) {
  std::vector<render::Series> all;
  for (const v1::StateValues& states : sweeps) {
    all.push_back({"sweep " + std::to_string(states.sweep())});
    for (int row = 0; row < states.states_size(); row += Stride(states)) {
      all.back().points.push_back(PointOf(states, row));
    }
  }
  return render::SeriesChart(all, ByState(sweeps.front(), true), heading);
}

std::string ConvergencePicture(const v1::Result& result, const render::Heading& heading) {
  std::vector<render::Series> all = {{"proven bound"}, {"largest change"}, {"true error"}};
  for (const v1::Progress& step : result.history()) {
    const auto iteration = static_cast<double>(step.iteration());
    all[0].points.push_back({iteration, step.error_bound()});
    all[1].points.push_back({iteration, step.largest_change()});
    all[2].points.push_back({iteration, step.true_error()});
  }
  all[0].points.push_back({static_cast<double>(result.iterations()), result.error_bound()});
  return render::SeriesChart(
      all, {.x_label = "iteration", .y_label = "error, on a log scale", .logarithmic = true},
      heading);
}

}  // namespace bellman::cli
