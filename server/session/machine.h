// What the machine gives this process, its control group's limits included. `root` is the folder
// that holds proc and sys.
#pragma once

#include <cstdint>
#include <string>

namespace bellman {

uint64_t MachineMemoryBytes(const std::string& root = "/");
int MachineThreads(const std::string& root = "/");

}  // namespace bellman
