// NumPy archives: finds the layout from the keys, and reads the arrays that any layout may add.
#include <algorithm>

#include "client/formats/npy_array.h"
#include "client/formats/npz_layouts.h"
#include "client/formats/readers.h"
#include "client/formats/text.h"

namespace bellman::formats {
namespace {

class NpzReader {
 public:
  NpzReader(std::vector<std::string> keys, Upload& upload)
      : unused_(std::move(keys)), upload_(upload) {}

  absl::Status Read() {
    BELLMAN_ASSIGN_OR_RETURN(states_, SendLayout());
    BELLMAN_RETURN_IF_ERROR(SendNames());
    BELLMAN_RETURN_IF_ERROR(SendStart());
    BELLMAN_RETURN_IF_ERROR(SendLabels());
    if (!unused_.empty()) upload_.Note(fmt::format("Arrays not used: {}.", QuoteList(unused_)));
    return absl::OkStatus();
  }

 private:
  // Whether the file has all of these arrays. If so, they count as used.
  bool Take(std::initializer_list<std::string_view> keys) {
    for (const std::string_view key : keys) {
      if (std::ranges::find(unused_, key) == unused_.end()) return false;
    }
    for (const std::string_view key : keys) std::erase(unused_, key);
    return true;
  }

  absl::StatusOr<double> ReadScalar(const std::string& key) const {
    BELLMAN_ASSIGN_OR_RETURN(NpyArray array, NpyArray::Open(upload_.path(), key));
    if (array.size() != 1) return array.Fault("has {} entries, not one", array.size());
    double value = 0;
    BELLMAN_RETURN_IF_ERROR(array.Read(std::span(&value, 1)));
    return value;
  }

  absl::StatusOr<v1::Criterion> ReadCriterion() {
    v1::Criterion criterion;
    for (const char* key : {"discount", "beta", "gamma"}) {
      if (criterion.has_discount() || !Take({key})) continue;
      BELLMAN_ASSIGN_OR_RETURN(const double discount, ReadScalar(key));
      criterion.set_discount(discount);
    }
    if (Take({"minimize"})) {
      BELLMAN_ASSIGN_OR_RETURN(const double minimize, ReadScalar("minimize"));
      criterion.set_minimize(minimize != 0);
    }
    return criterion;
  }

  absl::StatusOr<uint32_t> SendLayout() {
    const std::string keys = unused_.empty() ? "no arrays" : QuoteList(unused_);
    BELLMAN_ASSIGN_OR_RETURN(const v1::Criterion criterion, ReadCriterion());
    if (Take({"state_ptr", "row_ptr", "col", "prob", "reward"})) {
      return SendCompressedRows(criterion, Take({"action"}), upload_);
    }
    const bool both = std::ranges::count(unused_, "P") > 0 && std::ranges::count(unused_, "Q") > 0;
    if (!both && Take({"R", "Q"})) return SendQuantEconArrays(criterion, upload_);
    if (!both && Take({"P", "R"})) return SendToolboxArrays(criterion, upload_);
    return FaultIn(upload_.path(),
                   "the file has {}, but a model is just one of: state_ptr, row_ptr, col, prob and "
                   "reward; R and Q, as for QuantEcon; or P and R, as for pymdptoolbox",
                   keys);
  }

  absl::StatusOr<NpyArray> OpenByState(const std::string& key) const {
    BELLMAN_ASSIGN_OR_RETURN(NpyArray array, NpyArray::OpenList(upload_.path(), key));
    if (array.size() == states_) return array;
    return array.Fault("has {} entries for {} states", array.size(), states_);
  }

  absl::Status SendNames() {
    std::vector<std::string> names;
    const auto name_of = [&](uint32_t number) -> std::string_view { return names[number]; };
    if (Take({"state_names"})) {
      BELLMAN_ASSIGN_OR_RETURN(NpyArray array, OpenByState("state_names"));
      BELLMAN_ASSIGN_OR_RETURN(names, array.ReadText());
      BELLMAN_RETURN_IF_ERROR(upload_.SendStateNames(names.size(), name_of));
    }
    if (!Take({"action_names"})) return absl::OkStatus();
    BELLMAN_ASSIGN_OR_RETURN(NpyArray array, NpyArray::OpenList(upload_.path(), "action_names"));
    BELLMAN_ASSIGN_OR_RETURN(names, array.ReadText());
    return upload_.SendActionNames(names.size(), name_of);
  }

  absl::Status SendStart() {
    if (!Take({"start"})) return absl::OkStatus();
    BELLMAN_ASSIGN_OR_RETURN(NpyArray array, OpenByState("start"));
    BELLMAN_ASSIGN_OR_RETURN(std::vector<double> chances, array.ReadAll<double>());
    const std::vector<uint32_t> states = NonZeroPlaces(chances);
    std::erase(chances, 0.0);
    return upload_.SendStart(states, chances);
  }

  absl::Status SendLabels() {
    for (const std::string& key : std::vector(unused_)) {
      std::string_view label = key;
      if (!TakePrefix(label, "label_") || !Take({key})) continue;
      BELLMAN_ASSIGN_OR_RETURN(NpyArray array, OpenByState(key));
      BELLMAN_ASSIGN_OR_RETURN(const std::vector<double> holds, array.ReadAll<double>());
      BELLMAN_RETURN_IF_ERROR(upload_.SendLabel(label, NonZeroPlaces(holds)));
    }
    return absl::OkStatus();
  }

  static std::vector<uint32_t> NonZeroPlaces(const std::vector<double>& numbers) {
    std::vector<uint32_t> places;
    for (uint32_t place = 0; place < numbers.size(); ++place) {
      if (numbers[place] != 0) places.push_back(place);
    }
    return places;
  }

  std::vector<std::string> unused_;
  Upload& upload_;
  uint32_t states_ = 0;
};

}  // namespace

absl::Status ReadNpzModel(Upload& upload) {
  BELLMAN_ASSIGN_OR_RETURN(std::vector<std::string> keys, ListArrays(upload.path()));
  return NpzReader(std::move(keys), upload).Read();
}

}  // namespace bellman::formats
