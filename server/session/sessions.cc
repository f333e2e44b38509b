#include "server/session/sessions.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "server/base/status.h"
#include "server/model/quote.h"
#include "server/session/archive.h"
#include "server/session/stop_scope.h"
#include "server/solve/solve.h"

namespace bellman {
namespace {

// Below this, handing the work to another thread would cost a good part of it.
bool IsLarge(const Mdp& mdp) {
  constexpr uint64_t kLarge = 20'000;
  return mdp.state_count() + mdp.choice_count() + mdp.entry_count() > kLarge;
}

}  // namespace

Creation::Creation(Budget& budget, Store* store) : memory_(budget), buffers_(budget) {
  if (store != nullptr) draft_.emplace(*store, /*parent=*/0);
}

absl::Status Creation::Keep(absl::FunctionRef<std::string()> bytes) {
  if (!draft_) return absl::OkStatus();
  std::string chunk = bytes();
  const uint64_t batched = std::min<uint64_t>(draft_->record().bytes, Store::Draft::kBatchBytes);
  BELLMAN_RETURN_IF_ERROR(buffers_.GrowTo(2 * (batched + chunk.size()), "storing the model"));
  return draft_->Append(std::move(chunk));
}

Sessions::Sessions(const SessionOptions& options, std::unique_ptr<Store> store)
    : max_jobs_(options.max_jobs),
      budget_(options.memory_limit, [this] { return keeper_.UnloadOne(); }),
      ledger_(budget_),
      pool_(options.threads, options.yielding),
      storage_(store ? std::make_unique<Storage>(std::move(store), options.codec, budget_, ledger_)
                     : nullptr),
      catalog_(options.max_sessions),
      keeper_(catalog_, storage_.get(), options.keeper) {}

absl::StatusOr<std::unique_ptr<Sessions>> Sessions::Open(const SessionOptions& options) {
  std::unique_ptr<Store> store;
  std::vector<Store::Entry> entries;
  if (!options.data_dir.empty()) {
    BELLMAN_ASSIGN_OR_RETURN(store, Store::Open(options.data_dir, entries));
  }
  std::unique_ptr<Sessions> sessions(new Sessions(options, std::move(store)));
  for (const Store::Entry& entry : entries) {
    sessions->catalog_.Restore(
        std::make_shared<Session>(DecodeInfo(entry.info), entry.id, /*temporary=*/false));
  }
  return sessions;
}

absl::StatusOr<std::shared_ptr<Session>> Sessions::Use(std::string_view name,
                                                       const std::stop_token& stop) {
  BELLMAN_ASSIGN_OR_RETURN(std::shared_ptr<Session> session, catalog_.Find(name));
  if (const absl::Status status = keeper_.Load(*session, stop); !status.ok()) {
    // The records of a session that is deleted meanwhile vanish, which is no damage.
    if (session->deleted().stop_requested()) return NoSuchSession(name);
    return absl::Status(status.code(), fmt::format("cannot load session {}: {}", Quote(name),
                                                   std::string(status.message())));
  }
  return session;
}

absl::StatusOr<SessionInfo> Sessions::Create(
    std::string_view name, bool temporary,
    absl::FunctionRef<absl::StatusOr<Model>(Creation&)> build) {
  BELLMAN_ASSIGN_OR_RETURN(const std::string new_name, catalog_.NewName(name));
  Creation creation(budget_, storage_ && !temporary ? &storage_->store() : nullptr);
  BELLMAN_ASSIGN_OR_RETURN(Model model, build(creation));
  SessionInfo info = Describe(new_name, 1, model);

  BELLMAN_RETURN_IF_ERROR(catalog_.Add(new_name, [&]() -> absl::StatusOr<std::shared_ptr<Session>> {
    SessionId id = 0;
    Trail trail;
    if (creation.draft_) {
      BELLMAN_ASSIGN_OR_RETURN(id, storage_->store().Add(EncodeInfo(info), *creation.draft_));
      trail.last_record = creation.draft_->record().id;
      trail.pin = storage_->store().Pin(trail.last_record);
    }
    auto session = std::make_shared<Session>(info, id, temporary);
    session->Exchange({std::make_shared<Revision>(1, std::move(model), trail, ledger_), nullptr});
    return session;
  }));
  return info;
}

absl::StatusOr<SessionView> Sessions::Fork(std::string_view name, std::string_view new_name,
                                           bool temporary, const std::stop_token& stop) {
  BELLMAN_ASSIGN_OR_RETURN(const std::string fork_name, catalog_.NewName(new_name));
  BELLMAN_ASSIGN_OR_RETURN(const std::shared_ptr<Session> source, Use(name, stop));
  const bool stored = storage_ && !temporary;
  if (stored && source->temporary()) {
    return absl::FailedPreconditionError(fmt::format(
        "session {} is temporary and was never stored, so its fork must be temporary too",
        Quote(name)));
  }
  const Queue::Turn turn(source->model_queue(), stop);
  const Snapshot snapshot = source->snapshot();
  SessionInfo info = source->info();
  info.name = fork_name;

  BELLMAN_RETURN_IF_ERROR(
      catalog_.Add(fork_name, [&]() -> absl::StatusOr<std::shared_ptr<Session>> {
        SessionId id = 0;
        if (stored) {
          BELLMAN_ASSIGN_OR_RETURN(
              id, storage_->store().Add(EncodeInfo(info), snapshot.revision->trail.last_record));
        }
        auto fork = std::make_shared<Session>(info, id, temporary);
        fork->Exchange({snapshot.revision, nullptr});
        if (snapshot.solved) fork->Publish(snapshot.solved);
        fork->set_working_values(source->working_values());
        return fork;
      }));
  return SessionView{info, snapshot.solved};
}

absl::StatusOr<SessionView> Sessions::Edit(std::string_view name,
                                           std::optional<uint64_t> expected_revision,
                                           const ModelEdit& edit,
                                           absl::FunctionRef<std::string()> bytes,
                                           const std::stop_token& stop) {
  BELLMAN_ASSIGN_OR_RETURN(const std::shared_ptr<Session> session, Use(name, stop));
  const Queue::Turn turn(session->model_queue(), stop);
  const std::shared_ptr<const Revision> before = session->snapshot().revision;
  if (expected_revision && *expected_revision != before->number) {
    return absl::AbortedError(fmt::format("session {} is at revision {}, not {}", Quote(name),
                                          before->number, *expected_revision));
  }
  Reservation memory(budget_);
  const StopScope scope(stop);
  BELLMAN_ASSIGN_OR_RETURN(Model model, ApplyEdit(before->model, edit, memory.Granter()));
  PollCancellation();
  if (session->deleted().stop_requested()) return NoSuchSession(name);

  SessionInfo info = Describe(name, before->number + 1, model);
  Trail trail;
  if (session->stored_as() != 0) {
    BELLMAN_ASSIGN_OR_RETURN(
        trail, storage_->SaveEdit(session->stored_as(), info, before->trail, bytes(), model));
  }
  session->Revise(std::make_shared<Revision>(info.revision, std::move(model), trail, ledger_),
                  info);
  return SessionView{info, session->snapshot().solved};
}

absl::Status Sessions::Delete(std::string_view name) {
  BELLMAN_ASSIGN_OR_RETURN(const std::shared_ptr<Session> session, catalog_.Find(name));
  if (session->stored_as() != 0) {
    BELLMAN_RETURN_IF_ERROR(storage_->store().Remove(session->stored_as()));
  }
  session->deleted().request_stop();
  return catalog_.Remove(*session) ? absl::OkStatus() : NoSuchSession(name);
}

absl::StatusOr<Snapshot> Sessions::Read(std::string_view name, const std::stop_token& stop) {
  BELLMAN_ASSIGN_OR_RETURN(const std::shared_ptr<Session> session, Use(name, stop));
  return session->snapshot();
}

absl::Status Sessions::Run(const JobRequest& request, absl::FunctionRef<absl::Status(Job&)> work) {
  const absl::Cleanup leave = [this] { --jobs_; };
  if (++jobs_ > max_jobs_) {
    return absl::ResourceExhaustedError(
        fmt::format("the server is at its limit of {} solves at once: try again later", max_jobs_));
  }
  BELLMAN_ASSIGN_OR_RETURN(const std::shared_ptr<Session> session,
                           Use(request.session, request.stop));
  const absl::Cleanup touch = [&] { session->Touch(); };
  try {
    return RunJob(*session, request, work);
  } catch (const Cancelled&) {
    if (!session->deleted().stop_requested()) throw;
    return absl::NotFoundError(fmt::format("session {} was deleted", Quote(request.session)));
  }
}

absl::Status Sessions::RunJob(Session& session, const JobRequest& request,
                              absl::FunctionRef<absl::Status(Job&)> work) {
  std::stop_source stop;
  const auto halt = [&stop] { stop.request_stop(); };
  const std::stop_callback on_cancel(request.stop, halt);
  const std::stop_callback on_delete(session.deleted().get_token(), halt);
  std::optional<Queue::Turn> turn;
  if (request.writes) turn.emplace(session.job_queue(), stop.get_token());

  Job job(session, budget_, request);
  const std::stop_callback cancel(stop.get_token(), [&job] { job.control().Cancel(); });
  job.control().Poll();
  BELLMAN_RETURN_IF_ERROR(job.memory()->Grow(WorkingBytes(job.model()), "the work"));
  absl::Status status;
  pool_.Run(request.threads, request.large || IsLarge(job.model().mdp()), [&] {
    const CancellationScope scope(&job.control());
    status = work(job);
  });
  return status;
}

}  // namespace bellman
