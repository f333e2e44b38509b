#pragma once

#include <grpcpp/server_context.h>
#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/sync_stream.h>

#include <atomic>
#include <chrono>
#include <future>
#include <mutex>
#include <optional>

#include "server/rpc/call.h"
#include "server/rpc/watchdog.h"
#include "server/session/budget.h"

namespace bellman::rpc {

using ByteStream = grpc::ServerReaderWriter<grpc::ByteBuffer, grpc::ByteBuffer>;

// A Call over one of gRPC's blocking streams.
class GrpcCall final : public Call {
 public:
  // `session` receives the name for the log.
  GrpcCall(grpc::ServerContext& context, ByteStream& stream, Budget& budget, Watchdog& watchdog,
           double stall_seconds, std::string& session);
  ~GrpcCall() override;

  absl::StatusOr<bool> Read(google::protobuf::Message& request) override;
  std::string RequestBytes() const override;
  void Write(const google::protobuf::Message& response) override;
  void WriteLast(const google::protobuf::Message& response) override;
  std::function<void(const Progress&)> ForwardProgress(ProgressMessage message) override;
  std::stop_token stop_token() const override { return stop_.get_token(); }
  void set_session(std::string_view name) override { session_ = name; }

  // Why the call was cancelled.
  absl::Status CancelReason() const;

 private:
  using Clock = std::chrono::steady_clock;

  bool Send(const google::protobuf::Message& response, bool last);
  void EndProgress();
  // Runs on the watchdog's thread.
  void Check();

  grpc::ServerContext& context_;
  ByteStream& stream_;
  const std::chrono::duration<double> stall_limit_;
  std::string& session_;
  grpc::ByteBuffer request_;
  Reservation request_memory_;
  uint64_t bytes_sent_ = 0;
  std::stop_source stop_;
  std::atomic<Clock::time_point> waiting_since_ = Clock::time_point::max();
  std::atomic<bool> stalled_ = false;

  std::mutex progress_mutex_;
  ProgressMessage progress_message_ = nullptr;
  std::optional<Progress> unsent_progress_;
  Clock::time_point next_progress_;
  std::future<void> sending_progress_;

  Watchdog::Watch watch_;  // last, so that it ends first
};

}  // namespace bellman::rpc
