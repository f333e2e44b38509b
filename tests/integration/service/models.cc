#include "tests/integration/service/models.h"

#include <fmt/core.h>

#include <algorithm>
#include <random>
#include <sstream>
#include <stdexcept>

namespace bellman::test {
namespace {

constexpr uint32_t kStatesInChunk = 4096;
constexpr uint32_t kActions = 2;
constexpr uint32_t kOutcomes = 8;

}  // namespace

std::string Table(const std::string& rows) {
  std::string text;
  std::istringstream table(rows);
  for (std::string row; std::getline(table, row, ';');) {
    std::string state, action, next, probability, reward;
    std::istringstream(row) >> state >> action >> next >> probability >> reward;
    text += fmt::format(
        " transitions {{ state: '{}' action: '{}' next_state: '{}' probability: {} reward: {} }} ",
        state, action, next, probability, reward);
  }
  return text;
}

std::string Robot(double slip, double step_reward) {
  return fmt::format(R"(criterion {{ discount: 1 }}
      grid {{ rows: ['...G', '.#.P', 'S...'] slip: {} step_reward: {}
              legend {{ key: 'G' value {{ terminal_value: 1 label: 'goal' }} }}
              legend {{ key: 'P' value {{ terminal_value: -1 }} }} }})",
                     slip, step_reward);
}

std::string StayOrLeave() {
  return "criterion { discount: 0.5 }" + Table("A stay A 1 2; A leave T 1 3");
}

v1::UploadSessionRequest RandomModel::Start(const std::string& session) const {
  return Parse<v1::UploadSessionRequest>(
      fmt::format("start {{ {} header {{ state_count: {} criterion {{ discount: 0.9 }} }} }}",
                  On(session), states));
}

v1::UploadSessionRequest RandomModel::Chunk(uint32_t first) const {
  std::minstd_rand random(first + 1);
  v1::UploadSessionRequest request;
  v1::ChoiceChunk& chunk = *request.mutable_choices();
  const int count = static_cast<int>(std::min(kStatesInChunk, states - first));
  chunk.mutable_choice_counts()->Resize(count, kActions);
  chunk.mutable_outcome_counts()->Resize(count * kActions, kOutcomes);
  chunk.mutable_choice_rewards()->Resize(count * kActions, 0);
  chunk.mutable_next_states()->Resize(count * kActions * kOutcomes, 0);
  chunk.mutable_probabilities()->Resize(count * kActions * kOutcomes, 1.0 / kOutcomes);
  for (double& reward : *chunk.mutable_choice_rewards()) reward = random() % 100;
  for (uint32_t& next : *chunk.mutable_next_states()) next = random() % states;
  return request;
}

void RandomModel::WriteChunks(Stream& stream) const {
  for (uint32_t first = 0; first < states; first += kStatesInChunk) {
    if (!stream.Write(Chunk(first))) return;
  }
}

absl::Status RandomModel::Upload(const Client& client, const std::string& session) const {
  Stream stream = client.Open("UploadSession");
  stream.Write(Start(session));
  WriteChunks(stream);
  stream.Write(Parse<v1::UploadSessionRequest>("complete: true"));
  return stream.Finish();
}

Stream StartEndlessSweeps(const Client& client, const std::string& session) {
  Stream stream = client.Start("Sweep", On(session, "count: 1000000000000000"));
  if (v1::SweepResponse first; !stream.Read(first) || !first.has_progress()) {
    throw std::runtime_error("the sweeps did not start: " + stream.Finish().ToString());
  }
  return stream;
}

}  // namespace bellman::test
