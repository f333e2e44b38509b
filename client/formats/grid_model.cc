// The .grid format: a picture, settings such as "slip: 0.2", and a legend such as "G: reward 10".
#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "client/formats/cell_numbers.h"
#include "client/formats/grid_cells.h"
#include "client/formats/limits.h"
#include "client/formats/numbers.h"
#include "client/formats/readers.h"
#include "client/formats/text.h"
#include "client/formats/text_reader.h"
#include "server/base/status.h"

namespace bellman::formats {
namespace {

// What a character means until a legend line says more; nothing if it needs one.
std::optional<v1::CellKind> BuiltInKind(char symbol) {
  if (std::string_view("._F#SGH").find(symbol) == std::string_view::npos) return std::nullopt;
  v1::CellKind kind;
  kind.set_wall(symbol == '#');
  kind.set_start(symbol == 'S');
  if (symbol == 'G' || symbol == 'H') {
    kind.set_terminal_value(0);
    kind.set_label(symbol == 'G' ? kGoalLabel : "hole");
    kind.set_arrival_reward(symbol == 'G' ? 1 : 0);
  }
  return kind;
}

// The name that this file uses for a setting; empty if `name` is not one.
std::string SettingName(std::string_view name) {
  std::string keyword = Keyword(name);
  if (keyword == "gamma") return "discount";
  if (keyword == "noise") return "slip";
  if (keyword == "livingreward") return "stepreward";
  for (const char* known : {"discount", "slip", "stepreward", "moves", "horizon"}) {
    if (keyword == known) return keyword;
  }
  return "";
}

class GridReader {
 public:
  GridReader(TextReader& text, Upload& upload) : text_(text), upload_(upload) {}

  absl::Status Read() {
    for (std::string_view line; text_.Next(line);) BELLMAN_RETURN_IF_ERROR(ReadLine(Trim(line)));
    BELLMAN_RETURN_IF_ERROR(text_.status());
    if (picture_.empty()) return FaultIn(text_.path(), "there is no picture of the grid");
    // Cells stand side by side unless some row sets them apart, or is a single number.
    const bool spaced = std::ranges::any_of(
        picture_, [](const Row& row) { return row.words.size() > 1 || row.words[0].size() == 1; });
    for (const Row& row : picture_) BELLMAN_RETURN_IF_ERROR(AddRow(row, spaced));
    if (grid().legend().contains("F") && !set_on_.contains("slip") && !upload_.options().slip) {
      upload_.Note("No slip is set, so moves are certain. FrozenLake's own is \"slip: 2/3\".");
    }
    return SendGrid(std::move(header_), upload_);
  }

 private:
  struct Row {
    uint32_t line;
    std::vector<std::string> words;
  };

  v1::Grid& grid() { return *header_.mutable_grid(); }

  absl::Status ReadLine(std::string_view line) {
    if (line.empty() || IsPictureComment(line)) return absl::OkStatus();
    const std::string_view setting = Trim(line.substr(0, line.find('#', 1)));
    if (const size_t mark = setting.find_first_of(":=", 1); mark != std::string_view::npos) {
      const std::string_view name = Trim(line.substr(0, mark));
      const std::string_view value = Trim(setting.substr(mark + 1));
      if (value.starts_with('[')) return AddToPicture(line.substr(mark + 1));  // A pasted list.
      return name.size() == 1 ? Define(name[0], value) : Set(name, value);
    }
    const size_t space = setting.find_last_of(" \t");
    if (space != std::string_view::npos && !SettingName(setting.substr(0, space)).empty()) {
      return Set(setting.substr(0, space), setting.substr(space + 1));
    }
    // A line with no cell but "#" says nothing above the picture, where comments often have one.
    return line == "#" && picture_.empty() ? absl::OkStatus() : AddToPicture(line);
  }

  absl::Status AddToPicture(std::string_view line) {
    picture_bytes_ += line.size();
    if (picture_bytes_ > 2 * kMaxGridCells) {
      return text_.Fault("the picture has more cells than the limit of {}", kMaxGridCells);
    }
    for (auto& words : PictureRows(line)) picture_.push_back({text_.line(), std::move(words)});
    return absl::OkStatus();
  }

  absl::Status CheckFirst(const std::string& key, std::string_view name) {
    const auto [earlier, first] = set_on_.emplace(key, text_.line());
    if (first) return absl::OkStatus();
    return text_.Fault("{} is already set on line {}", Quote(name), earlier->second);
  }

  absl::Status Set(std::string_view name, std::string_view text) {
    const std::string setting = SettingName(name);
    if (setting.empty()) {
      return text_.Fault(
          "{} is not one of the settings: slip, step reward, discount, horizon, moves",
          Quote(name));
    }
    BELLMAN_RETURN_IF_ERROR(CheckFirst(setting, name));
    const std::optional<double> value = ParseTypedNumber(text);
    if (!value) return text_.Fault("{} needs a number, not {}", Quote(name), Quote(text));
    if (setting == "discount") header_.mutable_criterion()->set_discount(*value);
    if (setting == "slip") grid().set_slip(*value);
    if (setting == "stepreward") grid().set_step_reward(*value);
    if (setting == "moves") {
      if (*value != 4 && *value != 8) return text_.Fault("moves is {}, but must be 4 or 8", *value);
      grid().set_diagonals(*value == 8);
    }
    if (setting == "horizon") {
      if (*value < 0 || *value > std::numeric_limits<int32_t>::max() ||
          *value != std::floor(*value)) {
        return text_.Fault("the horizon {} is not a count of moves", Quote(text));
      }
      header_.mutable_criterion()->set_horizon(static_cast<uint32_t>(*value));
    }
    return absl::OkStatus();
  }

