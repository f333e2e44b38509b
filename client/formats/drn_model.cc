// Storm's direct encoding, streamed a state at a time.
#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <map>

#include "client/formats/model_checker.h"
#include "client/formats/numbers.h"
#include "client/formats/readers.h"
#include "client/formats/text.h"
#include "client/formats/text_reader.h"
#include "server/base/status.h"

namespace bellman::formats {
namespace {

struct Header {
  std::optional<uint64_t> states;
  std::optional<uint64_t> choices;
  std::string type;
  std::string reward_names;  // As on their line.
  absl::flat_hash_map<std::string, double> placeholders;
};

bool IsSkipped(std::string_view line) { return line.empty() || line.starts_with("//"); }

absl::Status ReadSetting(std::string_view key, std::string_view value, TextReader& text,
                         Header& header, Upload& upload) {
  if (key == "type") {
    header.type = value;
    if (value == "POMDP") upload.Note(kPomdpNote);
    if (value == "DTMC" || value == "MDP" || value == "POMDP") return absl::OkStatus();
    if (value == "CTMC" || value == "MA" || Keyword(value) == "markovautomaton") {
      return text.Fault("{}", kContinuousTimeRefusal);
    }
    if (value.ends_with('G')) return text.Fault("{}", kGameRefusal);
    return text.Fault("the type {} is not DTMC, MDP or POMDP", Quote(value));
  }
  if (key != "value_type") return text.Fault("{} is not a header line of DRN", Quote(key));
  if (value == "double" || value == "rational") return absl::OkStatus();
  if (value == "parametric") return text.Fault("{}", kParametricRefusal);
  if (value.ends_with("interval")) return text.Fault("{}", kIntervalRefusal);
  return text.Fault("the value type {} is not double or rational", Quote(value));
}

// A line under one of the headings that stand on a line of their own.
absl::Status ReadUnder(std::string_view heading, std::string_view line, TextReader& text,
                       Header& header) {
  if (heading == "parameters") return text.Fault("{}", kParametricRefusal);
  if (heading == "reward_models" && header.reward_names.empty()) {
    header.reward_names = line;
    return absl::OkStatus();
  }
  line = Trim(line);
  if (heading == "nr_states" || heading == "nr_choices") {
    std::optional<uint64_t>& count = heading == "nr_states" ? header.states : header.choices;
    count = ParseCount(line);
    return count ? absl::OkStatus() : text.Fault("{} is not a count", Quote(line));
  }
  const size_t colon = line.find(':');
  if (heading != "placeholders" || colon == std::string_view::npos) {
    return text.Fault("expected a header line such as \"@type: MDP\", not {}", Quote(line));
  }
  const std::optional<double> value = ParseNumber(Trim(line.substr(colon + 1)));
  if (!value) return text.Fault("the placeholder {} is not a number", Quote(line));
  header.placeholders[std::string(Trim(line.substr(0, colon)))] = *value;
  return absl::OkStatus();
}

absl::StatusOr<Header> ReadHeader(TextReader& text, Upload& upload) {
  Header header;
  std::string heading;
  for (std::string_view whole; text.Next(whole);) {
    std::string_view line = Trim(whole);
    if (IsSkipped(line)) continue;
    if (!TakePrefix(line, "@")) {
      BELLMAN_RETURN_IF_ERROR(ReadUnder(heading, whole, text, header));
    } else if (line == "model") {
      if (header.states && !header.type.empty()) return header;
      return text.Fault("@type and @nr_states must come before @model");
    } else if (line == "parameters" || line == "reward_models" || line == "nr_states" ||
               line == "nr_choices" || line == "placeholders") {
      heading = line;
    } else {
      heading.clear();
      const size_t colon = std::min(line.find(':'), line.size());
      const std::string_view value = Trim(line.substr(std::min(colon + 1, line.size())));
      BELLMAN_RETURN_IF_ERROR(ReadSetting(line.substr(0, colon), value, text, header, upload));
    }
  }
  return text.Fault("the file ends before @model");
}

// The names of `count` reward structures. An unnamed one shows only as an extra space.
std::vector<std::string> RewardNames(const std::string& line, size_t count) {
  std::vector<std::string> names = absl::StrSplit(line, absl::ByAnyChar(" \t"));
  if (!names.empty() && names.back().empty()) names.pop_back();
  if (names.size() != count) std::erase(names, "");
  while (names.size() < count) names.push_back(fmt::format("rew{}", names.size()));
  return names;
}

class BodyReader {
 public:
  BodyReader(TextReader& text, const Header& header, Upload& upload)
      : text_(text), header_(header), upload_(upload) {}

