#include "client/cli/read_choices.h"
#include "client/cli/server_command.h"
#include "client/formats/read_policy.h"
#include "server/base/status.h"

namespace bellman::cli {
namespace {

using Values = std::span<const std::string>;

class SessionEdit : public ServerCommand {
  void DeclareOwn(Flags& flags) override {
    DeclareName(flags);
    flags.Count({"--if-revision", "N", "Change nothing unless the session is at revision N"}, 0,
                UINT64_MAX, revision_);
    DeclareModelChanges(flags);
    flags.Section("Grids (a cell is COLUMN,ROW from 0, or its number)");
    flags.Texts({"--block", "CELL", "Turn a cell into a wall; may be repeated"}, blocked_);
    flags.Texts({"--free", "CELL", "Open a wall; may be repeated"}, freed_);
    flags.Text({"--goal", "CELL", "Move the goal"}, goal_);
    flags.Number({"--slip", "P", "A new chance of veering"}, kZeroToOne, slip_);
    flags.Number({"--step-reward", "R", "A new reward for every move; its cost, on a map"}, {},
                 step_reward_);
    flags.Examples({"bellman session edit robot --block 3,4 --block 3,5",
                    "bellman session edit stock --remove 0 wait --set-reward 1 wait 2.5"});
  }

  void DeclareModelChanges(Flags& flags) {
    flags.Section("Changes (those that name a state may be repeated)");
    flags.Number({"--discount", "G", "A new discount"}, kZeroToOne, discount_);
    flags.Text({"--set", "FILE", "Add or replace the choices in this transition table"}, choices_);
    flags.Each({"--remove", "STATE ACTION", "Remove a choice"}, [this](Values values) {
      v1::ChoiceName& choice = *edit().add_remove_choices();
      choice.set_state(values[0]);
      choice.set_action(values[1]);
      return absl::OkStatus();
    });
    flags.Each({"--set-reward", "STATE ACTION R", "Replace all that a choice pays"},
               [this](Values values) {
                 BELLMAN_ASSIGN_OR_RETURN(const double reward, ParseNumber(values[2]));
                 v1::ChoiceReward& choice = *edit().add_set_rewards();
                 choice.set_state(values[0]);
                 choice.set_action(values[1]);
                 choice.set_reward(reward);
                 return absl::OkStatus();
               });
    flags.Text({"--rewards", "FILE", "A new reward for every choice, in the model's order"},
               rewards_);
    flags.Each({"--terminal-value", "STATE V", "Set what a terminal state is worth"},
               [this](Values values) {
                 BELLMAN_ASSIGN_OR_RETURN((*edit().mutable_terminal_values())[values[0]],
                                          ParseNumber(values[1]));
                 return absl::OkStatus();
               });
  }

  absl::Status RunOn(Planner& planner) override {
    request_.set_session(name());
    if (revision_) {
      request_.set_expected_revision(*revision_);
    }
    if (step_reward_.value_or(0) < 0) {
      BELLMAN_ASSIGN_OR_RETURN(const bool costs, CountsCosts(planner));
      if (costs) {
        return UsageError(
            "this session has costs, so give --step-reward the cost of a move, above 0");
      }
    }
    AddSettings();
    BELLMAN_RETURN_IF_ERROR(AddFiles(planner));
    if (edit().ByteSizeLong() == 0) {
      return UsageError("give at least one change");
    }
    BELLMAN_ASSIGN_OR_RETURN(const auto response, planner.Call(request_));
    return PrintSession(response.session(), notes_);
  }

  void AddSettings() {
    edit().mutable_block_cells()->Add(blocked_.begin(), blocked_.end());
    edit().mutable_free_cells()->Add(freed_.begin(), freed_.end());
    if (discount_) {
      edit().set_discount(*discount_);
    }
    if (goal_) {
      edit().set_goal(*goal_);
    }
    if (slip_) {
      edit().set_slip(*slip_);
    }
    if (step_reward_) {
      edit().set_step_reward(*step_reward_);
    }
  }

  absl::Status AddFiles(Planner& planner) {
    if (rewards_) {
      BELLMAN_ASSIGN_OR_RETURN(const std::vector<double> rewards, formats::ReadRewards(*rewards_));
      edit().mutable_all_rewards()->Add(rewards.begin(), rewards.end());
    }
    if (choices_) {
      BELLMAN_ASSIGN_OR_RETURN(v1::Model table, ReadChoices(*choices_, notes_));
      BELLMAN_ASSIGN_OR_RETURN(const bool costs, CountsCosts(planner));
      if (table.criterion().minimize() != costs) {
        return absl::InvalidArgumentError(
            *choices_ + (costs ? " needs a column \"cost\", as the session has costs"
                               : " has costs, but the session has rewards"));
      }
      edit().mutable_set_choices()->Swap(table.mutable_transitions());
    }
    return absl::OkStatus();
  }

  absl::StatusOr<bool> CountsCosts(Planner& planner) {
    BELLMAN_ASSIGN_OR_RETURN(const auto response, planner.GetSession(name()));
    return response.session().model().criterion().minimize();
  }

  v1::ModelEdit& edit() { return *request_.mutable_edit(); }

  v1::EditModelRequest request_;
  std::optional<uint64_t> revision_;
  std::optional<double> discount_;
  std::optional<std::string> choices_;
  std::optional<std::string> rewards_;
  std::vector<std::string> notes_;
  std::vector<std::string> blocked_;
  std::vector<std::string> freed_;
  std::optional<std::string> goal_;
  std::optional<double> slip_;
  std::optional<double> step_reward_;
};

}  // namespace

std::unique_ptr<Command> MakeSessionEdit() { return std::make_unique<SessionEdit>(); }

}  // namespace bellman::cli