  // A legend line adds to what the character is by default, except that it starts with no reward.
  absl::Status Define(char symbol, std::string_view description) {
    const std::string key(1, symbol);
    if (!absl::ascii_isgraph(symbol) || IsDigit(symbol) || PictureRows(key).empty()) {
      return text_.Fault("{} cannot stand for a cell; use a letter", Quote(key));
    }
    BELLMAN_RETURN_IF_ERROR(CheckFirst(key, key));
    v1::CellKind kind = BuiltInKind(symbol).value_or(v1::CellKind());
    kind.clear_arrival_reward();
    std::string words(description);
    for (size_t i = 0; i < words.size(); ++i) {  // A comma between digits is part of a number.
      const bool inside = i > 0 && IsDigit(words[i - 1]) && IsDigit(words[i + 1]);
      if (words[i] == ',' && !inside) words[i] = ' ';
    }
    std::string_view rest = words;
    do {
      BELLMAN_RETURN_IF_ERROR(TakeProperty(rest, kind));
    } while (!Trim(rest).empty());
    (*grid().mutable_legend())[key] = std::move(kind);
    return absl::OkStatus();
  }

  absl::Status TakeProperty(std::string_view& rest, v1::CellKind& kind) {
    const std::string property = Lower(TakeWord(rest));
    if (property == "open") {
      kind.Clear();
    } else if (property == "wall") {
      kind.Clear();
      kind.set_wall(true);
    } else if (property == "start") {
      kind.set_start(true);
    } else if (property == "water") {
      kind.set_water(true);
    } else if (property == "terminal") {
      kind.set_terminal_value(kind.terminal_value());
    } else if (property == "label" && !Trim(rest).empty()) {
      kind.set_label(std::string(TakeWord(rest)));
    } else if (property == "reward" || property == "value") {
      const std::string_view text = TakeWord(rest);
      const std::optional<double> number = ParseTypedNumber(text);
      if (!number) return text_.Fault("{} needs a number, not {}", Quote(property), Quote(text));
      property == "reward" ? kind.set_arrival_reward(*number) : kind.set_terminal_value(*number);
    } else {
      return text_.Fault(
          "{} is not one of: reward NUMBER (on arrival), terminal, value NUMBER (terminal, and "
          "worth that), label NAME, start, wall, water, open",
          Quote(property));
    }
    return absl::OkStatus();
  }

  absl::Status AddRow(const Row& row, bool spaced) {
    std::string& symbols = *grid().add_rows();
    for (const std::string_view word : row.words) {
      for (size_t at = 0; at < word.size(); at += spaced ? word.size() : 1) {
        const std::string_view cell = spaced ? word : word.substr(at, 1);
        if (!AddCell(cell, symbols)) {
          return FaultAt(text_.path(), row.line,
                         "{} is not a cell: use . # S G H, a number with spaces between cells, "
                         "or a letter with a line such as \"X: reward -5\"",
                         Quote(spaced || absl::ascii_isalpha(cell[0]) ? cell : word));
        }
      }
    }
    if (symbols.size() == GridWidth(grid())) return absl::OkStatus();
    return FaultAt(text_.path(), row.line, "this row has {} cells, but the first has {}",
                   symbols.size(), GridWidth(grid()));
  }

  bool AddCell(std::string_view cell, std::string& symbols) {
    const uint32_t number = cells_++;
    if (cell.size() == 1 && !IsDigit(cell[0])) {
      symbols += cell;
      const std::string key(cell);
      if (grid().legend().contains(key)) return true;
      const std::optional<v1::CellKind> kind = BuiltInKind(cell[0]);
      if (kind) (*grid().mutable_legend())[key] = *kind;
      return kind.has_value();
    }
    const std::optional<double> value = ParseDecimal(cell);
    if (!value) return false;
    // Digits stand for the first ten numbers, which keeps a large grid's message small.
    const size_t place = std::ranges::find(exits_, *value) - exits_.begin();
    symbols += place < 10 ? static_cast<char>('0' + place) : '.';
    if (place < exits_.size()) return true;
    if (place < 10) exits_.push_back(*value);
    v1::CellKind& exit = place < 10 ? (*grid().mutable_legend())[std::to_string(place)]
                                    : (*grid().mutable_cells())[number];
    exit.set_terminal_value(*value);
    if (*value != 0) exit.set_label(*value > 0 ? kGoalLabel : "pit");
    return true;
  }

  TextReader& text_;
  Upload& upload_;
  v1::UploadHeader header_;
  std::vector<Row> picture_;
  uint64_t picture_bytes_ = 0;
  uint32_t cells_ = 0;
  std::vector<double> exits_;
  absl::flat_hash_map<std::string, uint32_t> set_on_;  // The line of each setting.
};

}  // namespace

absl::Status ReadGridModel(Upload& upload) {
  BELLMAN_ASSIGN_OR_RETURN(TextReader text, TextReader::Open(upload.path()));
  return GridReader(text, upload).Read();
}

}  // namespace bellman::formats