  absl::Status Read() {
    for (std::string_view line; text_.Next(line);) {
      while (!line.empty() && IsBlank(line.front())) line.remove_prefix(1);
      if (IsSkipped(line)) continue;
      BELLMAN_RETURN_IF_ERROR(TakePrefix(line, "state")    ? ReadState(line)
                              : TakePrefix(line, "action") ? ReadAction(line)
                                                           : ReadBranch(line));
    }
    BELLMAN_RETURN_IF_ERROR(EndState());
    if (states_ != header_.states || choices_ != header_.choices.value_or(choices_)) {
      return text_.Fault("the file ends after {} states and {} choices, not as its header says",
                         states_, choices_);
    }
    BELLMAN_RETURN_IF_ERROR(text_.status());
    BELLMAN_RETURN_IF_ERROR(ChooseRewardOnce(0));
    BELLMAN_RETURN_IF_ERROR(upload_.SendRows(rows_));
    BELLMAN_RETURN_IF_ERROR(names_.Send(upload_));
    for (const auto& [label, states] : labels_) {
      BELLMAN_RETURN_IF_ERROR(upload_.SendLabel(label, states));
    }
    return upload_.SendStart(labels_["init"]);
  }

 private:
  std::optional<double> Number(std::string_view word) const {
    if (!word.starts_with('$')) return ParseNumber(word);
    const auto found = header_.placeholders.find(std::string(word));
    return found == header_.placeholders.end() ? std::nullopt : std::optional(found->second);
  }

  // Only the first list of rewards shows how many structures there are.
  absl::Status ChooseRewardOnce(size_t count) {
    if (std::exchange(has_chosen_, true)) return absl::OkStatus();
    BELLMAN_ASSIGN_OR_RETURN(chosen_,
                             ChooseReward(RewardNames(header_.reward_names, count), upload_));
    return absl::OkStatus();
  }

  // Takes "[r1, r2]", and gives the chosen one.
  absl::StatusOr<double> TakeRewards(std::string_view& rest) {
    const size_t close = rest.find(']');
    if (close == std::string_view::npos) return text_.Fault("a \"[\" is never closed");
    std::string_view list = rest.substr(1, close - 1);
    rest.remove_prefix(close + 1);
    if (list.find('[') != std::string_view::npos) return text_.Fault("{}", kIntervalRefusal);
    const size_t count = std::ranges::count(list, ',') + 1;
    BELLMAN_RETURN_IF_ERROR(ChooseRewardOnce(count));
    if (chosen_ >= count) return text_.Fault("the list has only {} rewards", count);
    for (size_t i = 0; i < chosen_; ++i) list.remove_prefix(list.find(',') + 1);
    list = Trim(list.substr(0, list.find(',')));
    if (const std::optional<double> reward = Number(list)) return *reward;
    return text_.Fault("the reward {} is not a number", Quote(list));
  }

  absl::Status EndState() {
    if (states_ == 0) return absl::OkStatus();
    if (position_ == 0) {
      AddDeadlockLoop(states_ - 1, state_reward_, names_, rows_);
      rows_.add_choice_lines(0);
      rows_.add_outcome_lines(0);
    }
    rows_.add_choice_counts(std::max(position_, 1U));
    return upload_.SendRowsIfFull(rows_);
  }

