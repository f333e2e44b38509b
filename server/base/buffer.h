#pragma once

#include <memory>
#include <vector>

namespace bellman {

// Leaves new elements of trivial types uninitialised.
template <typename T>
struct UninitializedAllocator : std::allocator<T> {
  template <typename U>
  struct rebind {  // NOLINT(readability-identifier-naming): the standard's name
    using other = UninitializedAllocator<U>;
  };
  template <typename U>
  void construct(U* place) {  // NOLINT(readability-identifier-naming): the standard's name
    ::new (static_cast<void*>(place)) U;
  }
};

// A vector whose resize(n) does not write to the new memory, for arrays about to be filled.
template <typename T>
using Buffer = std::vector<T, UninitializedAllocator<T>>;

}  // namespace bellman
