#pragma once

#include <stop_token>
#include <string>

#include <absl/functional/function_ref.h>

#include "libs/base/status.h"
#include "libs/http/client.h"
#include "libs/kube/reader.h"

namespace snug::kube {

// Reads every page of a collection. `first_page` has a query, with the `limit`.
inline absl::Status ListInPages(
    absl::FunctionRef<absl::StatusOr<JsonDocument>(const std::string& path)> fetch,
    const std::string& first_page, absl::FunctionRef<void(Json)> on_item) {
  std::string next;
  do {
    SNUG_ASSIGN_OR_RETURN(
        const JsonDocument page,
        fetch(next.empty() ? first_page : first_page + "&continue=" + http::Escape(next)));
    for (const Json item : page["items"].Items()) on_item(item);
    next = page["metadata"]["continue"].String();
  } while (!next.empty());
  return absl::OkStatus();
}

// In pages that a service can afford to hold. A collection that does not exist is empty.
inline absl::Status ListInPages(Reader& api, const std::string& path,
                                absl::FunctionRef<void(Json)> on_item,
                                const std::stop_token& stop) {
  return ListInPages([&](const std::string& page) { return api.FetchIfExists(page, stop); },
                     path + "?limit=500", on_item);
}

}  // namespace snug::kube
