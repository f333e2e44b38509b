#include "tests/integration/service/client.h"

#include <fmt/core.h>
#include <google/protobuf/empty.pb.h>
#include <google/protobuf/text_format.h>
#include <google/protobuf/wrappers.pb.h>
#include <grpcpp/channel.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/support/sync_stream.h>

#include <algorithm>
#include <chrono>
#include <stdexcept>

namespace bellman::test {
namespace {

template <typename Response>
Answer Join(const Client& client, const std::string& session, const std::string& request) {
  Answer answer;
  for (const Response& response : client.All<Response>(On(session, request))) {
    if (response.states().sweep() == 0) answer.states.MergeFrom(response.states());
    answer.result = response.result();
  }
  return answer;
}

}  // namespace

void ParseInto(const std::string& text, Message& message) {
  if (!google::protobuf::TextFormat::ParseFromString(text, &message)) {
    throw std::invalid_argument(fmt::format("not a {}: {}", message.GetTypeName(), text));
  }
}

void Require(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

std::string On(const std::string& session, const std::string& request) {
  return fmt::format("session: '{}' {}", session, request);
}

struct Stream::Parts {
  std::string path;
  grpc::ClientContext context;
  std::unique_ptr<grpc::ClientReaderWriter<Message, Message>> call;
  bool writing = true;
  bool finished = false;
};

Stream::Stream(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}
Stream::Stream(Stream&&) noexcept = default;

Stream::~Stream() {
  if (!parts_ || parts_->finished) return;
  Cancel();
  Finish().IgnoreError();
}

bool Stream::Write(const Message& request) { return parts_->call->Write(request); }
bool Stream::Read(Message& response) { return parts_->call->Read(&response); }
void Stream::Cancel() { parts_->context.TryCancel(); }

void Stream::EndWrites() {
  if (std::exchange(parts_->writing, false)) parts_->call->WritesDone();
}

absl::Status Stream::Finish() {
  EndWrites();
  for (google::protobuf::Empty skipped; Read(skipped);) skipped.Clear();
  const grpc::Status status = parts_->call->Finish();
  parts_->finished = true;
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

int Answer::Find(const std::string& state) const {
  const auto found = std::ranges::find(states.state_names(), state);
  if (found == states.state_names().end()) throw std::out_of_range("no state " + state);
  return static_cast<int>(found - states.state_names().begin());
}

Client::Client(const std::string& address, const Credentials& credentials)
    : authorization_(credentials.authorization) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  channel_ = grpc::CreateCustomChannel(
      address,
      credentials.authority.empty()
          ? grpc::InsecureChannelCredentials()
          : grpc::SslCredentials({credentials.authority, credentials.key, credentials.certificate}),
      arguments);
}

Stream Client::Open(const std::string& method, double deadline_seconds) const {
  using grpc::internal::RpcMethod;
  auto parts = std::make_unique<Stream::Parts>();
  parts->path = method.starts_with('/') ? method : "/bellman.v1.PlannerService/" + method;
  parts->context.set_deadline(std::chrono::system_clock::now() +
                              std::chrono::milliseconds(std::lround(1000 * deadline_seconds)));
  if (!authorization_.empty()) parts->context.AddMetadata("authorization", authorization_);
  parts->call.reset(grpc::internal::ClientReaderWriterFactory<Message, Message>::Create(
      channel_.get(), RpcMethod(parts->path.c_str(), RpcMethod::BIDI_STREAMING), &parts->context));
  return Stream(std::move(parts));
}

Stream Client::Start(const std::string& method, const std::string& request,
                     double deadline_seconds) const {
  const auto* type =
      v1::SolveRequest::descriptor()->file()->FindMessageTypeByName(method + "Request");
  const std::unique_ptr<Message> message(
      google::protobuf::MessageFactory::generated_factory()->GetPrototype(type)->New());
  ParseInto(request, *message);
  Stream stream = Open(method, deadline_seconds);
  stream.Write(*message);
  stream.EndWrites();
  return stream;
}

void Client::Create(const std::string& session, const std::string& model) const {
  Do("CreateSession", On(session, "model {" + model + "}"));
}

v1::Session Client::Get(const std::string& session) const {
  return Last<v1::GetSessionResponse>(On(session)).session();
}

v1::Session Client::Edit(const std::string& session, const std::string& edit) const {
  return Last<v1::EditModelResponse>(On(session, "edit {" + edit + "}")).session();
}

v1::QueryResponse Client::Query(const std::string& session, const std::string& request) const {
  return Last<v1::QueryResponse>(On(session, request));
}

Answer Client::Solve(const std::string& session, const std::string& request) const {
  return Join<v1::SolveResponse>(*this, session, request);
}

Answer Client::ValueIterate(const std::string& session, const std::string& request) const {
  return Join<v1::ValueIterateResponse>(*this, session, request);
}

Answer Client::PolicyIterate(const std::string& session, const std::string& request) const {
  return Join<v1::PolicyIterateResponse>(*this, session, request);
}

Answer Client::Evaluate(const std::string& session, const std::string& request) const {
  return Join<v1::EvaluateResponse>(*this, session, request);
}

Answer Client::Sweep(const std::string& session, const std::string& request) const {
  return Join<v1::SweepResponse>(*this, session, request);
}

Answer Client::ReadResult(const std::string& session, const std::string& request) const {
  return Join<v1::ReadResultResponse>(*this, session, request);
}

v1::Simulation Client::Simulate(const std::string& session, const std::string& request) const {
  return Last<v1::SimulateResponse>(On(session, request)).result();
}

v1::Analysis Client::Analyze(const std::string& session, const std::string& request) const {
  return Last<v1::AnalyzeResponse>(On(session, request)).result();
}

std::vector<std::string> Client::SessionNames() const {
  const auto page = Last<v1::ListSessionsResponse>("");
  std::vector<std::string> names;
  for (const v1::Session& session : page.sessions()) names.push_back(session.name());
  return names;
}

// On the wire, the health check's messages are a string and an integer, each in field 1.
bool Client::Healthy(const std::string& service) const {
  constexpr int kServing = 1;
  Stream stream = Open("/grpc.health.v1.Health/Check");
  google::protobuf::StringValue request;
  request.set_value(service);
  stream.Write(request);
  stream.EndWrites();
  google::protobuf::Int32Value response;
  return stream.Read(response) && stream.Finish().ok() && response.value() == kServing;
}

}  // namespace bellman::test
