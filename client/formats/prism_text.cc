#include "client/formats/prism_text.h"

#include <algorithm>
#include <array>
#include <optional>

#include "client/formats/limits.h"
#include "client/formats/model_checker.h"
#include "client/formats/numbers.h"
#include "client/formats/text.h"
#include "server/base/status.h"

namespace bellman::formats {
namespace {

// What stands between the first and last double quotes of `text`.
std::string_view QuotedPart(std::string_view text) {
  const size_t open = text.find('"');
  const size_t close = text.rfind('"');
  return open == close ? std::string_view() : text.substr(open + 1, close - open - 1);
}

class SectionReader {
 public:
  SectionReader(TextReader& text, PrismFile kind, PrismModel& model, Upload& upload)
      : text_(text), model_(model), upload_(upload), own_kind_(kind), section_(kind) {}

  absl::Status Read() {
    if (own_kind_ == PrismFile::kStateRewards || own_kind_ == PrismFile::kBranchRewards) {
      structure_ = model_.rewards.size() - 1;
    }
    for (std::string_view line; text_.Next(line);) {
      line = Trim(line);
      if (line.empty()) continue;
      BELLMAN_RETURN_IF_ERROR(TakePrefix(line, "#") ? ReadComment(Trim(line)) : ReadData(line));
    }
    BELLMAN_RETURN_IF_ERROR(text_.status());
    if (model_.states == 0) return FaultIn(text_.path(), "there are no transitions in the file");
    return EndSection();
  }

 private:
  absl::Status ReadComment(std::string_view comment) {
    if (TakePrefix(comment, "Reward structure")) {
      reward_name_ = QuotedPart(comment);
      return absl::OkStatus();
    }
    if (own_kind_ != PrismFile::kTransitions) return absl::OkStatus();
    if (comment == "States" || comment == "Observations") return StartSection(std::nullopt);
    if (comment == "Labels") return StartSection(PrismFile::kLabels);
    if (comment == "State rewards") return StartSection(PrismFile::kStateRewards);
    if (comment == "Transition rewards") return StartSection(PrismFile::kBranchRewards);
    if (comment == "Transitions") return StartSection(PrismFile::kTransitions);
    if (!TakePrefix(comment, "Transitions (")) return absl::OkStatus();
    type_ = comment.substr(0, comment.find(')'));
    if (type_ == "CTMC" || type_ == "CTMDP") return text_.Fault("{}", kContinuousTimeRefusal);
    if (type_.starts_with('I')) return text_.Fault("{}", kIntervalRefusal);
    if (type_.ends_with('G')) return text_.Fault("{}", kGameRefusal);
    if (type_ != "DTMC" && type_ != "MDP" && type_ != "POMDP" && type_ != "LTS") {
      return text_.Fault("the type {} is not DTMC, MDP, POMDP or LTS", Quote(type_));
    }
    is_lts_ = type_ == "LTS";
    return StartSection(PrismFile::kTransitions);
  }

  absl::Status StartSection(std::optional<PrismFile> section) {
    BELLMAN_RETURN_IF_ERROR(EndSection());
    section_ = section;
    started_ = false;
    entries_ = declared_entries_ = 0;
    if (section != PrismFile::kStateRewards && section != PrismFile::kBranchRewards) {
      return absl::OkStatus();
    }
    // Two sections make one structure if they have the same name, or follow each other with none.
    structure_ = model_.rewards.size();
    const size_t first = reward_name_.empty() && structure_ > 0 ? structure_ - 1 : 0;
    for (size_t i = first; i < model_.rewards.size(); ++i) {
      if (model_.rewards[i].name == reward_name_ && RewardFile(i).path.empty()) structure_ = i;
    }
    if (structure_ >= kMaxRewardStructures) return text_.Fault("too many reward structures");
    if (structure_ == model_.rewards.size()) model_.rewards.emplace_back();
    return absl::OkStatus();
  }

  PrismRewardFile& RewardFile(size_t structure) {
    PrismRewards& rewards = model_.rewards[structure];
    return section_ == PrismFile::kStateRewards ? rewards.of_states : rewards.of_branches;
  }

  absl::Status EndSection() const {
    if (entries_ == declared_entries_) return absl::OkStatus();
    return FaultAt(text_.path(), size_line_, "this line declares {} entries, but {} follow",
                   declared_entries_, entries_);
  }

