#pragma once

#include <algorithm>
#include <string>

#include "libs/resources/size.h"

// Edits to the lists in a SizingRecord.
namespace snug::rollout {

// The entry is added if it is missing.
template <typename Entry>
Entry& Named(google::protobuf::RepeatedPtrField<Entry>& entries, const std::string& name) {
  for (Entry& entry : entries) {
    if (entry.name() == name) return entry;
  }
  entries.Add()->set_name(name);
  return *entries.rbegin();
}

template <typename Entry, typename Predicate>
void EraseIf(google::protobuf::RepeatedPtrField<Entry>& entries, const Predicate& predicate) {
  entries.erase(std::remove_if(entries.begin(), entries.end(), predicate), entries.end());
}

inline void RaiseTo(v1::Requirements& least, Resource resource, const Size& size) {
  const Size before = SizeOf(least, resource);
  SetSize(least, resource,
          {.request = std::max(before.request, size.request),
           .limit = std::max(before.limit, size.limit)});
}

}  // namespace snug::rollout
