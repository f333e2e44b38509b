// Unified Markov Binary: a tar archive of little-endian columns.
#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "client/formats/archive.h"
#include "client/formats/limits.h"
#include "client/formats/messages.h"
#include "client/formats/model_checker.h"
#include "client/formats/readers.h"
#include "client/formats/text.h"
#include "client/formats/umb_index.h"
#include "server/base/status.h"

namespace bellman::formats {
namespace {

constexpr size_t kMaxIndexBytes = size_t{1} << 20;
constexpr size_t kMaxNameBytes = 1024;

// Moves to the next member and names it as the specification does; empty at the end.
absl::StatusOr<std::string> NextMember(Archive& file) {
  BELLMAN_ASSIGN_OR_RETURN(const auto member, file.Next());
  std::string_view name = member ? *member : std::string_view();
  while (TakePrefix(name, "./") || TakePrefix(name, "/")) continue;
  return std::string(name);
}

absl::StatusOr<UmbIndex> ReadIndex(const std::string& path) {
  BELLMAN_ASSIGN_OR_RETURN(Archive file, Archive::Open(path));
  for (std::string name; name != "index.json";) {
    BELLMAN_ASSIGN_OR_RETURN(name, NextMember(file));
    if (name.empty()) return FaultIn(path, "this is not a tar archive with an index.json");
  }
  BELLMAN_ASSIGN_OR_RETURN(const std::string text, file.ReadAll(kMaxIndexBytes));
  return ParseUmbIndex(text, path);
}

// An integer of any width.
long double Integer(std::string_view bytes, bool is_signed) {
  const bool negative = is_signed && (bytes.back() & 0x80) != 0;
  long double size = 0;
  for (size_t i = bytes.size(); i-- > 0;) {
    size = size * 256 + static_cast<uint8_t>(negative ? ~bytes[i] : bytes[i]);
  }
  return negative ? -size - 1 : size;
}

// One member. If the file leaves it out, each kind of column has its own default.
struct Column {
  std::string bytes;
  UmbType type;

  template <typename T>
  T At(uint64_t i, T otherwise = 0) const {
    if (!bytes.empty()) std::memcpy(&otherwise, bytes.data() + i * sizeof(T), sizeof(T));
    return otherwise;
  }

  uint64_t Offset(uint64_t i) const { return At<uint64_t>(i, i); }

  double Number(uint64_t i, double otherwise = 0) const {
    if (bytes.empty() || type.kind == UmbType::kDouble) return At<double>(i, otherwise);
    const std::string_view item = std::string_view(bytes).substr(i * type.bytes, type.bytes);
    if (type.kind != UmbType::kRational) return Integer(item, type.kind == UmbType::kInt);
    const size_t half = type.bytes / 2;
    const long double below = Integer(item.substr(half), false);
    return below == 0 ? std::nan("") : Integer(item.substr(0, half), true) / below;
  }

  std::vector<uint32_t> SetBits(uint64_t count) const {
    std::vector<uint32_t> set;
    for (uint64_t i = 0; i < count && !bytes.empty(); ++i) {
      if (((bytes[i / 8] >> (i % 8)) & 1) != 0) set.push_back(i);
    }
    return set;
  }
};

class UmbReader {
 public:
  UmbReader(UmbIndex index, Upload& upload)
      : index_(std::move(index)), upload_(upload), labels_(index_.labels.size()) {}

  absl::Status Read() {
    if (std::max({index_.choices, index_.branches, index_.actions}) > kMaxHeldOutcomes) {
      return FaultIn(upload_.path(),
                     "index.json counts more than the limit of {} choices or branches",
                     kMaxHeldOutcomes);
    }
    // Deadlock states add choices of their own, so only the states are known.
    BELLMAN_RETURN_IF_ERROR(upload_.Start(index_.states, 0, 0));
    if (index_.is_pomdp) upload_.Note(kPomdpNote);
    WantStructure();
    BELLMAN_RETURN_IF_ERROR(WantRewards());
    BELLMAN_RETURN_IF_ERROR(ReadMembers());
    BELLMAN_RETURN_IF_ERROR(CheckMembers());
    BELLMAN_RETURN_IF_ERROR(SendRows());
    for (size_t i = 0; i < labels_.size(); ++i) {
      BELLMAN_RETURN_IF_ERROR(
          upload_.SendLabel(index_.labels[i].name, labels_[i].SetBits(index_.states)));
    }
    return upload_.SendStart(initial_.SetBits(index_.states));
  }

