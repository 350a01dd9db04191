#pragma once

#include <cstdint>
#include <string>

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include "libs/base/json.h"
#include "libs/base/object_key.h"

// The API server's response bodies, in JSON and in protobuf. No I/O.
namespace snug::kube {

enum class Encoding : uint8_t { kJson, kProtobuf };

Encoding EncodingOf(absl::string_view content_type);

// Refers to the bytes that it was read from.
struct Object {
  ObjectKey key;
  std::string resource_version;
  Json json;                   // Set for JSON...
  absl::string_view protobuf;  // ...and otherwise this, without its envelope.
};

// The error in a failed response. 404 is NotFound, 409 Aborted, 429 ResourceExhausted, and a
// resourceVersion that the server no longer or not yet has is OutOfRange.
absl::Status ErrorOf(int http_status, Encoding encoding, absl::string_view body);

struct ListPage {
  std::string resource_version;
  std::string continue_token;
};

absl::StatusOr<ListPage> ReadListPage(Encoding encoding, absl::string_view body,
                                      absl::FunctionRef<void(const Object&)> on_item);

enum class EventType : uint8_t { kChanged, kDeleted, kBookmark };

// Puts watch events together from chunks that are cut anywhere.
class WatchStream {
 public:
  using OnEvent = absl::FunctionRef<void(EventType, const Object&)>;

  // Returns the error of an ERROR event, and DataLoss for bytes that are no event.
  absl::Status Feed(Encoding encoding, absl::string_view chunk, OnEvent on_event);

 private:
  std::string pending_;
};

}  // namespace snug::kube