  absl::Status ReadData(std::string_view line) {
    const bool first = !std::exchange(started_, true);
    if (!section_) return absl::OkStatus();
    if (section_ == PrismFile::kTransitions) return first ? ReadModelSize(line) : ReadBranch(line);
    if (section_ == PrismFile::kLabels) return first ? ReadLabelNames(line) : ReadLabelled(line);
    return first ? ReadRewardSize(line) : ReadReward(line);
  }

  // The counts on a size line; empty if it is not one.
  std::vector<uint64_t> ReadCounts(std::string_view line) {
    size_line_ = text_.line();
    std::vector<uint64_t> counts;
    for (const std::string_view word : Words(line)) {
      const std::optional<uint64_t> count = ParseCount(word);
      if (!count) return {};
      counts.push_back(*count);
    }
    return counts;
  }

  absl::Status ReadModelSize(std::string_view line) {
    if (const std::string word = Lower(line); word == "mdp" || word == "dtmc" || word == "ctmc") {
      return text_.Fault(
          "this is Storm's older .tra dialect, which is not read; export the model with Storm's "
          "`--exportbuild out.drn`");
    }
    if (model_.states > 0) return text_.Fault("the transitions come twice");
    if (line.find(':') != std::string_view::npos) return text_.Fault("{}", kGameRefusal);
    const std::vector<uint64_t> counts = ReadCounts(line);
    if (counts.size() < 2 || counts.size() > 4 || counts[0] == 0) {
      return text_.Fault("expected \"STATES CHOICES BRANCHES\" or \"STATES BRANCHES\", not {}",
                         Quote(line));
    }
    model_.is_chain = counts.size() == 2;
    model_.is_pomdp = counts.size() == 4;
    model_.states = counts[0];
    model_.choices = model_.is_chain ? 0 : counts[1];
    declared_entries_ = counts[model_.is_chain ? 1 : 2];
    if (model_.states > declared_entries_ + kMaxExpandedChoices) {
      return text_.Fault("{} states with {} branches leave more than the limit of {} deadlocks",
                         model_.states, declared_entries_, kMaxExpandedChoices);
    }
    // The size line leaves out the loops of deadlock states, so only the states are known.
    return upload_.Start(model_.states, 0, 0);
  }

  absl::Status TakeState(std::string_view& rest, uint32_t& state) const {
    const std::string_view word = TakeWord(rest);
    const uint64_t number = ParseCount(word).value_or(model_.states);
    state = number;
    if (number < model_.states) return absl::OkStatus();
    return text_.Fault("expected one of the {} states, from 0, not {}", model_.states, Quote(word));
  }

  // Takes the source, the choice (unless the model is a chain) and the target.
  absl::Status TakeBranch(std::string_view& rest, PrismEntry& entry) const {
    BELLMAN_RETURN_IF_ERROR(TakeState(rest, entry.state));
    if (!model_.is_chain) {
      const std::string_view word = TakeWord(rest);
      const uint64_t choice = ParseCount(word).value_or(kMaxStates);
      if (choice >= kMaxStates) return text_.Fault("{} is not a choice's number", Quote(word));
      entry.choice = choice;
    }
    return TakeState(rest, entry.target);
  }

  absl::Status ReadBranch(std::string_view line) {
    if (TakePrefix(line, "-")) {
      if (!model_.is_chain) TakeWord(line);
      return TakeState(line, model_.initial_states.emplace_back());
    }
    ++entries_;
    PrismEntry& branch = model_.branches.emplace_back(PrismEntry{.line = text_.line()});
    BELLMAN_RETURN_IF_ERROR(TakeBranch(line, branch));
    const std::string_view word = is_lts_ ? "1" : TakeWord(line);
    if (model_.is_pomdp) TakeWord(line);
    const std::string_view action = TakeWord(line);
    // A chain's branches may each have their own action, but they are one choice.
    model_.branch_actions.push_back(model_.actions.Intern(model_.is_chain ? "" : action));
    const std::optional<double> probability = ParseNumber(word);
    if (!probability && word.starts_with('[')) return text_.Fault("{}", kIntervalRefusal);
    if (probability > 1.002 && model_.is_chain && type_.empty()) {
      return text_.Fault("{} looks like a rate: {}", word, kContinuousTimeRefusal);
    }
    branch.value = probability ? *probability : BadBranch(branch, action, word);
    return absl::OkStatus();
  }