 private:
  struct Wanted {
    Column* column;
    uint64_t least;
    uint64_t most;
  };

  void Want(const std::string& name, Column& column, uint64_t count, UmbType type = {}) {
    column.type = type;
    wanted_[name] = {&column, count * type.bytes, count * type.bytes};
  }

  void WantBits(const std::string& name, Column& column) {
    wanted_[name] = {&column, (index_.states + 7) / 8, (index_.states + 63) / 64 * 8};
  }

  void WantStructure() {
    Want("state-to-choices.bin", first_choices_, index_.states + 1);
    Want("choice-to-branches.bin", first_branches_, index_.choices + 1);
    Want("branch-to-target.bin", targets_, index_.branches);
    if (index_.probability_type) {
      Want("branch-to-probability.bin", probabilities_, index_.branches, *index_.probability_type);
    }
    if (index_.actions > 0) {
      Want("actions/choices/values.bin", actions_, index_.choices, {UmbType::kUint, 4});
      Want("actions/choices/string-mapping.bin", name_offsets_, index_.actions + 1);
      wanted_["actions/choices/strings.bin"] = {&name_bytes_, 0, index_.actions * kMaxNameBytes};
    }
    WantBits("state-is-initial.bin", initial_);
    for (size_t i = 0; i < labels_.size(); ++i) {
      WantBits("annotations/aps/" + index_.labels[i].id + "/states/values.bin", labels_[i]);
    }
  }

  absl::Status WantRewards() {
    std::vector<std::string> names;
    for (const UmbAnnotation& reward : index_.rewards) names.push_back(reward.name);
    BELLMAN_ASSIGN_OR_RETURN(const std::optional<size_t> chosen, ChooseReward(names, upload_));
    if (!chosen) return absl::OkStatus();
    BELLMAN_ASSIGN_OR_RETURN(const UmbType type, index_.rewards[*chosen].type);
    const std::string folder = "annotations/rewards/" + index_.rewards[*chosen].id;
    Want(folder + "/states/values.bin", state_rewards_, index_.states, type);
    Want(folder + "/choices/values.bin", choice_rewards_, index_.choices, type);
    Want(folder + "/branches/values.bin", branch_rewards_, index_.branches, type);
    return absl::OkStatus();
  }

  absl::Status ReadMembers() {
    BELLMAN_ASSIGN_OR_RETURN(Archive file, Archive::Open(upload_.path()));
    while (true) {
      BELLMAN_ASSIGN_OR_RETURN(const std::string name, NextMember(file));
      if (name.empty()) return absl::OkStatus();
      const auto found = wanted_.find(name);
      if (found == wanted_.end()) continue;
      const auto [column, least, most] = found->second;
      BELLMAN_ASSIGN_OR_RETURN(column->bytes, file.ReadAll(most));
      if (column->bytes.size() < least) {
        return FaultIn(upload_.path(), "{} has {} bytes, but the counts in index.json need {}",
                       Quote(name), column->bytes.size(), least);
      }
    }
  }

  absl::Status CheckOffsets(const char* name, const Column& offsets, uint64_t count,
                            uint64_t total) const {
    bool rises = offsets.Offset(0) == 0 && offsets.Offset(count) == total;
    for (uint64_t i = 0; i < count && rises && !offsets.bytes.empty(); ++i) {
      rises = offsets.Offset(i) <= offsets.Offset(i + 1);
    }
    if (rises) return absl::OkStatus();
    return FaultIn(upload_.path(), "the offsets in \"{}\" must rise from 0 to {}", name, total);
  }

