// The service's answers in sentences. All that is returned is safe for a terminal.
#pragma once

#include <google/protobuf/repeated_ptr_field.h>

#include <cstdint>
#include <string>
#include <vector>

#include "bellman/v1/results.pb.h"

namespace bellman::cli {

// The most names that a list shows.
inline constexpr int kMostNames = 10;

// "a, b, c and 7 more", for a set of `count` of which some are named. Given a grid's width, it
// shows cells as "(COLUMN,ROW)".
std::string NameList(const google::protobuf::RepeatedPtrField<std::string>& names, uint64_t count,
                     uint32_t grid_width = 0);

// "COLUMN,ROW" for the state that has this name in a grid.
std::string CellName(const std::string& state, uint32_t grid_width);

// "goal (80%), pit (20%)": the first few.
std::string ShareList(const google::protobuf::RepeatedPtrField<v1::StateShare>& shares);

// Lines on a model's size and on what its owner may not expect of it.
std::string DescribeModel(const std::string& title, const v1::ModelSummary& model,
                          const std::vector<std::string>& notes = {});

// Such as "expected cost at discount 0.9". With `best`, "least expected cost at discount 0.9".
std::string DescribeCriterion(const v1::Criterion& criterion, bool best);

// Such as "values proven within 2.1e-9".
std::string DescribeBound(double bound);

// How many decimals of a result's values are worth showing.
int ShownDecimals(const v1::Result& result);

// Lines on infinite values, the start, and the method, bound and time. `best` is false for the
// values of a given policy.
std::string DescribeResult(const v1::Result& result, const v1::ModelSummary& model, bool best);

// A state's Q values, and their branches if it has them.
std::string DescribeState(const v1::StateDetail& state, int decimals);

}  // namespace bellman::cli
