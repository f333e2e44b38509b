#include "client/formats/cassandra_text.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <initializer_list>
#include <optional>

#include "client/formats/cassandra_tokens.h"
#include "client/formats/limits.h"
#include "client/formats/numbers.h"
#include "server/base/status.h"

namespace bellman::formats {
namespace {

using Indices = absl::InlinedVector<uint32_t, 4>;

class Parser {
 public:
  Parser(TextReader& text, CassandraModel& model) : text_(text), tokens_(text), model_(model) {}

  absl::Status Parse() {
    while (!tokens_.Peek().empty()) {
      const absl::Status status = ParseStatement();
      if (!status.ok()) return text_.status().ok() ? status : text_.status();
    }
    BELLMAN_RETURN_IF_ERROR(text_.status());
    BELLMAN_RETURN_IF_ERROR(EndPreamble());
    if (model_.start.empty() && is_pomdp()) StartEvenly({}, false);
    return absl::OkStatus();
  }

 private:
  template <typename... Args>
  absl::Status Fault(fmt::format_string<Args...> format, Args&&... args) const {
    return FaultAt(text_.path(), tokens_.line(), format, std::forward<Args>(args)...);
  }

  bool is_pomdp() const { return model_.observations.count > 0; }

  // Going by the colon, and not by reserved words, lets an action be called R or a state start.
  bool AtStatement() {
    if (tokens_.Peek().empty() || tokens_.Peek(1) == ":") return true;
    return tokens_.Peek() == "start" && tokens_.Peek(2) == ":" &&
           (tokens_.Peek(1) == "include" || tokens_.Peek(1) == "exclude");
  }

  std::vector<std::string> TakeList() {
    std::vector<std::string> words;
    while (!AtStatement()) words.emplace_back(tokens_.Take());
    return words;
  }

  absl::Status ParseStatement() {
    const bool at_statement = AtStatement();
    const std::string owned(tokens_.Take());
    const std::string_view word = owned;
    if (!at_statement) {
      return ParseNumber(word) ? Fault("the number {} is one too many for its entry", Quote(word))
                               : Fault("expected a line such as \"T: ...\", not {}", Quote(word));
    }
    const std::string kind(tokens_.TakeIf(":") ? "" : tokens_.Take());
    if (!kind.empty()) tokens_.Take();
    if (word == "discount") {
      BELLMAN_ASSIGN_OR_RETURN(const double discount, TakeNumber());
      model_.criterion.set_discount(discount);
      return absl::OkStatus();
    }
    if (word == "values") return ParseValues();
    if (word == "states") return ParseItems(model_.states);
    if (word == "actions") return ParseItems(model_.actions);
    if (word == "observations") return ParseItems(model_.observations);
    if (word != "start" && word != "T" && word != "O" && word != "R") {
      return Fault(
          "{} is not one of: discount, values, states, actions, observations, start, T, O, R",
          Quote(word));
    }
    BELLMAN_RETURN_IF_ERROR(EndPreamble());
    if (word == "start") return ParseStart(kind);
    if (word == "R") return ParseRewards();
    if (word == "T") return ParseRows(model_.states, model_.transitions);
    if (!is_pomdp()) return Fault("\"O:\" needs a line \"observations:\" above it");
    return ParseRows(model_.observations, model_.sightings);
  }

  absl::Status EndPreamble() {
    past_preamble_ = true;
    if (model_.states.count == 0 || model_.actions.count == 0) {
      return Fault("\"states:\" and \"actions:\" must come first");
    }
    if (uint64_t{model_.states.count} * model_.actions.count <= kMaxExpandedChoices) {
      return absl::OkStatus();
    }
    return Fault("states times actions is more than the limit of {}", kMaxExpandedChoices);
  }

  absl::Status ParseValues() {
    const std::string word = Lower(tokens_.Take());
    model_.criterion.set_minimize(word.starts_with("cost"));
    if (word.starts_with("cost") || word.starts_with("reward")) return absl::OkStatus();
    return Fault("the values are {}, not reward or cost", Quote(word));
  }

