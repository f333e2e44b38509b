#include "server/session/keeper.h"

#include <fmt/core.h>

#include <condition_variable>
#include <vector>

#include "server/base/status.h"

namespace bellman {
namespace {

using Clock = Session::Clock;

// Of the solutions published within one round, only the last is written.
constexpr std::chrono::milliseconds kRound(500);
constexpr std::chrono::seconds kPauseAfterFailure(10);

bool CanUnload(const Session& session) {
  return session.stored_as() != 0 && session.snapshot().revision && !session.unsaved();
}

absl::Status About(const Session& session, const char* event, const absl::Status& cause) {
  return {cause.code(),
          fmt::format("session {} {}: {}", session.name(), event, std::string(cause.message()))};
}

}  // namespace

Keeper::Keeper(Catalog& catalog, Storage* storage, KeeperOptions options)
    : catalog_(catalog), storage_(storage), options_(std::move(options)) {
  if (storage_ != nullptr || options_.temporary_seconds < kInfinity) {
    thread_ = std::jthread([this](const std::stop_token& stop) { Run(stop); });
  }
}

Keeper::~Keeper() {
  thread_ = {};
  if (storage_ == nullptr) return;
  if (const absl::Status status = SaveSolutions(); !status.ok()) Report(status);
}

absl::Status Keeper::Load(Session& session, const std::stop_token& stop) {
  if (session.snapshot().revision) return absl::OkStatus();
  // Once begun, loading goes on: callers with short deadlines would otherwise never see it end.
  const Queue::Turn turn(session.model_queue(), stop);
  if (session.snapshot().revision) return absl::OkStatus();

  Storage::Revisions in_memory;
  catalog_.Visit([&](const std::shared_ptr<Session>& other, bool /*in_use*/) {
    if (const auto held = other->snapshot().revision) in_memory[held->trail.last_record] = held;
    return false;
  });
  BELLMAN_ASSIGN_OR_RETURN(const Store::Entry entry, storage_->store().Get(session.stored_as()));
  Snapshot loaded;
  absl::Status solution_status;
  if (entry.solution != 0) {
    auto solved = storage_->LoadSolved(entry.solution, in_memory);
    solution_status = solved.status();
    if (solved.ok()) {
      loaded.solved = *std::move(solved);
      in_memory[loaded.solved->revision->trail.last_record] = loaded.solved->revision;
    }
  }
  // A damaged solution can be found again, so it does not keep the model from its owner.
  if (!absl::IsDataLoss(solution_status)) BELLMAN_RETURN_IF_ERROR(solution_status);
  BELLMAN_ASSIGN_OR_RETURN(loaded.revision,
                           storage_->LoadRevision(entry.model, session.info().revision, in_memory));
  if (!solution_status.ok()) Report(About(session, "lost its solution", solution_status));
  session.Exchange(std::move(loaded));
  return absl::OkStatus();
}

bool Keeper::UnloadOne() {
  if (storage_ == nullptr) return false;
  SaveSolutions().IgnoreError();  // those that fail stay in memory
  const Session* oldest = nullptr;
  Clock::time_point oldest_use = Clock::time_point::max();
  catalog_.Visit([&](const std::shared_ptr<Session>& session, bool in_use) {
    if (!in_use && CanUnload(*session) && session->last_used() < oldest_use) {
      oldest = session.get();
      oldest_use = session->last_used();
    }
    return false;
  });
  Snapshot unloaded;  // freed once the catalog is open again
  catalog_.Visit([&](const std::shared_ptr<Session>& session, bool in_use) {
    if (session.get() == oldest && !in_use && CanUnload(*session)) unloaded = session->Exchange({});
    return false;
  });
  return oldest != nullptr;
}

void Keeper::Run(const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any sleep;
  Clock::time_point next_write = Clock::now();
  while (!sleep.wait_for(lock, stop, kRound, [&] { return stop.stop_requested(); })) {
    if (storage_ != nullptr && Clock::now() >= next_write) {
      absl::Status status = SaveSolutions();
      status.Update(Tidy(stop));
      if (!status.ok()) {
        Report(status);
        next_write = Clock::now() + kPauseAfterFailure;
      }
    }
    ReleaseIdle();
  }
}

absl::Status Keeper::SaveSolutions() {
  const std::scoped_lock lock(saving_);
  std::vector<std::shared_ptr<Session>> sessions;
  catalog_.Visit([&](const std::shared_ptr<Session>& session, bool /*in_use*/) {
    if (session->unsaved()) sessions.push_back(session);
    return false;
  });
  absl::Status first_failure;
  for (const std::shared_ptr<Session>& session : sessions) {
    const std::shared_ptr<const Solved> solved = session->unsaved();
    const absl::Status status = storage_->SaveSolved(session->stored_as(), *solved);
    if (status.ok() || absl::IsNotFound(status)) {
      session->MarkSaved(*solved);
    } else {
      first_failure.Update(About(*session, "could not save its solution", status));
    }
  }
  return first_failure;
}

absl::Status Keeper::Tidy(const std::stop_token& stop) {
  // Each step holds the store, and the pause lets a waiting call take it.
  constexpr std::chrono::microseconds kPause(100);
  const Clock::time_point end = Clock::now() + 4 * kRound;
  for (bool more = true; more && !stop.stop_requested() && Clock::now() < end;) {
    BELLMAN_ASSIGN_OR_RETURN(more, storage_->store().Tidy());
    std::this_thread::sleep_for(kPause);
  }
  return absl::OkStatus();
}

void Keeper::ReleaseIdle() {
  std::vector<Snapshot> released;  // freed once the catalog is open again
  const Clock::time_point now = Clock::now();
  catalog_.Visit([&](const std::shared_ptr<Session>& session, bool in_use) {
    const double idle = std::chrono::duration<double>(now - session->last_used()).count();
    const bool ends = !in_use && session->temporary() && idle > options_.temporary_seconds;
    if (ends || (!in_use && idle > options_.idle_seconds && CanUnload(*session))) {
      released.push_back(session->Exchange({}));
    }
    return ends;
  });
}

void Keeper::Report(const absl::Status& problem) const {
  options_.on_problem(std::string(problem.message()));
}

}  // namespace bellman