  double BadBranch(const PrismEntry& branch, std::string_view action, std::string_view word) {
    const std::string choice = action.empty() ? std::to_string(branch.choice) : std::string(action);
    return upload_.BadRow(branch.line,
                          fmt::format("state \"{}\", action {}: the probability {} is not a number",
                                      branch.state, Quote(choice), Quote(word)));
  }

  absl::Status ReadLabelNames(std::string_view line) {
    while (!line.empty()) {
      const size_t open = line.find("=\"");
      const size_t close = open == std::string_view::npos ? open : line.find('"', open + 2);
      if (close == std::string_view::npos ||
          ParseCount(line.substr(0, open)) != model_.labels.size()) {
        return text_.Fault("expected {}=\"NAME\", not {}", model_.labels.size(), Quote(line));
      }
      model_.labels.push_back({std::string(line.substr(open + 2, close - open - 2)), {}});
      line = Trim(line.substr(close + 1));
    }
    return absl::OkStatus();
  }

  absl::Status ReadLabelled(std::string_view line) {
    const size_t colon = line.find(':');
    if (colon == std::string_view::npos) return text_.Fault("expected \"STATE: LABEL ...\"");
    std::string_view head = line.substr(0, colon);
    uint32_t state = 0;
    BELLMAN_RETURN_IF_ERROR(TakeState(head, state));
    line.remove_prefix(colon + 1);
    for (auto word = TakeWord(line); !word.empty(); word = TakeWord(line)) {
      const uint64_t label = ParseCount(word).value_or(model_.labels.size());
      if (label >= model_.labels.size()) return text_.Fault("there is no label {}", Quote(word));
      model_.labels[label].states.push_back(state);
    }
    return absl::OkStatus();
  }

  absl::Status ReadRewardSize(std::string_view line) {
    RewardFile(structure_).path = text_.path();
    std::string& name = model_.rewards[structure_].name;
    if (!reward_name_.empty()) name = std::exchange(reward_name_, "");
    if (!IsWantedReward(upload_.options(), name, structure_)) {
      section_.reset();
      return absl::OkStatus();
    }
    const std::vector<uint64_t> counts = ReadCounts(line);
    const bool by_choice = section_ == PrismFile::kBranchRewards && !model_.is_chain;
    if (counts.size() != (by_choice ? 3 : 2) || counts[0] != model_.states ||
        (by_choice && counts[1] != model_.choices)) {
      return text_.Fault("the sizes {} do not fit a model of {} states and {} choices", Quote(line),
                         model_.states, model_.is_chain ? model_.states : model_.choices);
    }
    declared_entries_ = counts.back();
    return absl::OkStatus();
  }

  absl::Status ReadReward(std::string_view line) {
    ++entries_;
    PrismEntry entry{.line = text_.line()};
    BELLMAN_RETURN_IF_ERROR(section_ == PrismFile::kStateRewards ? TakeState(line, entry.state)
                                                                 : TakeBranch(line, entry));
    const std::optional<double> reward = ParseNumber(Trim(line));
    if (!reward) return text_.Fault("the reward {} is not a number", Quote(Trim(line)));
    entry.value = *reward;
    RewardFile(structure_).entries.push_back(entry);
    return absl::OkStatus();
  }

  TextReader& text_;
  PrismModel& model_;
  Upload& upload_;
  PrismFile own_kind_;
  std::optional<PrismFile> section_;  // Nothing while lines are being skipped.
  bool started_ = false;              // The section's first line has been read.
  uint32_t size_line_ = 0;
  uint64_t declared_entries_ = 0;
  uint64_t entries_ = 0;
  std::string type_;
  bool is_lts_ = false;
  std::string reward_name_;
  size_t structure_ = 0;
};

}  // namespace

absl::Status ReadPrismFile(const std::string& path, PrismFile kind, PrismModel& model,
                           Upload& upload) {
  BELLMAN_ASSIGN_OR_RETURN(TextReader text, TextReader::Open(path));
  return SectionReader(text, kind, model, upload).Read();
}

}  // namespace bellman::formats
