#include "client/formats/upload.h"

#include <algorithm>
#include <limits>

#include "client/formats/limits.h"
#include "client/formats/messages.h"
#include "client/formats/text.h"
#include "server/base/status.h"

namespace bellman::formats {
namespace {

using google::protobuf::RepeatedField;

constexpr size_t kChunkBytes = size_t{1} << 20;

// As between a request and a model: asking for one kind of criterion sets the file's kind aside.
void Override(const v1::Criterion& flags, v1::Criterion& criterion) {
  if (flags.has_horizon() || flags.average() || !flags.reach().empty() || !flags.until().empty()) {
    criterion.clear_horizon();
    criterion.clear_average();
    criterion.clear_reach();
    criterion.clear_until();
    criterion.clear_final_values();
  }
  if (flags.final_values_size() > 0) criterion.clear_final_values();
  criterion.MergeFrom(flags);
}

template <typename T>
void CopyPiece(const RepeatedField<T>& from, int64_t begin, RepeatedField<T>* to) {
  if (begin >= from.size()) return;
  to->Add(from.begin() + begin,
          from.begin() + std::min<int64_t>(begin + kChunkEntries, from.size()));
}

}  // namespace

absl::Status Upload::Start(v1::UploadHeader header) {
  if (header.has_grid()) {
    info_.grid = header.grid();
  } else if (options_.slip || options_.step_reward || options_.goal || options_.moves) {
    return FaultIn(path_, "--slip, --step-reward, --goal and --moves are for grids and maps only");
  }
  Override(options_.criterion, *header.mutable_criterion());
  if (options_.normalize) header.set_normalize(true);
  header.set_source(ToUtf8(path_));
  v1::UploadSessionRequest request;
  *request.mutable_start()->mutable_header() = std::move(header);
  return Send(request);
}

absl::Status Upload::Start(uint64_t states, uint64_t choices, uint64_t outcomes,
                           const v1::Criterion& criterion) {
  if (states == 0) return FaultIn(path_, "the model has no states");
  if (states > kMaxStates) {
    return FaultIn(path_, "{} states are more than the limit of {}", states, kMaxStates);
  }
  if (std::max(choices, outcomes) > kMaxOutcomes) {
    return FaultIn(path_, "{} choices or outcomes are more than the limit of {}",
                   std::max(choices, outcomes), kMaxOutcomes);
  }
  v1::UploadHeader header;
  header.set_state_count(states);
  header.set_choice_count(choices);
  header.set_outcome_count(outcomes);
  *header.mutable_criterion() = criterion;
  return Start(std::move(header));
}

absl::Status Upload::SendRows(v1::ChoiceChunk& rows) {
  v1::UploadSessionRequest request;
  v1::ChoiceChunk& piece = *request.mutable_choices();
  if (rows.ByteSizeLong() <= kChunkBytes + kChunkBytes / 2) {
    piece.Swap(&rows);
    absl::Status status = Send(request);
    piece.Swap(&rows);
    rows.Clear();
    return status;
  }
  for (int64_t at = 0; at < rows.choice_counts_size(); at += kChunkEntries) {
    piece.Clear();
    CopyPiece(rows.choice_counts(), at, piece.mutable_choice_counts());
    BELLMAN_RETURN_IF_ERROR(Send(request));
  }
  for (int64_t at = 0; at < rows.outcome_counts_size(); at += kChunkEntries) {
    piece.Clear();
    CopyPiece(rows.outcome_counts(), at, piece.mutable_outcome_counts());
    CopyPiece(rows.choice_rewards(), at, piece.mutable_choice_rewards());
    CopyPiece(rows.actions(), at, piece.mutable_actions());
    CopyPiece(rows.choice_lines(), at, piece.mutable_choice_lines());
    BELLMAN_RETURN_IF_ERROR(Send(request));
  }
  for (int64_t at = 0; at < rows.next_states_size(); at += kChunkEntries) {
    piece.Clear();
    CopyPiece(rows.next_states(), at, piece.mutable_next_states());
    CopyPiece(rows.probabilities(), at, piece.mutable_probabilities());
    CopyPiece(rows.outcome_rewards(), at, piece.mutable_outcome_rewards());
    CopyPiece(rows.terminated(), at, piece.mutable_terminated());
    CopyPiece(rows.outcome_lines(), at, piece.mutable_outcome_lines());
    BELLMAN_RETURN_IF_ERROR(Send(request));
  }
  rows.Clear();
  return absl::OkStatus();
}

absl::Status Upload::SendRowsIfFull(v1::ChoiceChunk& rows) {
  const int longest =
      std::max({rows.choice_counts_size(), rows.outcome_counts_size(), rows.next_states_size()});
  return longest < kChunkEntries ? absl::OkStatus() : SendRows(rows);
}

absl::Status Upload::SendNames(uint32_t count, NameOf name_of,
                               std::string* (v1::NameChunk::*add)()) {
  v1::UploadSessionRequest request;
  for (uint32_t number = 0; number < count;) {
    v1::NameChunk& names = *request.mutable_names();
    names.Clear();
    for (size_t bytes = 0; number < count && bytes < kChunkBytes; ++number) {
      bytes += 4 + (*(names.*add)() = name_of(number)).size();
    }
    BELLMAN_RETURN_IF_ERROR(Send(request));
  }
  return absl::OkStatus();
}

absl::Status Upload::SendStateNames(uint32_t count, NameOf name_of) {
  return SendNames(count, name_of, &v1::NameChunk::add_states);
}

absl::Status Upload::SendActionNames(uint32_t count, NameOf name_of) {
  return SendNames(count, name_of, &v1::NameChunk::add_actions);
}

absl::Status Upload::SendLabel(std::string_view name, std::span<const uint32_t> states) {
  do {  // Once even for no states, so that the label is known.
    const auto piece = states.first(std::min<size_t>(states.size(), 8 * kChunkEntries));
    states = states.subspan(piece.size());
    v1::UploadSessionRequest request;
    v1::Label& label = *request.mutable_states()->add_labels();
    label.set_name(ToUtf8(name));
    label.mutable_states()->Add(piece.begin(), piece.end());
    BELLMAN_RETURN_IF_ERROR(Send(request));
  } while (!states.empty());
  return absl::OkStatus();
}

absl::Status Upload::SendNumbers(std::span<const uint32_t> states,
                                 absl::FunctionRef<double(size_t)> value_at,
                                 v1::StateNumbers* (v1::StateChunk::*field)()) {
  for (size_t i = 0; i < states.size();) {
    v1::UploadSessionRequest request;
    v1::StateNumbers& numbers = *(request.mutable_states()->*field)();
    for (; i < states.size() && numbers.states_size() < 2 * kChunkEntries; ++i) {
      numbers.add_states(states[i]);
      numbers.add_values(value_at(i));
    }
    BELLMAN_RETURN_IF_ERROR(Send(request));
  }
  return absl::OkStatus();
}

absl::Status Upload::SendStart(std::span<const uint32_t> states, std::span<const double> chances) {
  const auto chance = [&](size_t i) {
    return chances.empty() ? 1.0 / static_cast<double>(states.size()) : chances[i];
  };
  return SendNumbers(states, chance, &v1::StateChunk::mutable_start);
}

absl::Status Upload::SendTerminalStates(std::span<const uint32_t> states) {
  return SendNumbers(states, [](size_t) { return 0.0; }, &v1::StateChunk::mutable_terminal_values);
}

double Upload::BadRow(uint32_t line, std::string_view what) {
  faults_.Add(line, what);
  return std::numeric_limits<double>::quiet_NaN();
}

absl::StatusOr<ModelInfo> Upload::Finish() {
  v1::UploadSessionRequest request;
  request.set_complete(true);
  absl::Status verdict = faults_.MergeWith(Send(request));
  if (verdict.ok()) return std::move(info_);
  if (advice_.empty() || !absl::IsInvalidArgument(verdict)) return verdict;
  return absl::InvalidArgumentError(std::string(verdict.message()) + "\n" + advice_);
}

}  // namespace bellman::formats
