// The part of encode.h that is about single states, episodes and analyses.

#include <algorithm>
#include <vector>

#include "server/model/limits.h"
#include "server/rpc/encode.h"

namespace bellman::rpc {
namespace {

// No list takes more than this, and one entry, so that a message of five stays within 3 MiB.
constexpr size_t kListBytes = kPieceBytes / 2;
constexpr size_t kMaxActions = 10'000;

// Adds items to a list for as long as `room` lasts.
template <typename Items, typename Message, typename Fill>
void AddWhileRoom(const Items& items, google::protobuf::RepeatedPtrField<Message>& list,
                  size_t& room, Fill fill) {
  for (const auto& item : items) {
    if (room == 0) return;
    Message& message = *list.Add();
    fill(item, message);
    room -= std::min(room, message.ByteSizeLong() + 4);
  }
}

template <typename Share>
void EncodeShares(const Model& model, const std::vector<Share>& shares,
                  google::protobuf::RepeatedPtrField<v1::StateShare>& list) {
  size_t room = kListBytes;
  AddWhileRoom(shares, list, room, [&](const Share& share, v1::StateShare& message) {
    message.set_state(model.StateName(share.state));
    message.set_share(share.share);
  });
}

void EncodeSample(const Model& model, const Analysis::StateSample& sample,
                  v1::StateSample& message) {
  message.set_count(sample.count);
  for (const StateId state : sample.states) message.add_states(model.StateName(state));
}

void EncodeBranch(const Model& model, const Branch& branch, v1::Branch& message) {
  message.set_next_state(model.StateName(branch.next_state));
  message.set_probability(branch.probability);
  message.set_reward(branch.reward);
  message.set_next_value(branch.next_value);
  message.set_contribution(branch.contribution);
  message.set_terminated(branch.terminated);
}

// The best actions that fit in a list, in their own order.
std::vector<const ActionValue*> ActionsThatFit(const Model& model, const StateDetail& detail,
                                               double sign) {
  constexpr size_t kEntryBytes = 32;  // apart from the name
  std::vector<const ActionValue*> actions;
  actions.reserve(detail.action_values.size());
  for (const ActionValue& action : detail.action_values) actions.push_back(&action);
  if (actions.size() * (kEntryBytes + kMaxNameBytes) <= kListBytes) return actions;

  std::ranges::stable_sort(actions, {},
                           [&](const auto* action) { return -sign * action->q_value; });
  size_t count = 0;
  for (size_t bytes = 0; count < std::min(actions.size(), kMaxActions) && bytes < kListBytes;) {
    bytes += kEntryBytes + model.ActionName(actions[count++]->action).size();
  }
  actions.resize(count);
  std::ranges::sort(actions);
  return actions;
}

}  // namespace

void Encode(const Model& model, const StateDetail& detail, double sign, v1::StateDetail& message) {
  message.set_state(model.StateName(detail.state));
  message.set_state_number(detail.state);
  message.set_value(detail.value);
  if (detail.action) {
    message.set_action(model.ActionName(*detail.action));
    message.set_action_number(*detail.action);
  }
  size_t branch_room = kListBytes;
  for (const ActionValue* action : ActionsThatFit(model, detail, sign)) {
    v1::ActionValue& added = *message.add_action_values();
    added.set_action(model.ActionName(action->action));
    added.set_action_number(action->action);
    added.set_q_value(action->q_value);
    if (action->bias) added.set_bias(*action->bias);
    AddWhileRoom(action->branches, *added.mutable_branches(), branch_room,
                 [&](const Branch& branch, v1::Branch& to) { EncodeBranch(model, branch, to); });
  }
}

void Encode(const Model& model, const Analysis& analysis, double sign, v1::Analysis& message) {
  message.set_component_count(analysis.component_count);
  message.set_largest_component(analysis.largest_component);
  size_t room = kListBytes;
  AddWhileRoom(analysis.components, *message.mutable_components(), room,
               [&](const auto& sample, v1::StateSample& to) { EncodeSample(model, sample, to); });
  message.set_ends(analysis.ends);
  EncodeSample(model, analysis.endless_states, *message.mutable_endless_states());
  message.set_spectral_radius(analysis.spectral_radius);
  message.set_spectral_radius_low(analysis.spectral_radius_low);
  message.set_spectral_radius_high(analysis.spectral_radius_high);
  message.set_contraction_bound(analysis.contraction_bound);
  EncodeShares(model, analysis.endings, *message.mutable_endings());
  message.set_expected_steps(analysis.expected_steps);
  EncodeShares(model, analysis.long_run_shares, *message.mutable_long_run_shares());
  if (analysis.explanation) {
    Encode(model, *analysis.explanation, sign, *message.mutable_explanation());
  }
  message.set_start(analysis.start);
  message.set_seconds(analysis.seconds);
}

void Encode(const Model& model, const Simulation& simulation, v1::Simulation& message) {
  message.set_episodes(simulation.episodes);
  message.set_truncated(simulation.truncated);
  message.set_mean(simulation.mean);
  message.set_standard_error(simulation.standard_error);
  message.set_mean_estimates_value(simulation.mean_estimates_value);
  message.set_variance(simulation.variance);
  for (const Simulation::Quantile& quantile : simulation.quantiles) {
    v1::Quantile& added = *message.add_quantiles();
    added.set_level(quantile.level);
    added.set_value(quantile.value);
  }
  const auto& [edges, counts] = simulation.histogram;
  message.mutable_histogram()->mutable_edges()->Add(edges.begin(), edges.end());
  message.mutable_histogram()->mutable_counts()->Add(counts.begin(), counts.end());
  EncodeShares(model, simulation.endings, *message.mutable_endings());
  message.set_mean_length(simulation.mean_length);
  message.set_min_length(simulation.min_length);
  message.set_max_length(simulation.max_length);
  message.set_seed(simulation.seed);
  message.set_max_steps(simulation.max_steps);
  message.set_seconds(simulation.seconds);
}

void Encode(const Model& model, const Trajectory& trajectory, v1::Trajectory& message) {
  message.set_episode(trajectory.episode);
  message.set_start_state(model.StateName(trajectory.start_state));
  for (const uint32_t action : trajectory.actions) message.add_actions(model.ActionName(action));
  for (const StateId state : trajectory.states) message.add_states(model.StateName(state));
  message.mutable_rewards()->Add(trajectory.rewards.begin(), trajectory.rewards.end());
  message.mutable_running_returns()->Add(trajectory.running_returns.begin(),
                                         trajectory.running_returns.end());
  message.set_truncated(trajectory.truncated);
}

}  // namespace bellman::rpc
