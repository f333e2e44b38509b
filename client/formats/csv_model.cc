// Transition tables: one outcome a line.
#include <algorithm>
#include <array>

#include "client/formats/cell_numbers.h"
#include "client/formats/csv_reader.h"
#include "client/formats/numbers.h"
#include "client/formats/readers.h"
#include "client/formats/table.h"
#include "client/formats/text.h"
#include "server/base/status.h"

namespace bellman::formats {
namespace {

enum : uint8_t { kState, kAction, kNextState, kProbability, kReward, kTerminated, kModelId };

std::vector<Column> Columns(const ReadOptions& options) {
  return {
      {"state from idstatefrom from_state current_state", true},
      {"action idaction"},
      {"next_state to idstateto to_state", true},
      {"probability prob p", true},
      options.reward ? Column{Keyword(*options.reward), true} : Column{"reward rewards cost costs"},
      {"terminated done"},
      {"idoutcome"},
  };
}

// Spreadsheets write TRUE and FALSE in their user's language.
std::optional<bool> ParseFlag(std::string_view text) {
  constexpr std::array<std::string_view, 14> kTrue = {
      "true", "1",    "1.0",       "1,0",  "t",    "yes",        "y",
      "x",    "wahr", "verdadero", "vrai", "vero", "verdadeiro", "waar"};
  constexpr std::array<std::string_view, 12> kFalse = {
      "false", "0", "", "0.0", "0,0", "f", "no", "n", "falsch", "falso", "faux", "onwaar"};
  const std::string word = Lower(text);
  if (std::ranges::find(kFalse, word) != kFalse.end()) return false;
  if (std::ranges::find(kTrue, word) != kTrue.end()) return true;
  return std::nullopt;
}

// The whole number that a program may have dressed up as `name`, or nothing: R writes 1e+05, a
// spreadsheet 1,000, and pandas 3.0. People name the branches of a tree 3.0 too, but pandas does it
// to a whole column, and then no next state is `connected` to a state that is acted in.
std::string PlainNumber(std::string_view name, bool connected) {
  if (name.empty() || !IsDigit(name.front()) || ParseCount(name)) return "";
  if (TakeSuffix(name, ".0") || TakeSuffix(name, ",0")) return connected ? "" : std::string(name);
  std::string text(name);
  std::ranges::replace(text, ',', '.');
  if (text.find("e+") != std::string::npos) {
    text = fmt::format("{}", DecimalOrNan(text));
  } else if (const size_t mark = text.rfind('.');
             mark != std::string::npos && mark + 4 == text.size()) {
    std::erase(text, '.');
  }
  return ParseCount(text) ? text : "";
}

class TableReader {
 public:
  TableReader(CsvReader& csv, Upload& upload)
      : csv_(csv), upload_(upload), numbers_(csv.delimiter()) {}

  absl::Status Read() {
    BELLMAN_RETURN_IF_ERROR(CheckColumns());
    BELLMAN_RETURN_IF_ERROR(CheckDirection());
    while (csv_.Next()) {
      if (csv_.has(kModelId)) BELLMAN_RETURN_IF_ERROR(CheckOneModel());
      ReadRow();
    }
    BELLMAN_RETURN_IF_ERROR(csv_.status());
    if (table_.empty()) return FaultIn(upload_.path(), "the table has a header but no rows");
    BELLMAN_RETURN_IF_ERROR(numbers_.Finish(upload_.path()));
    table_.Settle();
    BELLMAN_RETURN_IF_ERROR(CheckNameStyles());
    v1::UploadHeader header;
    if (csv_.has(kReward) && Keyword(csv_.heading(kReward)).starts_with("cost")) {
      header.mutable_criterion()->set_minimize(true);
    }
    return table_.Send(std::move(header), upload_);
  }

 private:
  // A misspelt heading must not pass for a column that the table does without.
  absl::Status CheckColumns() {
    const std::vector<std::string>& others = csv_.other_headings();
    if (!csv_.has(kReward) && upload_.options().criterion.reach().empty()) {
      if (!others.empty()) {
        return FaultAt(upload_.path(), csv_.line(),
                       "no column is called \"reward\" or \"cost\"; rename one of {}, or pick it "
                       "with --reward, adding --minimize if less is better",
                       QuoteList(others));
      }
      upload_.Note("The table has no reward or cost column, so every reward is 0.");
    }
    if (others.empty()) return absl::OkStatus();
    upload_.Note(fmt::format("Columns not used: {}.", QuoteList(others)));
    if (!csv_.has(kAction)) {
      upload_.AdviseOnRefusal(
          fmt::format("no column is called \"action\"; if one of {} is the action, rename it",
                      QuoteList(others)));
    }
    return absl::OkStatus();
  }

  // "Total cost" is to be made small and "Sales less costs" large, and only the user can say which.
  absl::Status CheckDirection() const {
    const v1::Criterion& asked = upload_.options().criterion;
    if (!csv_.has(kReward) || asked.has_minimize() || !asked.reach().empty()) {
      return absl::OkStatus();
    }
    const std::string heading = Keyword(csv_.heading(kReward));
    if (heading == "cost" || heading == "costs" || heading.find("cost") == std::string::npos) {
      return absl::OkStatus();
    }
    return FaultAt(upload_.path(), csv_.line(),
                   "add --minimize if the column {} holds costs, or --maximize if more is better",
                   Quote(csv_.heading(kReward)));
  }

