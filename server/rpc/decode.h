// From messages to the structs of the layers below. The results refer to the messages.
#pragma once

#include <span>

#include "bellman/v1/model.pb.h"
#include "server/model/edit.h"
#include "server/model/input.h"
#include "server/model/policy_input.h"

namespace bellman::rpc {

template <typename T>
std::span<const T> Span(const google::protobuf::RepeatedField<T>& field) {
  return {field.data(), static_cast<size_t>(field.size())};
}

Criterion Decode(const v1::Criterion& message);
NamedModel Decode(const v1::Model& message);
UploadHeader Decode(const v1::UploadHeader& message);
ChoiceChunk Decode(const v1::ChoiceChunk& message);
TableChunk Decode(const v1::TableChunk& message);
NameChunk Decode(const v1::NameChunk& message);
StateChunk Decode(const v1::StateChunk& message);
PolicyInput Decode(const v1::Policy& message);
ModelEdit Decode(const v1::ModelEdit& message);

}  // namespace bellman::rpc
