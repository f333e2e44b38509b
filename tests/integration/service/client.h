// A client of the planning service whose requests are written in protobuf's text format.
#pragma once

#include <absl/status/status.h>

#include <memory>
#include <string>
#include <vector>

#include "bellman/v1/service.pb.h"

namespace grpc {
class Channel;
}  // namespace grpc

namespace bellman::test {

using google::protobuf::Message;

// Throws if `text` is no message of this type.
void ParseInto(const std::string& text, Message& message);

template <typename T>
T Parse(const std::string& text) {
  T message;
  ParseInto(text, message);
  return message;
}

// Throws, with its message, unless `status` is OK.
void Require(const absl::Status& status);

struct Credentials {
  std::string authorization = {};  // the header's value
  // PEM text. Without an authority there is no TLS.
  std::string authority = {};
  std::string certificate = {};
  std::string key = {};
};

// One call, step by step. Cancelled on destruction if it has not finished.
class Stream {
 public:
  struct Parts;
  explicit Stream(std::unique_ptr<Parts> parts);
  Stream(Stream&&) noexcept;
  ~Stream();

  bool Write(const Message& request);
  void EndWrites();
  bool Read(Message& response);
  void Cancel();
  // Ends the writes, and skips the responses that are left.
  absl::Status Finish();

 private:
  std::unique_ptr<Parts> parts_;
};

// The events of a call that answers with values.
struct Answer {
  v1::StateValues states;  // all pieces, joined
  v1::Result result;

  std::vector<double> values() const { return {states.values().begin(), states.values().end()}; }
  // These throw if the state is not in the answer.
  double value(const std::string& state) const { return states.values(Find(state)); }
  std::string action(const std::string& state) const { return states.action_names(Find(state)); }
  int Find(const std::string& state) const;
};

// Has a connection of its own, on gRPC's default settings. Safe from any thread.
class Client {
 public:
  explicit Client(const std::string& address, const Credentials& credentials = {});

  // `method` is a method of the planning service, such as "Solve", or a whole path.
  Stream Open(const std::string& method, double deadline_seconds = 240) const;
  // Opens a call and sends its one request.
  Stream Start(const std::string& method, const std::string& request,
               double deadline_seconds = 240) const;
  absl::Status Try(const std::string& method, const std::string& request) const {
    return Start(method, request).Finish();
  }

  // All that follow throw if the call fails.
  void Do(const std::string& method, const std::string& request) const {
    Require(Try(method, request));
  }

  template <typename Response>
  std::vector<Response> All(const std::string& request) const {
    const std::string type = Response::descriptor()->name();
    Stream stream = Start(type.substr(0, type.rfind("Response")), request);
    std::vector<Response> responses;
    for (Response response; stream.Read(response);) responses.push_back(response);
    Require(stream.Finish());
    return responses;
  }

  template <typename Response>
  Response Last(const std::string& request) const {
    const std::vector<Response> responses = All<Response>(request);
    return responses.at(responses.size() - 1);
  }

  // These name the session apart from the rest of the request.
  void Create(const std::string& session, const std::string& model) const;
  v1::Session Get(const std::string& session) const;
  v1::Session Edit(const std::string& session, const std::string& edit) const;
  v1::QueryResponse Query(const std::string& session, const std::string& request) const;
  Answer Solve(const std::string& session, const std::string& request = "") const;
  Answer ValueIterate(const std::string& session, const std::string& request = "") const;
  Answer PolicyIterate(const std::string& session, const std::string& request = "") const;
  Answer Evaluate(const std::string& session, const std::string& request = "") const;
  Answer Sweep(const std::string& session, const std::string& request = "") const;
  Answer ReadResult(const std::string& session, const std::string& request = "") const;
  v1::Simulation Simulate(const std::string& session, const std::string& request = "") const;
  v1::Analysis Analyze(const std::string& session, const std::string& request = "") const;
  std::vector<std::string> SessionNames() const;

  // Whether gRPC's health check says that the service is serving.
  bool Healthy(const std::string& service = "") const;

  const std::shared_ptr<grpc::Channel>& channel() const { return channel_; }

 private:
  std::string authorization_;
  std::shared_ptr<grpc::Channel> channel_;
};

// `request`, for this session.
std::string On(const std::string& session, const std::string& request = "");

}  // namespace bellman::test
