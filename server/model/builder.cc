#include "server/model/builder.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "server/base/status.h"
#include "server/model/case_clashes.h"
#include "server/model/choice_stream.h"
#include "server/model/criterion_rules.h"
#include "server/model/grid_blocks.h"
#include "server/model/limits.h"
#include "server/model/quote.h"
#include "server/model/state_facts.h"
#include "server/model/table_grouper.h"

namespace bellman {
namespace {

// The largest action number of a block's choices, and a state that has it.
Place HighestAction(const ModelBlock& block, StateId first_state) {
  Place highest;
  for (uint32_t state = 0; state < block.state_count(); ++state) {
    const ListedChoices listed(block, state);
    for (uint32_t position = 0; position < listed.size(); ++position) {
      const uint32_t action = listed.action(position);
      if (action >= highest.action) highest = {.state = first_state + state, .action = action};
    }
  }
  return highest;
}

void CheckActionNumbers(const ModelParts& parts, Faults& faults) {
  const NameTable* const names = parts.names.actions.table.get();
  const uint32_t count = names == nullptr ? kMaxActionNumber + 1 : names->size();
  for (uint32_t number = 0; number < parts.blocks.size(); ++number) {
    const ModelBlock& block = parts.blocks[number];
    const bool given = block.listing && !block.listing->action.empty();
    if (given ? std::ranges::max(block.listing->action) < count : names == nullptr) continue;
    const Place highest = HighestAction(block, number * kBlockStates);
    if (highest.action < count) continue;
    faults.Add({.state = highest.state}, "it has the action number {}, but {} from 0 to {}",
               *highest.action, names == nullptr ? "actions are numbered" : "the named actions go",
               count - 1);
  }
}

}  // namespace

class ModelBuilder::Upload {
 public:
  Upload(UploadHeader header, ReserveMemory reserve)
      : header_(std::move(header)), allowance_(std::move(reserve)), facts_(faults_, allowance_) {}

  absl::Status CheckHeader() {
    BELLMAN_RETURN_IF_ERROR(CheckLimit(header_.state_count, kMaxStates, "states"));
    BELLMAN_RETURN_IF_ERROR(CheckLimit(header_.choice_count, kMaxChoices, "choices"));
    BELLMAN_RETURN_IF_ERROR(CheckLimit(header_.outcome_count, kMaxOutcomes, "outcomes"));
    BELLMAN_RETURN_IF_ERROR(CheckCriterion(header_.criterion));
    // The least that such a model takes, even if its rows repeat a hundred times each.
    return allowance_.Expect(sizeof(uint32_t) * header_.state_count + 12 * header_.choice_count +
                             12 * header_.outcome_count / 100);
  }

  // Keeps the first failure: a chunk that fails may have been taken in part.
  absl::Status Add(const auto& chunk) {
    if (failure_.ok() && header_.grid)
      failure_ = Invalid("a grid is complete: no chunk may follow");
    if (failure_.ok()) failure_ = Take(chunk);
    return failure_;
  }

  absl::StatusOr<Model> Finish() {
    BELLMAN_RETURN_IF_ERROR(std::exchange(failure_, Invalid("the upload is already complete")));
    ModelParts parts;
    parts.criterion = header_.criterion;
    parts.normalize = header_.normalize;
    BELLMAN_RETURN_IF_ERROR(header_.grid
                                ? ExpandGrid(*header_.grid, header_.source, allowance_, parts)
                                : FinishChunks(parts));
    Model model(std::move(parts));
    BELLMAN_RETURN_IF_ERROR(CheckDefaultCriterion(model));
    return model;
  }

 private:
  absl::Status Take(const ChoiceChunk& chunk) {
    if (table_) return Mixed();
    if (header_.state_count == 0) return Invalid("compressed rows need the header's state_count");
    if (!stream_) stream_.emplace(header_, faults_, allowance_);
    return stream_->Add(chunk);
  }

  absl::Status Take(const TableChunk& chunk) {
    if (stream_) return Mixed();
    if (!table_) table_.emplace(allowance_);
    return table_->Add(chunk);
  }

  absl::Status Take(const NameChunk& chunk) {
    BELLMAN_RETURN_IF_ERROR(AddNames(chunk.states, "states", kMaxStates, state_names_));
    return AddNames(chunk.actions, "actions", kMaxActionNumber, action_names_);
  }

  absl::Status Take(const StateChunk& chunk) { return facts_.Add(chunk); }

  static absl::Status Mixed() {
    return Invalid("a model comes as compressed rows or as a table, not as both");
  }

