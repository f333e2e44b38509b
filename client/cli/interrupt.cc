#include "client/cli/interrupt.h"

#include <semaphore.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <mutex>
#include <thread>
#include <utility>

namespace bellman::cli {
namespace {

constexpr std::chrono::seconds kTimeToTidyUp(5);

std::atomic<int> caught = 0;
sem_t wake_watcher;
std::mutex cancel_mutex;
std::function<void()> cancel_call;

void Handle(int signal) {
  caught = signal;
  sem_post(&wake_watcher);
}

// Does what a signal handler may not.
void Watch() {
  while (sem_wait(&wake_watcher) != 0) {
  }
  if (const std::scoped_lock lock(cancel_mutex); cancel_call) {
    cancel_call();
  }
  std::this_thread::sleep_for(kTimeToTidyUp);
  EndIfInterrupted();
}

}  // namespace

void CatchInterrupts() {
  sem_init(&wake_watcher, 0, 0);
  std::thread(Watch).detach();
  struct sigaction action = {};
  action.sa_handler = Handle;
  action.sa_flags = SA_RESETHAND;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  // A closed pipe or a file size limit fails the write instead, so that the command can tidy up.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

bool Interrupted() { return caught != 0; }

void EndIfInterrupted() {
  if (Interrupted()) {
    std::raise(caught);
    std::_Exit(128 + caught);  // the first process of a container is immune to its own signals
  }
}

OnInterrupt::OnInterrupt(std::function<void()> cancel) {
  const std::scoped_lock lock(cancel_mutex);
  cancel_call = std::move(cancel);
  if (Interrupted()) {
    cancel_call();
  }
}

OnInterrupt::~OnInterrupt() {
  const std::scoped_lock lock(cancel_mutex);
  cancel_call = nullptr;
}

}  // namespace bellman::cli
