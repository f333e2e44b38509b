#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

// Returns from the calling function if `expression` gives a failed absl::Status.
#define BELLMAN_RETURN_IF_ERROR(expression)                                 \
  do {                                                                      \
    if (absl::Status bellman_status = (expression); !bellman_status.ok()) { \
      return bellman_status;                                                \
    }                                                                       \
  } while (false)

#define BELLMAN_JOIN_INNER(a, b) a##b
#define BELLMAN_JOIN(a, b) BELLMAN_JOIN_INNER(a, b)

// Assigns the value of an absl::StatusOr to `target`, or returns its failure.
#define BELLMAN_ASSIGN_OR_RETURN(target, expression)           \
  auto BELLMAN_JOIN(bellman_result_, __LINE__) = (expression); \
  if (!BELLMAN_JOIN(bellman_result_, __LINE__).ok()) {         \
    return BELLMAN_JOIN(bellman_result_, __LINE__).status();   \
  }                                                            \
  target = *std::move(BELLMAN_JOIN(bellman_result_, __LINE__))
