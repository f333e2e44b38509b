#include "server/session/machine.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

namespace bellman {
namespace {

// The folders of the control groups that may limit this process: its own, and those above it.
// Version 1 has a tree for each controller, and version 2 has one for all.
std::vector<std::filesystem::path> ControlGroups(const std::filesystem::path& root) {
  std::vector<std::filesystem::path> groups;
  std::ifstream membership(root / "proc/self/cgroup");
  for (std::string id, controllers, own; std::getline(membership, id, ':') &&
                                         std::getline(membership, controllers, ':') &&
                                         std::getline(membership, own);) {
    groups.push_back(root / "sys/fs/cgroup" / controllers);
    for (const auto& part : std::filesystem::path(own).relative_path()) {
      groups.push_back(groups.back() / part);
    }
  }
  return groups;
}

}  // namespace

uint64_t MachineMemoryBytes(const std::string& root) {
  uint64_t bytes = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  for (const std::filesystem::path& group : ControlGroups(root)) {
    for (const char* file : {"memory.max", "memory.limit_in_bytes"}) {
      if (uint64_t limit = 0; std::ifstream(group / file) >> limit) bytes = std::min(bytes, limit);
    }
  }
  return bytes;
}

int MachineThreads(const std::string& root) {
  cpu_set_t allowed;
  int64_t threads = sched_getaffinity(0, sizeof(allowed), &allowed) == 0
                        ? CPU_COUNT(&allowed)
                        : sysconf(_SC_NPROCESSORS_ONLN);
  for (const std::filesystem::path& group : ControlGroups(root)) {
    int64_t quota = 0;
    int64_t period = 0;
    if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
      std::ifstream(group / "cpu.cfs_quota_us") >> quota;
      std::ifstream(group / "cpu.cfs_period_us") >> period;
    }
    if (quota > 0 && period > 0) threads = std::min(threads, (quota + period - 1) / period);
  }
  return static_cast<int>(threads);
}

}  // namespace bellman
