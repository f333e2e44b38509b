#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "client/formats/fault_list.h"
#include "client/formats/read_model.h"

namespace bellman::formats {

// The most entries in a column of one message, which keeps a message near 1 MiB.
inline constexpr int kChunkEntries = 1 << 15;

// Lengthens a column, and gives the new entries to be filled. Adding them one by one is much
// slower.
template <typename T>
std::span<T> Extend(google::protobuf::RepeatedField<T>& column, size_t count) {
  if (count == 0) return {};
  column.Reserve(column.size() + static_cast<int>(count));
  return {column.AddNAlreadyReserved(static_cast<int>(count)), count};
}

// What every reader writes to: it applies the flags, and cuts the model into messages.
class Upload {
 public:
  Upload(const std::string& path, const ReadOptions& options, UploadSink& sink)
      : path_(path), options_(options), sink_(sink), faults_(path) {}

  const std::string& path() const { return path_; }
  const ReadOptions& options() const { return options_; }

  // Comes first. `header` has what the file says; counts of 0 are unknown.
  absl::Status Start(v1::UploadHeader header);
  absl::Status Start(uint64_t states, uint64_t choices, uint64_t outcomes,
                     const v1::Criterion& criterion = {});

  // Sends one message as it is.
  absl::Status Send(const v1::UploadSessionRequest& request) { return sink_.Write(request); }

  // Sends the rows, in as many messages as they need, and clears them. They end at a whole state.
  absl::Status SendRows(v1::ChoiceChunk& rows);
  // The same, once there are enough rows to fill a message.
  absl::Status SendRowsIfFull(v1::ChoiceChunk& rows);

  using NameOf = absl::FunctionRef<std::string_view(uint32_t)>;
  absl::Status SendStateNames(uint32_t count, NameOf name_of);
  absl::Status SendActionNames(uint32_t count, NameOf name_of);
  absl::Status SendLabel(std::string_view name, std::span<const uint32_t> states);
  // With no `chances`, episodes start evenly among the states.
  absl::Status SendStart(std::span<const uint32_t> states, std::span<const double> chances = {});
  // Says that these states are worth 0 by design, and are not slips of typing.
  absl::Status SendTerminalStates(std::span<const uint32_t> states);

  // Tells the user something, if the model is accepted.
  void Note(std::string sentence) { info_.notes.push_back(std::move(sentence)); }

  // Adds a likely cause to the faults, if the model is refused.
  void AdviseOnRefusal(std::string advice) { advice_ = std::move(advice); }

  // Records a bad row and returns the NaN to send for its probability. The server then refuses the
  // model, listing this row among those that it finds itself.
  double BadRow(uint32_t line, std::string_view what);

  absl::StatusOr<ModelInfo> Finish();

 private:
  absl::Status SendNames(uint32_t count, NameOf name_of, std::string* (v1::NameChunk::*add)());
  absl::Status SendNumbers(std::span<const uint32_t> states,
                           absl::FunctionRef<double(size_t)> value_at,
                           v1::StateNumbers* (v1::StateChunk::*field)());

  const std::string& path_;
  const ReadOptions& options_;
  UploadSink& sink_;
  FaultList faults_;
  ModelInfo info_;
  std::string advice_;
};

}  // namespace bellman::formats
