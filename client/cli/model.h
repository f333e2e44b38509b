#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "client/cli/model_flags.h"
#include "client/cli/planner.h"

namespace bellman::cli {

// A model file that has become a session.
struct Uploaded {
  v1::Session session;
  formats::ModelInfo info;
  bool has_names = false;
};

// Reads the file into a new session, showing progress. `copy`, if not null, gets the same stream.
absl::StatusOr<Uploaded> UploadFile(Planner& planner, const FileFlags& file,
                                    const v1::Criterion& criterion, const std::string& session,
                                    bool temporary, formats::UploadSink* copy = nullptr);

// The model that a command works on: the user's session, or a temporary one that holds the user's
// file and is deleted with this object.
class Model {
 public:
  static absl::StatusOr<std::unique_ptr<Model>> Open(const ModelFlags& flags);
  ~Model();

  Planner& planner() { return planner_; }
  const v1::Session& session() const { return loaded_.session; }
  const v1::ModelSummary& summary() const { return session().model(); }
  // The file's name or the session's.
  const std::string& title() const { return title_; }
  const std::vector<std::string>& notes() const { return loaded_.info.notes; }
  bool is_grid() const { return summary().grid_width() > 0; }
  bool may_have_names() const { return loaded_.has_names; }
  // The states that results list.
  uint32_t listed_states() const { return summary().state_count() - summary().wall_count(); }
  double load_seconds() const { return load_seconds_; }

  // A request for this model, with the criterion and limits that flags give.
  template <typename Request>
  Request Ask() const {
    Request request;
    request.set_session(session().name());
    if (criterion_.ByteSizeLong() > 0) {
      *request.mutable_criterion() = criterion_;
    }
    *request.mutable_limits() = limits_;
    return request;
  }

  // From here on, works on a temporary copy of a user's session, which others may be reading.
  absl::Status MakePrivate();

  absl::StatusOr<v1::Policy> ReadPolicy(const std::string& path);

  // The numbers and names of the listed states.
  absl::StatusOr<v1::StateValues> ListStates();

  // The name that results give a state: for a grid's "COLUMN,ROW", the cell's number.
  std::string ListedName(const std::string& state) const;

 private:
  explicit Model(Planner planner) : planner_(std::move(planner)) {}

  absl::Status Load(const ModelFlags& flags);
  absl::Status ReadFinalValues(const std::string& path);

  Planner planner_;
  Uploaded loaded_;
  std::optional<std::string> temporary_;
  std::string title_;
  v1::Criterion criterion_;
  v1::Limits limits_;
  double load_seconds_ = 0;
};

}  // namespace bellman::cli