  absl::Status CheckOneModel() {
    if (table_.empty()) model_id_ = csv_[kModelId];
    if (csv_[kModelId] == model_id_) return absl::OkStatus();
    return FaultAt(upload_.path(), csv_.line(),
                   "the column \"idoutcome\" packs several models into this file; keep the rows "
                   "of one of its values");
  }

  // One column can spell a state otherwise than the other, which would make it a terminal state.
  absl::Status CheckNameStyles() const {
    const NameTable& states = table_.states();
    if (states.all_whole()) return absl::OkStatus();
    const bool connected = table_.IsConnected();
    for (uint32_t state = 0; state < states.size(); ++state) {
      const std::string plain = PlainNumber(states[state], connected);
      const std::optional<uint32_t> twin = plain.empty() ? std::nullopt : states.Find(plain);
      if (!twin || table_.IsActedIn(*twin) == table_.IsActedIn(state)) continue;
      return FaultIn(upload_.path(),
                     "one column has the state {} where the other has {}; names are text, so "
                     "write them alike",
                     Quote(plain), Quote(states[state]));
    }
    return absl::OkStatus();
  }

  bool LacksAction() const {
    return csv_[kAction].empty() && csv_.has(kAction) && !csv_.quoted(kAction);
  }

  // A Markov chain may leave all its actions empty, which only a later row can contradict.
  void CheckEarlierActions() {
    names_actions_ = true;
    table_.Settle();
    for (Table::Row* row : std::exchange(unnamed_, {})) {
      row->probability = upload_.BadRow(row->line, fmt::format("state {}: the action is empty",
                                                               Quote(table_.states()[row->state])));
    }
  }

  void ReadRow() {
    if (!names_actions_ && !csv_[kAction].empty()) CheckEarlierActions();
    const auto or_unknown = [](std::string_view name) { return name.empty() ? "?" : name; };
    Table::Row& row =
        table_.Add(or_unknown(csv_[kState]), csv_[kAction], or_unknown(csv_[kNextState]));
    row.line = csv_.line();
    const std::optional<std::string> fault = ReadCells(row);
    if (!fault && !names_actions_ && LacksAction()) unnamed_.push_back(&row);
    if (!fault) return;
    std::string names;
    if (!csv_[kState].empty()) names = "state " + Quote(csv_[kState]);
    if (!names.empty() && !csv_[kAction].empty()) names += ", action " + Quote(csv_[kAction]);
    row.probability = upload_.BadRow(csv_.line(), names.empty() ? *fault : names + ": " + *fault);
    row.reward = 0;
  }

  // Fills in the row's numbers, or says what is wrong with it.
  std::optional<std::string> ReadCells(Table::Row& row) {
    if (auto misfit = csv_.Misfit()) return misfit;
    if (csv_[kState].empty()) return "the state is empty";
    if (csv_[kNextState].empty()) return "the next state is empty";
    if (names_actions_ && LacksAction()) return "the action is empty";
    if (csv_.has(kTerminated)) {
      const std::optional<bool> ends = ParseFlag(csv_[kTerminated]);
      if (!ends)
        return fmt::format("terminated is {}, not true or false", Quote(csv_[kTerminated]));
      row.terminated = *ends;
    }
    if (csv_.has(kReward)) {
      if (const auto fault = ReadReward(row.reward)) {
        return fmt::format("the {} {}", Lower(csv_.heading(kReward)), *fault);
      }
    }
    if (const auto fault = numbers_.Read(csv_[kProbability], csv_.line(), row.probability)) {
      return "the probability " + *fault;
    }
    return std::nullopt;
  }

  // A choice's reward is usually repeated on each of its lines.
  std::optional<std::string> ReadReward(double& reward) {
    const std::string_view text = csv_[kReward];
    if (last_reward_ && text == last_reward_text_) {
      reward = *last_reward_;
      return std::nullopt;
    }
    std::optional<std::string> fault = numbers_.Read(text, csv_.line(), reward);
    if (!fault && numbers_.settled()) {
      last_reward_ = reward;
      last_reward_text_ = text;
    }
    return fault;
  }

  CsvReader& csv_;
  Upload& upload_;
  CellNumbers numbers_;
  Table table_;
  bool names_actions_ = false;        // Once a row has had an action.
  std::vector<Table::Row*> unnamed_;  // Until then.
  std::string model_id_;
  std::optional<double> last_reward_;
  std::string last_reward_text_;
};

}  // namespace

absl::Status ReadCsvModel(Upload& upload) {
  BELLMAN_ASSIGN_OR_RETURN(TextReader text, TextReader::Open(upload.path()));
  BELLMAN_ASSIGN_OR_RETURN(CsvReader csv, CsvReader::Open(text, Columns(upload.options())));
  return TableReader(csv, upload).Read();
}

}  // namespace bellman::formats
