#include "libs/kube/wire.h"

#include <optional>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/strip.h>

#include "libs/base/go_json.h"
#include "libs/base/status.h"
#include "snug/kubernetes/v1/wire.pb.h"

namespace snug::kube {
namespace {

namespace wire = kubernetes::v1;

constexpr size_t kLargestEvent = size_t{16} << 20;
constexpr size_t kLengthBytes = 4;

bool Parse(absl::string_view bytes, google::protobuf::MessageLite& message) {
  return message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
}

absl::StatusOr<std::string> Unwrap(absl::string_view body) {
  wire::Envelope envelope;
  if (!absl::ConsumePrefix(&body, absl::string_view("k8s\0", 4)) || !Parse(body, envelope)) {
    return absl::DataLossError("not in Kubernetes' protobuf envelope");
  }
  return std::move(*envelope.mutable_raw());
}

Object ObjectOf(Json json) {
  const Json metadata = json["metadata"];
  return {.key = {.ns = metadata["namespace"].String(), .name = metadata["name"].String()},
          .resource_version = metadata["resourceVersion"].String(),
          .json = json};
}

// Bytes that do not parse give an object without a name, which its reader then reports.
Object ObjectOf(const std::string& protobuf) {
  wire::Identity identity;
  if (!Parse(protobuf, identity)) identity.Clear();
  const wire::Identity::Meta& metadata = identity.metadata();
  return {.key = {.ns = metadata.namespace_(), .name = metadata.name()},
          .resource_version = metadata.resource_version(),
          .protobuf = protobuf};
}

absl::StatusCode CodeOf(int64_t http_status, absl::string_view message) {
  switch (http_status) {
    case 401:
      return absl::StatusCode::kUnauthenticated;
    case 403:
      return absl::StatusCode::kPermissionDenied;
    case 404:
      return absl::StatusCode::kNotFound;
    case 409:
      return absl::StatusCode::kAborted;
    case 410:
      return absl::StatusCode::kOutOfRange;
    case 429:
      return absl::StatusCode::kResourceExhausted;
    default:
      if (absl::StrContains(message, "Too large resource version"))
        return absl::StatusCode::kOutOfRange;
      return http_status / 100 == 4 ? absl::StatusCode::kFailedPrecondition
                                    : absl::StatusCode::kUnavailable;
  }
}

absl::Status Failure(int64_t http_status, absl::string_view message) {
  constexpr size_t kLongestMessage = 1000;
  return {CodeOf(http_status, message),
          absl::StrCat("HTTP ", http_status, ": ",
                       absl::StripAsciiWhitespace(message.substr(0, kLongestMessage)))};
}

absl::Status Deliver(absl::string_view type, const Object& object, WatchStream::OnEvent on_event) {
  if (object.resource_version.empty())
    return absl::DataLossError("an event has no resourceVersion");
  if (type == "ADDED" || type == "MODIFIED") {
    on_event(EventType::kChanged, object);
  } else if (type == "DELETED") {
    on_event(EventType::kDeleted, object);
  } else if (type == "BOOKMARK") {
    on_event(EventType::kBookmark, object);
  } else {
    return absl::DataLossError(absl::StrCat("unknown event type \"", type, "\""));
  }
  return absl::OkStatus();
}

absl::Status ReadJsonEvent(absl::string_view line, WatchStream::OnEvent on_event) {
  if (absl::StripAsciiWhitespace(line).empty()) return absl::OkStatus();
  const absl::StatusOr<JsonDocument> event = ParseGoJson(line);
  if (!event.ok()) return absl::DataLossError(event.status().message());
  const absl::string_view type = (*event)["type"].Text();
  const Json object = (*event)["object"];
  if (type == "ERROR") return Failure(object["code"].Int(), object["message"].Text());
  return Deliver(type, ObjectOf(object), on_event);
}

absl::Status ReadProtobufEvent(absl::string_view frame, WatchStream::OnEvent on_event) {
  wire::WatchEvent event;
  if (!Parse(frame, event)) return absl::DataLossError("not a WatchEvent");
  SNUG_ASSIGN_OR_RETURN(const std::string object, Unwrap(event.object().raw()));
  if (wire::Status status; event.type() == "ERROR" && Parse(object, status)) {
    return Failure(status.code(), status.message());
  }
  return Deliver(event.type(), ObjectOf(object), on_event);
}

// Takes the next whole event off `bytes`: a line of JSON, or protobuf after its big-endian length.
std::optional<absl::string_view> ConsumeFrame(Encoding encoding, absl::string_view& bytes) {
  size_t start = 0;
  size_t end = 0;
  if (encoding == Encoding::kJson) {
    end = bytes.find('\n');
    if (end++ == absl::string_view::npos) return std::nullopt;
  } else {
    for (const char byte : bytes.substr(0, kLengthBytes))
      end = (end << 8U) | static_cast<uint8_t>(byte);
    start = kLengthBytes;
    end += kLengthBytes;
    if (end > bytes.size()) return std::nullopt;
  }
  const absl::string_view frame = bytes.substr(start, end - start);
  bytes.remove_prefix(end);
  return frame;
}

}  // namespace

Encoding EncodingOf(absl::string_view content_type) {
  return absl::StartsWith(content_type, "application/vnd.kubernetes.protobuf") ? Encoding::kProtobuf
                                                                               : Encoding::kJson;
}

absl::Status ErrorOf(int http_status, Encoding encoding, absl::string_view body) {
  if (encoding == Encoding::kProtobuf) {
    wire::Status status;
    return Failure(http_status, Parse(Unwrap(body).value_or(""), status) ? status.message() : "");
  }
  // Throttling and proxies answer in plain text.
  const absl::StatusOr<JsonDocument> status = ParseGoJson(body);
  return Failure(http_status,
                 status.ok() && (*status)["message"] ? (*status)["message"].Text() : body);
}

absl::StatusOr<ListPage> ReadListPage(Encoding encoding, absl::string_view body,
                                      absl::FunctionRef<void(const Object&)> on_item) {
  if (encoding == Encoding::kJson) {
    SNUG_ASSIGN_OR_RETURN(const JsonDocument list, ParseGoJson(body));
    if (!absl::EndsWith(list["kind"].Text(), "List")) return Invalid("the response is not a list");
    for (const Json item : list["items"].Items()) on_item(ObjectOf(item));
    return ListPage{.resource_version = list["metadata"]["resourceVersion"].String(),
                    .continue_token = list["metadata"]["continue"].String()};
  }
  SNUG_ASSIGN_OR_RETURN(const std::string bare, Unwrap(body));
  wire::List list;
  if (!Parse(bare, list)) return Invalid("the response is not a list");
  for (const std::string& item : list.items()) on_item(ObjectOf(item));
  return ListPage{.resource_version = list.metadata().resource_version(),
                  .continue_token = list.metadata().continue_token()};
}

absl::Status WatchStream::Feed(Encoding encoding, absl::string_view chunk, OnEvent on_event) {
  pending_.append(chunk.data(), chunk.size());
  absl::string_view rest = pending_;
  while (const std::optional<absl::string_view> frame = ConsumeFrame(encoding, rest)) {
    SNUG_RETURN_IF_ERROR(encoding == Encoding::kJson ? ReadJsonEvent(*frame, on_event)
                                                     : ReadProtobufEvent(*frame, on_event));
  }
  if (rest.size() > kLargestEvent) return absl::DataLossError("an event is larger than 16 MiB");
  pending_.erase(0, pending_.size() - rest.size());
  return absl::OkStatus();
}

}  // namespace snug::kube