  absl::Status ReadState(std::string_view rest) {
    BELLMAN_RETURN_IF_ERROR(EndState());
    const std::string_view id = TakeWord(rest);
    if (states_ == header_.states) return text_.Fault("the header has only {} states", states_);
    if (ParseCount(id) != states_)
      return text_.Fault("expected state {}, not {}", states_, Quote(id));
    const uint32_t state = states_++;
    position_ = 0;
    state_reward_ = 0;
    for (rest = Trim(rest); !rest.empty(); rest = Trim(rest)) {
      if (rest.starts_with('!')) return text_.Fault("{}", kContinuousTimeRefusal);
      if (rest.starts_with('[')) {
        BELLMAN_ASSIGN_OR_RETURN(state_reward_, TakeRewards(rest));
      } else if (TakePrefix(rest, "\"")) {
        const size_t close = rest.find('"');
        if (close == std::string_view::npos) return text_.Fault("a quotation mark is never closed");
        labels_[std::string(rest.substr(0, close))].push_back(state);
        rest.remove_prefix(close + 1);
      } else if (const std::string_view word = TakeWord(rest); !word.starts_with('{')) {
        labels_[std::string(word)].push_back(state);
      }
    }
    return absl::OkStatus();
  }

  absl::Status ReadAction(std::string_view rest) {
    if (states_ == 0) return text_.Fault("an action comes before any state");
    const std::string_view name = TakeWord(rest);
    double reward = 0;
    if (rest = Trim(rest); rest.starts_with('[')) {
      BELLMAN_ASSIGN_OR_RETURN(reward, TakeRewards(rest));
    }
    if (name.starts_with('[') || !Trim(rest).empty()) {
      return text_.Fault("expected \"action NAME [REWARDS]\"");
    }
    action_name_ = name;
    ++choices_;
    rows_.add_outcome_counts(0);
    rows_.add_choice_rewards(state_reward_ + reward);
    rows_.add_choice_lines(text_.line());
    rows_.add_actions(names_.Number(states_ - 1, position_++, name == "__NOLABEL__" ? "" : name));
    return absl::OkStatus();
  }

  absl::Status ReadBranch(std::string_view line) {
    const size_t colon = line.find(':');
    const std::optional<uint64_t> target = ParseCount(Trim(line.substr(0, colon)));
    if (colon == std::string_view::npos || !target || position_ == 0) {
      return text_.Fault(
          "expected a state, an action, or \"TARGET : PROBABILITY\" under an action");
    }
    if (target >= header_.states) return text_.Fault("there is no state {}", *target);
    const std::string_view word = Trim(line.substr(colon + 1));
    std::optional<double> probability = Number(word);
    if (!probability && word.starts_with('[')) return text_.Fault("{}", kIntervalRefusal);
    if (!probability) {
      probability = upload_.BadRow(
          text_.line(), fmt::format("state \"{}\", action {}: the probability {} is not a number",
                                    states_ - 1, Quote(action_name_), Quote(word)));
    }
    ++*rows_.mutable_outcome_counts()->rbegin();
    rows_.add_next_states(*target);
    rows_.add_probabilities(*probability);
    rows_.add_outcome_lines(text_.line());
    return absl::OkStatus();
  }

  TextReader& text_;
  const Header& header_;
  Upload& upload_;
  v1::ChoiceChunk rows_;
  ChoiceNames names_;
  std::map<std::string, std::vector<uint32_t>> labels_;
  bool has_chosen_ = false;
  std::optional<size_t> chosen_;
  uint32_t states_ = 0;
  uint64_t choices_ = 0;
  // Of the state being read.
  uint32_t position_ = 0;
  double state_reward_ = 0;
  std::string action_name_;
};

}  // namespace

absl::Status ReadDrnModel(Upload& upload) {
  BELLMAN_ASSIGN_OR_RETURN(TextReader text, TextReader::Open(upload.path()));
  BELLMAN_ASSIGN_OR_RETURN(const Header header, ReadHeader(text, upload));
  BELLMAN_RETURN_IF_ERROR(upload.Start(*header.states, 0, 0));
  return BodyReader(text, header, upload).Read();
}

}  // namespace bellman::formats