  absl::Status CheckMembers() const {
    if (index_.probability_type && index_.branches > 0 && probabilities_.bytes.empty()) {
      return FaultIn(upload_.path(), "\"branch-to-probability.bin\" is missing");
    }
    if (targets_.bytes.empty() && index_.branches > kMaxExpandedChoices) {
      return FaultIn(upload_.path(), "\"branch-to-target.bin\" is missing");
    }
    if (!name_offsets_.bytes.empty()) {
      BELLMAN_RETURN_IF_ERROR(CheckOffsets("actions/choices/string-mapping.bin", name_offsets_,
                                           index_.actions, name_bytes_.bytes.size()));
    }
    BELLMAN_RETURN_IF_ERROR(
        CheckOffsets("state-to-choices.bin", first_choices_, index_.states, index_.choices));
    return CheckOffsets("choice-to-branches.bin", first_branches_, index_.choices, index_.branches);
  }

  absl::StatusOr<std::string> ActionName(uint64_t choice) const {
    if (index_.actions == 0) return "";
    const auto action = actions_.At<uint32_t>(choice);
    if (action >= index_.actions) {
      return FaultIn(upload_.path(), "choice {} has action {} of {}", choice, action,
                     index_.actions);
    }
    if (name_offsets_.bytes.empty()) return std::to_string(action);
    const uint64_t begin = name_offsets_.Offset(action);
    return ToUtf8(name_bytes_.bytes.substr(begin, name_offsets_.Offset(action + 1) - begin));
  }

  absl::Status AddChoice(uint32_t state, uint32_t position, uint64_t choice) {
    const uint64_t begin = first_branches_.Offset(choice);
    const uint64_t end = first_branches_.Offset(choice + 1);
    BELLMAN_ASSIGN_OR_RETURN(const std::string name, ActionName(choice));
    rows_.add_outcome_counts(end - begin);
    rows_.add_choice_rewards(state_rewards_.Number(state) + choice_rewards_.Number(choice));
    rows_.add_actions(names_.Number(state, position, name));
    for (uint64_t branch = begin; branch < end; ++branch) {
      rows_.add_next_states(std::min<uint64_t>(targets_.At<uint64_t>(branch), UINT32_MAX));
      rows_.add_probabilities(probabilities_.Number(branch, 1));
      if (!branch_rewards_.bytes.empty()) rows_.add_outcome_rewards(branch_rewards_.Number(branch));
    }
    return absl::OkStatus();
  }

  absl::Status SendRows() {
    for (uint32_t state = 0; state < index_.states; ++state) {
      const uint64_t first = first_choices_.Offset(state);
      const uint64_t count = first_choices_.Offset(state + 1) - first;
      rows_.add_choice_counts(std::max<uint64_t>(count, 1));
      for (uint64_t position = 0; position < count; ++position) {
        BELLMAN_RETURN_IF_ERROR(AddChoice(state, position, first + position));
      }
      if (count == 0) {
        AddDeadlockLoop(state, state_rewards_.Number(state), names_, rows_);
        if (!branch_rewards_.bytes.empty()) rows_.add_outcome_rewards(0);
      }
      BELLMAN_RETURN_IF_ERROR(upload_.SendRowsIfFull(rows_));
    }
    BELLMAN_RETURN_IF_ERROR(upload_.SendRows(rows_));
    return names_.Send(upload_);
  }

  UmbIndex index_;
  Upload& upload_;
  absl::flat_hash_map<std::string, Wanted> wanted_;
  Column first_choices_, first_branches_, targets_, probabilities_, initial_;
  Column actions_, name_offsets_, name_bytes_;
  Column state_rewards_, choice_rewards_, branch_rewards_;
  std::vector<Column> labels_;
  ChoiceNames names_;
  v1::ChoiceChunk rows_;
};

}  // namespace

absl::Status ReadUmbModel(Upload& upload) {
  BELLMAN_ASSIGN_OR_RETURN(UmbIndex index, ReadIndex(upload.path()));
  return UmbReader(std::move(index), upload).Read();
}

}  // namespace bellman::formats