  absl::Status ParseItems(CassandraItems& items) {
    if (items.count > 0 || past_preamble_) {
      return Fault("the {}s must be given once, before any start or entry", items.noun);
    }
    const std::vector<std::string> words = TakeList();
    const std::optional<uint64_t> given = words.size() == 1 ? ParseCount(words[0]) : std::nullopt;
    const uint64_t count = given.value_or(words.size());
    if (count == 0 || count > kMaxExpandedChoices) {
      return Fault("there must be from 1 to {} {}s, not {}", kMaxExpandedChoices, items.noun,
                   count);
    }
    items.count = count;
    for (uint32_t i = 0; i < count && !given; ++i) {
      if (items.names.Intern(words[i]) == i) continue;
      return Fault("the {} {} is listed twice", items.noun, Quote(words[i]));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<uint32_t> Index(const CassandraItems& items, std::string_view word) const {
    if (items.names.size() > 0) {
      if (const std::optional<uint32_t> named = items.names.Find(word)) return *named;
    }
    if (const uint64_t number = ParseCount(word).value_or(kAny); number < items.count)
      return number;
    return Fault("there is no {} {}", items.noun, Quote(word));
  }

  absl::StatusOr<double> TakeNumber() {
    if (AtStatement() && !ParseNumber(tokens_.Peek()))
      return Fault("the entry has too few numbers");
    const std::string_view word = tokens_.Take();
    if (const std::optional<double> number = ParseNumber(word)) return *number;
    return Fault("{} is not a number", Quote(word));
  }

  // Takes one or more indices between colons, each of the next kind of item.
  absl::StatusOr<Indices> TakeIndices(std::initializer_list<const CassandraItems*> kinds) {
    Indices indices;
    do {
      const std::string_view word = tokens_.Take();
      if (indices.size() == kinds.size()) return Fault("the entry has too many colons");
      uint32_t& index = indices.emplace_back(kAny);
      if (word == "*") continue;
      BELLMAN_ASSIGN_OR_RETURN(index, Index(*kinds.begin()[indices.size() - 1], word));
    } while (tokens_.TakeIf(":"));
    return indices;
  }

  // Over the states that are listed, or those that are not.
  void StartEvenly(const std::vector<uint32_t>& states, bool listed) {
    std::vector<bool> starts(model_.states.count, !listed);
    for (const uint32_t state : states) starts[state] = listed;
    const auto count = static_cast<double>(std::count(starts.begin(), starts.end(), true));
    for (uint32_t state = 0; state < starts.size(); ++state) {
      if (starts[state]) model_.start.emplace_back(state, 1 / count);
    }
  }

  absl::Status ParseStart(const std::string& kind) {
    if (!model_.start.empty()) return Fault("the start is given twice");
    std::vector<std::string> words = TakeList();
    const auto is_number = [](const std::string& word) { return ParseNumber(word).has_value(); };
    if (kind.empty() && words.size() == model_.states.count &&
        words != std::vector<std::string>{"0"} && std::ranges::all_of(words, is_number)) {
      for (uint32_t state = 0; state < words.size(); ++state) {
        const double chance = *ParseNumber(words[state]);
        if (chance != 0) model_.start.emplace_back(state, chance);
      }
    } else if (words.size() == 1 && words[0] == "uniform") {
      StartEvenly({}, false);
    } else {
      std::vector<uint32_t> states;
      for (const std::string& word : words) {
        BELLMAN_ASSIGN_OR_RETURN(states.emplace_back(), Index(model_.states, word));
      }
      StartEvenly(states, kind != "exclude");
    }
    return model_.start.empty() ? Fault("no state is a start") : absl::OkStatus();
  }

  absl::Status ParseRow(uint32_t action, uint32_t state, uint32_t columns, RowRules& rules) {
    for (uint32_t column = 0; column < columns; ++column) {
      BELLMAN_ASSIGN_OR_RETURN(const double value, TakeNumber());
      if (column == 0) rules.SetRow(action, state, {}, tokens_.line());
      if (value != 0) rules.SetCell(action, state, column, value, tokens_.line());
    }
    return absl::OkStatus();
  }

  absl::Status ParseRows(const CassandraItems& columns, RowRules& rules) {
    BELLMAN_ASSIGN_OR_RETURN(const auto at,
                             TakeIndices({&model_.actions, &model_.states, &columns}));
    const uint32_t state = at.size() > 1 ? at[1] : kAny;
    RowRules::Fill fill;
    if (at.size() == 3) {
      BELLMAN_ASSIGN_OR_RETURN(fill.value, TakeNumber());
      if (at[2] != kAny) {
        rules.SetCell(at[0], state, at[2], fill.value, tokens_.line());
        return absl::OkStatus();
      }
    } else if (tokens_.TakeIf("uniform")) {
      fill.value = 1.0 / columns.count;
    } else if (columns.count == model_.states.count && tokens_.TakeIf("identity")) {
      fill.identity = true;
    } else if (&columns == &model_.states && tokens_.TakeIf("reset")) {
      if (model_.start.empty() && !is_pomdp()) return Fault("\"reset\" needs a start above it");
      fill.cells = &model_.start;
    } else if (at.size() == 2) {
      return ParseRow(at[0], state, columns.count, rules);
    } else {
      for (uint32_t row = 0; row < model_.states.count; ++row) {
        BELLMAN_RETURN_IF_ERROR(ParseRow(at[0], row, columns.count, rules));
      }
      return absl::OkStatus();
    }
    rules.SetRow(at[0], state, fill, tokens_.line());
    return absl::OkStatus();
  }

  // The indices that are left out run over all their values, the last the fastest.
  absl::Status ParseRewards() {
    BELLMAN_ASSIGN_OR_RETURN(const auto at, TakeIndices({&model_.actions, &model_.states,
                                                         &model_.states, &model_.observations}));
    if (is_pomdp() && at.size() == 1) return Fault("a POMDP's \"R:\" needs an action and a state");
    const RewardRules::Key sizes = {0, model_.states.count, model_.states.count,
                                    model_.observations.count};
    const size_t last = is_pomdp() ? 3 : 2;
    RewardRules::Key key = {0, 0, 0, is_pomdp() ? 0 : kAny};
    std::ranges::copy(at, key.begin());
    while (true) {
      BELLMAN_ASSIGN_OR_RETURN(const double reward, TakeNumber());
      model_.rewards.Set(key, reward);
      size_t place = last;
      for (; place >= at.size() && ++key[place] == sizes[place]; --place) key[place] = 0;
      if (place < at.size()) return absl::OkStatus();
    }
  }

  TextReader& text_;
  CassandraTokens tokens_;
  CassandraModel& model_;
  bool past_preamble_ = false;
};

}  // namespace

absl::Status ParseCassandra(TextReader& text, CassandraModel& model) {
  return Parser(text, model).Parse();
}

}  // namespace bellman::formats
