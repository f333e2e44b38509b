// The flags that many commands share.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <optional>
#include <string>

#include "bellman/v1/service.pb.h"
#include "client/cli/channel.h"
#include "client/cli/flags.h"
#include "client/formats/read_model.h"

namespace bellman::cli {

// What a value means.
struct CriterionFlags {
  void Declare(Flags& flags);
  // Holds only what was given.
  absl::StatusOr<v1::Criterion> Criterion() const;

  std::optional<double> discount;
  std::optional<uint64_t> horizon;
  bool average = false;
  std::optional<std::string> reach;
  std::optional<std::string> until;
  bool minimize = false;
  bool maximize = false;
};

// How to read a model file.
struct FileFlags {
  void Declare(Flags& flags);
  formats::ReadOptions Options(const v1::Criterion& criterion) const;
  // The name of a flag that was given, other than --start.
  std::optional<std::string> AnyGiven() const;

  std::optional<std::string> path;
  std::optional<std::string> format;
  bool normalize = false;
  std::optional<std::string> reward;
  std::optional<double> slip;
  std::optional<double> step_reward;
  std::optional<std::string> goal;
  std::optional<std::string> moves;
  std::optional<std::string> start;
};

// When to stop.
struct LimitFlags {
  void Declare(Flags& flags);
  v1::Limits Limits() const;

  std::optional<double> tolerance;
  std::optional<double> time_limit;
  std::optional<uint64_t> max_iterations;
  std::optional<uint64_t> threads;
};

// Which model a command works on, and what it asks of it.
struct ModelFlags {
  void Declare(Flags& flags);

  FileFlags file;
  std::optional<std::string> session;
  CriterionFlags criterion;
  std::optional<std::string> final_values;
  LimitFlags limits;
  ServerFlags server;
};

}  // namespace bellman::cli
