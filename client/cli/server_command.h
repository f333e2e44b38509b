#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/cli/command.h"
#include "client/cli/planner.h"

namespace bellman::cli {

// A command that has meaning only for a running server.
class ServerCommand : public Command {
 public:
  void Declare(Flags& flags) final;
  absl::StatusOr<Exit> Run() final;

 protected:
  virtual void DeclareOwn(Flags& flags) = 0;
  virtual absl::Status RunOn(Planner& planner) = 0;

  // The positional argument that names the session.
  void DeclareName(Flags& flags);
  const std::string& name() const { return *name_; }
  bool json() const { return json_; }

  absl::Status PrintSession(const v1::Session& session,
                            const std::vector<std::string>& notes = {}) const;

 private:
  ServerFlags server_;
  std::optional<std::string> name_;
  bool json_ = false;
};

// The flag that names a session: by position, or as --session.
Flag SessionNameFlag();

}  // namespace bellman::cli
