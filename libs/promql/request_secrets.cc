#include "libs/promql/request_secrets.h"

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include "libs/base/json.h"
#include "libs/base/status.h"
#include "libs/os/input_file.h"

namespace snug::promql {
namespace {

bool IsPlainName(absl::string_view name) {
  return !name.empty() && absl::c_all_of(name, [](unsigned char character) {
    return absl::ascii_isalnum(character) || character == '-' || character == '_';
  });
}

bool HasControls(absl::string_view text) {
  return absl::c_any_of(text,
                        [](unsigned char character) { return absl::ascii_iscntrl(character); });
}

bool HasHeader(const http::Request& request, absl::string_view name) {
  return absl::c_any_of(request.headers, [&](const std::string& header) {
    return absl::StartsWithIgnoreCase(header, absl::StrCat(name, ":"));
  });
}

absl::Status AddHeader(absl::string_view header, http::Request& request) {
  if (HasControls(header)) return Invalid("a header has a line break or another control character");
  const std::pair<absl::string_view, absl::string_view> parts =
      absl::StrSplit(header, absl::MaxSplits(':', 1));
  const absl::string_view name = parts.first;
  const absl::string_view value = absl::StripAsciiWhitespace(parts.second);
  if (!IsPlainName(name) || value.empty())
    return Invalid("a header must have the form \"Name: value\"");
  for (const char* own : {"Content-Length", "Content-Type", "Transfer-Encoding"}) {
    if (absl::EqualsIgnoreCase(name, own)) return Invalid("Snug sets ", own, " itself");
  }
  if (HasHeader(request, name)) return Invalid("the header ", name, " is given twice");
  request.headers.push_back(absl::StrCat(name, ": ", value));
  return absl::OkStatus();
}

absl::Status AddHeadersIn(const std::string& file, http::Request& request) {
  SNUG_ASSIGN_OR_RETURN(const std::string text, os::ReadCredentials(file));
  for (const absl::string_view line : absl::StrSplit(text, '\n', absl::SkipWhitespace()))
    SNUG_RETURN_IF_ERROR(AddHeader(absl::StripAsciiWhitespace(line), request));
  return absl::OkStatus();
}

absl::Status Sign(const RequestSecrets& secrets, http::Request& request) {
  if (!IsPlainName(secrets.sigv4_region) || !IsPlainName(secrets.sigv4_service))
    return Invalid("the region and the service must be names, such as eu-west-1 and aps");
  if (HasHeader(request, "Authorization"))
    return Invalid("Prometheus takes a signature or other credentials, not both");
  http::Signing signing{.region = secrets.sigv4_region,
                        .service = secrets.sigv4_service,
                        .key_id = os::Environment("AWS_ACCESS_KEY_ID"),
                        .secret = os::Environment("AWS_SECRET_ACCESS_KEY")};
  std::string token = os::Environment("AWS_SESSION_TOKEN");
  if (!secrets.sigv4_credentials_file.empty()) {
    SNUG_ASSIGN_OR_RETURN(const std::string text,
                          os::ReadCredentials(secrets.sigv4_credentials_file));
    const JsonDocument keys = JsonDocument::Parse(text).value_or(JsonDocument());
    signing.key_id = keys["AccessKeyId"].String();
    signing.secret = keys["SecretAccessKey"].String();
    // The second is its name in a container's or an instance's credentials.
    token = keys[keys["SessionToken"] ? "SessionToken" : "Token"].String();
  }
  if (!IsPlainName(signing.key_id) || signing.secret.empty() || HasControls(signing.secret)) {
    return Invalid(
        "no usable keys: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or give "
        "--prometheus-sigv4-credentials-file with JSON that has AccessKeyId and SecretAccessKey");
  }
  request.signing = std::move(signing);
  return token.empty() ? absl::OkStatus() : AddHeader("X-Amz-Security-Token: " + token, request);
}

}  // namespace

void RequestSecrets::AddTo(runtime::Flags& flags) {
  flags.Add("--prometheus-header", "HEADER", "",
            "Sent to Prometheus, such as \"X-Scope-OrgID: shop\". Repeatable",
            [this](const std::string& header) {
              headers.push_back(header);
              return absl::OkStatus();
            });
  flags.Add("--prometheus-header-file", header_file,
            "A file with such a header on each line, for secret values");
  flags.Add("--prometheus-sigv4-region", sigv4_region,
            "Sign requests to Prometheus for this AWS region");
  flags.Add("--prometheus-sigv4-service", sigv4_service, "And for this service");
  flags.Add("--prometheus-sigv4-credentials-file", sigv4_credentials_file,
            "AWS keys as JSON, in place of those in the environment");
}

absl::Status RequestSecrets::ApplyTo(http::Request& request) const {
  for (const std::string& header : headers)
    SNUG_RETURN_IF_ERROR(Annotate(AddHeader(header, request), "--prometheus-header"));
  if (!header_file.empty()) {
    SNUG_RETURN_IF_ERROR(Annotate(AddHeadersIn(header_file, request), "--prometheus-header-file"));
  }
  if (sigv4_region.empty() && sigv4_credentials_file.empty()) return absl::OkStatus();
  return Annotate(Sign(*this, request), "signing for AWS");
}

}  // namespace snug::promql
