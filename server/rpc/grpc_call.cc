#include "server/rpc/grpc_call.h"

#include <fmt/core.h>
#include <google/protobuf/message.h>
#include <grpcpp/support/proto_buffer_reader.h>

#include <utility>
#include <vector>

#include "server/base/status.h"
#include "server/model/faults.h"
#include "server/rpc/parsed_size.h"

namespace bellman::rpc {
namespace {

constexpr std::chrono::milliseconds kProgressInterval(50);
// Requests up to this size are read without a reservation, so that a full server still answers
// queries and deletes sessions.
constexpr size_t kSmallRequest = 4096;
// Every client takes this much before its application reads any.
constexpr uint64_t kSmallestWindow = 32768;

}  // namespace

GrpcCall::GrpcCall(grpc::ServerContext& context, ByteStream& stream, Budget& budget,
                   Watchdog& watchdog, double stall_seconds, std::string& session)
    : context_(context),
      stream_(stream),
      stall_limit_(stall_seconds),
      session_(session),
      request_memory_(budget),
      watch_(watchdog, [this] { Check(); }) {}

GrpcCall::~GrpcCall() { EndProgress(); }

absl::StatusOr<bool> GrpcCall::Read(google::protobuf::Message& request) {
  waiting_since_ = Clock::now();
  const bool received = stream_.Read(&request_);
  waiting_since_ = Clock::time_point::max();
  if (!received) {
    if (stalled_ || context_.IsCancelled()) throw Cancelled();
    return false;
  }
  if (request_.Length() > kSmallRequest) {
    grpc::ProtoBufferReader reader(&request_);
    const uint64_t bytes = request_.Length() + ParsedSize(*request.GetDescriptor(), reader);
    BELLMAN_RETURN_IF_ERROR(request_memory_.GrowTo(bytes, "the request"));
  }
  grpc::ProtoBufferReader reader(&request_);
  if (!request.ParseFromZeroCopyStream(&reader)) {
    return Invalid("the request is not a valid {}, or has text that is not UTF-8",
                   request.GetTypeName());
  }
  return true;
}

std::string GrpcCall::RequestBytes() const {
  std::vector<grpc::Slice> slices;
  static_cast<void>(request_.Dump(&slices));  // fails only if there is no request
  std::string bytes;
  bytes.reserve(request_.Length());
  for (const grpc::Slice& slice : slices) {
    bytes.append(reinterpret_cast<const char*>(slice.begin()), slice.size());
  }
  return bytes;
}

void GrpcCall::Write(const google::protobuf::Message& response) {
  EndProgress();
  if (!Send(response, /*last=*/false)) throw Cancelled();
}

void GrpcCall::WriteLast(const google::protobuf::Message& response) {
  EndProgress();
  if (!Send(response, /*last=*/true)) throw Cancelled();
}

bool GrpcCall::Send(const google::protobuf::Message& response, bool last) {
  grpc::Slice slice(response.ByteSizeLong());
  response.SerializeWithCachedSizesToArray(const_cast<uint8_t*>(slice.begin()));
  bytes_sent_ += slice.size();
  // A last message travels with the status, after the handler: out of the watchdog's sight, so
  // only where the reader cannot hold it up.
  grpc::WriteOptions options;
  if (last && bytes_sent_ < kSmallestWindow) options.set_last_message();
  waiting_since_ = Clock::now();
  const bool sent = stream_.Write(grpc::ByteBuffer(&slice, 1), options);
  waiting_since_ = Clock::time_point::max();
  return sent;
}

std::function<void(const Progress&)> GrpcCall::ForwardProgress(ProgressMessage message) {
  const std::scoped_lock lock(progress_mutex_);
  progress_message_ = message;
  return [this](const Progress& progress) {
    const std::scoped_lock offer_lock(progress_mutex_);
    unsent_progress_ = progress;
  };
}

void GrpcCall::EndProgress() {
  std::future<void> sending;
  {
    const std::scoped_lock lock(progress_mutex_);
    progress_message_ = nullptr;
    sending = std::move(sending_progress_);
  }
  if (sending.valid()) sending.wait();
}

void GrpcCall::Check() {
  if (stop_.stop_requested()) return;
  const Clock::time_point now = Clock::now();
  if (now - waiting_since_.load() > stall_limit_) {
    stalled_ = true;
    context_.TryCancel();
  }
  if (stalled_ || context_.IsCancelled()) {
    stop_.request_stop();
    return;
  }

  const std::scoped_lock lock(progress_mutex_);
  if (!progress_message_ || !unsent_progress_ || now < next_progress_) return;
  if (sending_progress_.valid() && sending_progress_.wait_until(now) != std::future_status::ready) {
    return;
  }
  next_progress_ = now + kProgressInterval;
  sending_progress_ = std::async([this, message = progress_message_, sent = *unsent_progress_] {
    Send(*message(sent), /*last=*/false);
  });
  unsent_progress_.reset();
}

absl::Status GrpcCall::CancelReason() const {
  if (stalled_) {
    return absl::CancelledError(
        fmt::format("the client stalled for {} seconds", stall_limit_.count()));
  }
  if (context_.deadline() <= std::chrono::system_clock::now() + kProgressInterval) {
    return absl::DeadlineExceededError("the deadline passed");
  }
  return absl::CancelledError("the call was cancelled");
}

}  // namespace bellman::rpc
