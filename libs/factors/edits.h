#pragma once

#include <memory>
#include <string>
#include <vector>

#include "libs/factors/field_step.h"
#include "libs/factors/permissions.h"

namespace snug::factors {

using Scalers = std::vector<std::shared_ptr<const v1::FieldScaler>>;

struct Edit {
  Field field;
  Quantity value;
};

// A JSON Patch. With a `guard`, it applies only to that version of that object.
std::string PatchOf(const std::vector<Edit>& edits, const v1::ObjectMeta* guard = nullptr);
std::string Describe(const std::vector<Edit>& edits);

// What puts the scaled values back into a manifest that is applied again. Only values that the API
// server has accepted before are kept, and none if a request would then exceed its limit: no edit
// may be the reason that an update fails. `old_object` is absent on creation.
std::vector<Edit> EditsToKeepScaled(const Scalers& scalers, const Permissions& permissions,
                                    Json object, Json old_object);

}  // namespace snug::factors
