// What the machine gives this process, its control group's limits included.
#pragma once

#include <cstdint>

namespace bellman {

uint64_t MachineMemoryBytes();
int MachineThreads();

}  // namespace bellman
