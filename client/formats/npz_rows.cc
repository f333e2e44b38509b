// Compressed rows, streamed from five arrays at once: memory does not grow with the model.
#include <algorithm>
#include <limits>
#include <optional>

#include "client/formats/npy_array.h"
#include "client/formats/npz_layouts.h"

namespace bellman::formats {
namespace {

using google::protobuf::RepeatedField;

absl::Status ReadColumn(NpyArray& array, int count, RepeatedField<double>& column) {
  column.Clear();
  return array.Read(Extend(column, count));
}

// A negative index becomes a large one, which the server refuses.
absl::Status ReadColumn(NpyArray& array, int count, RepeatedField<uint32_t>& column) {
  column.Clear();
  return array.Read(std::span(reinterpret_cast<int32_t*>(Extend(column, count).data()), count));
}

// An array of offsets from 0 to `total`, read as the counts between them.
class Counts {
 public:
  Counts(NpyArray offsets, uint64_t total) : offsets_(std::move(offsets)), total_(total) {}

  // How many counts there are, how many have been read, and the sum of those.
  uint64_t size() const { return offsets_.size() - 1; }
  uint64_t read() const { return read_; }
  uint64_t sum() const { return sum_; }

  absl::Status Start() {
    int64_t first = 0;
    BELLMAN_RETURN_IF_ERROR(offsets_.Read(std::span(&first, 1)));
    return first == 0 ? CheckSum() : offsets_.Fault("starts at {}, not at 0", first);
  }

  absl::Status Read(int count, RepeatedField<uint32_t>& column) {
    piece_.resize(count);
    BELLMAN_RETURN_IF_ERROR(offsets_.Read(std::span(piece_)));
    column.Resize(count, 0);
    uint32_t* counts = column.mutable_data();
    uint64_t sum = sum_;
    for (int i = 0; i < count; ++i) {
      const uint64_t step = static_cast<uint64_t>(piece_[i]) - sum;
      if (step > std::numeric_limits<int32_t>::max()) {
        return offsets_.Fault("goes from {} to {} at index {}, but must rise from 0 to {}", sum,
                              piece_[i], read_ + i + 1, total_);
      }
      counts[i] = step;
      sum += step;
    }
    sum_ = sum;
    read_ += count;
    return CheckSum();
  }

 private:
  absl::Status CheckSum() const {
    if (read_ == size() ? sum_ == total_ : sum_ <= total_) return absl::OkStatus();
    return offsets_.Fault("reaches {}, but must end at {}", sum_, total_);
  }

  NpyArray offsets_;
  uint64_t total_;
  uint64_t read_ = 0;
  uint64_t sum_ = 0;
  std::vector<int64_t> piece_;
};

absl::StatusOr<NpyArray> OpenSized(const std::string& path, const std::string& name, uint64_t size,
                                   std::string_view reason) {
  BELLMAN_ASSIGN_OR_RETURN(NpyArray array, NpyArray::OpenList(path, name));
  if (array.size() == size) return array;
  return array.Fault("has {} entries, but needs {}: {}", array.size(), size, reason);
}

}  // namespace

absl::StatusOr<uint32_t> SendCompressedRows(const v1::Criterion& criterion, bool has_actions,
                                            Upload& upload) {
  const std::string& path = upload.path();
  BELLMAN_ASSIGN_OR_RETURN(NpyArray state_ptr, NpyArray::OpenList(path, "state_ptr"));
  BELLMAN_ASSIGN_OR_RETURN(NpyArray row_ptr, NpyArray::OpenList(path, "row_ptr"));
  BELLMAN_ASSIGN_OR_RETURN(NpyArray col, NpyArray::OpenList(path, "col"));
  if (state_ptr.size() == 0) return state_ptr.Fault("is empty");
  if (row_ptr.size() == 0) return row_ptr.Fault("is empty");
  Counts choices(std::move(row_ptr), col.size());
  Counts states(std::move(state_ptr), choices.size());
  constexpr std::string_view kEachRow = "one for each row of \"row_ptr\"";
  BELLMAN_ASSIGN_OR_RETURN(NpyArray prob,
                           OpenSized(path, "prob", col.size(), "as many as \"col\""));
  BELLMAN_ASSIGN_OR_RETURN(NpyArray reward, OpenSized(path, "reward", choices.size(), kEachRow));
  std::optional<NpyArray> action;
  if (has_actions) {
    BELLMAN_ASSIGN_OR_RETURN(action, OpenSized(path, "action", choices.size(), kEachRow));
  }
  BELLMAN_RETURN_IF_ERROR(states.Start());
  BELLMAN_RETURN_IF_ERROR(choices.Start());
  BELLMAN_RETURN_IF_ERROR(upload.Start(states.size(), choices.size(), col.size(), criterion));

  v1::UploadSessionRequest request;
  v1::ChoiceChunk& chunk = *request.mutable_choices();
  uint64_t outcomes = 0;
  while (states.read() < states.size() || choices.read() < choices.size() ||
         outcomes < col.size()) {
    // Each stream stays just ahead of the one that it counts.
    const auto next = [](bool wanted, uint64_t left) {
      return wanted ? static_cast<int>(std::min<uint64_t>(left, kChunkEntries)) : 0;
    };
    int count = next(states.sum() <= choices.read() + kChunkEntries, states.size() - states.read());
    BELLMAN_RETURN_IF_ERROR(states.Read(count, *chunk.mutable_choice_counts()));
    count = next(choices.sum() <= outcomes + 2 * kChunkEntries, states.sum() - choices.read());
    BELLMAN_RETURN_IF_ERROR(choices.Read(count, *chunk.mutable_outcome_counts()));
    BELLMAN_RETURN_IF_ERROR(ReadColumn(reward, count, *chunk.mutable_choice_rewards()));
    if (action) BELLMAN_RETURN_IF_ERROR(ReadColumn(*action, count, *chunk.mutable_actions()));
    count = static_cast<int>(std::min<uint64_t>(choices.sum() - outcomes, 2 * kChunkEntries));
    BELLMAN_RETURN_IF_ERROR(ReadColumn(col, count, *chunk.mutable_next_states()));
    BELLMAN_RETURN_IF_ERROR(ReadColumn(prob, count, *chunk.mutable_probabilities()));
    outcomes += count;
    BELLMAN_RETURN_IF_ERROR(upload.Send(request));
  }
  return states.size();
}

}  // namespace bellman::formats