  absl::Status AddNames(std::span<const std::string_view> names, std::string_view things,
                        uint32_t limit, std::shared_ptr<NameTable>& table) {
    // A name's offset and its place in the index, with room to grow.
    constexpr uint64_t kBytesForEach = 32;
    if (names.empty()) return absl::OkStatus();
    if (!table) table = std::make_shared<NameTable>();
    BELLMAN_RETURN_IF_ERROR(CheckLimit(table->size() + names.size(), limit, things));
    uint64_t bytes = 0;
    for (const std::string_view name : names) {
      if (name.size() > kMaxNameBytes) {
        return CheckLimit(name.size(), kMaxNameBytes, "bytes in the name " + Quote(name));
      }
      bytes += kBytesForEach + 2 * name.size();
    }
    BELLMAN_RETURN_IF_ERROR(allowance_.Take(bytes));
    for (const std::string_view name : names) {
      const uint32_t number = table->size();
      if (const uint32_t first = table->Intern(name); first != number) {
        return Invalid("{} {} and {} are both named {}", things, first, number, Quote(name));
      }
    }
    return absl::OkStatus();
  }

  absl::Status SettleStateCount() {
    if (state_names_ && header_.state_count == 0) header_.state_count = state_names_->size();
    if (state_names_ && state_names_->size() != header_.state_count) {
      return Invalid("the model has {} states, but {} names for them: name every state or none",
                     header_.state_count, state_names_->size());
    }
    if (header_.state_count > 0) return absl::OkStatus();
    return table_ ? Invalid("a table needs the header's state_count, or names for its states")
                  : Invalid("the model has no states");
  }

  absl::Status GroupTable() {
    if (!table_) table_.emplace(allowance_);
    if (state_names_) {
      std::vector<bool> vouched_for = table_->ActingStates(header_.state_count);
      facts_.MarkDeclaredTerminal(vouched_for);
      ReportCaseClashes(*state_names_, vouched_for, *table_, faults_);
    }
    stream_.emplace(header_, faults_, allowance_);
    return table_->Drain(header_.state_count, faults_,
                         [&](const ChoiceChunk& chunk) { return stream_->Add(chunk); });
  }

  absl::Status FinishChunks(ModelParts& parts) {
    BELLMAN_RETURN_IF_ERROR(SettleStateCount());
    parts.names = {.states = {state_names_}, .actions = {action_names_}};
    if (!stream_) BELLMAN_RETURN_IF_ERROR(GroupTable());
    absl::Status complete = stream_->Finish(parts);
    if (complete.ok()) {
      CheckActionNumbers(parts, faults_);
      BELLMAN_RETURN_IF_ERROR(facts_.Apply(header_.state_count, stream_->slack(), parts));
    }
    BELLMAN_RETURN_IF_ERROR(faults_.ToStatus("the model", header_.source, parts.names));
    return complete;
  }

  UploadHeader header_;
  Faults faults_;
  Allowance allowance_;
  StateFacts facts_;
  std::optional<ChoiceStream> stream_;
  std::optional<TableGrouper> table_;
  std::shared_ptr<NameTable> state_names_;
  std::shared_ptr<NameTable> action_names_;
  absl::Status failure_;
};

absl::StatusOr<ModelBuilder> ModelBuilder::Start(UploadHeader header, ReserveMemory reserve) {
  auto upload = std::make_unique<Upload>(std::move(header), std::move(reserve));
  BELLMAN_RETURN_IF_ERROR(upload->CheckHeader());
  return ModelBuilder(std::move(upload));
}

ModelBuilder::ModelBuilder(std::unique_ptr<Upload> upload) : upload_(std::move(upload)) {}
ModelBuilder::ModelBuilder(ModelBuilder&&) noexcept = default;
ModelBuilder& ModelBuilder::operator=(ModelBuilder&&) noexcept = default;
ModelBuilder::~ModelBuilder() = default;

absl::Status ModelBuilder::Add(const ChoiceChunk& chunk) { return upload_->Add(chunk); }
absl::Status ModelBuilder::Add(const TableChunk& chunk) { return upload_->Add(chunk); }
absl::Status ModelBuilder::Add(const NameChunk& chunk) { return upload_->Add(chunk); }
absl::Status ModelBuilder::Add(const StateChunk& chunk) { return upload_->Add(chunk); }

absl::StatusOr<Model> ModelBuilder::Finish() { return upload_->Finish(); }

}  // namespace bellman
