#include "libs/apis/admission.h"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_join.h>

#include "libs/base/go_json.h"
#include "libs/base/json_text.h"
#include "libs/base/status.h"

namespace snug::apis {

absl::StatusOr<AdmissionRequest> ReadAdmissionRequest(absl::string_view body) {
  SNUG_ASSIGN_OR_RETURN(JsonDocument review, ParseGoJson(body));
  const Json request = review["request"];
  if (request["uid"].Text().empty()) return Invalid("request.uid is missing");
  AdmissionRequest read{.review = std::move(review),
                        .uid = request["uid"].String(),
                        .ns = request["namespace"].String(),
                        .dry_run = request["dryRun"].Bool(),
                        .object = request["object"],
                        .old_object = request["oldObject"],
                        .field_manager = request["options"]["fieldManager"].String()};
  if (!request["subResource"].Text().empty()) return read;
  const absl::string_view group = request["kind"]["group"].Text();
  read.api_version =
      absl::StrCat(group, group.empty() ? "" : "/", request["kind"]["version"].Text());
  read.kind = request["kind"]["kind"].String();
  read.creates_pod = request["operation"].Text() == "CREATE" && group.empty() && read.kind == "Pod";
  return read;
}

bool IsProbe(const AdmissionRequest& request, const std::string& instance) {
  return request.creates_pod && request.dry_run &&
         request.object["metadata"]["annotations"][kProbeAnnotation].Text() == instance;
}

Verdict AnswerProbe(const absl::Status& in_sync) {
  return {.denial = absl::StrCat(kProbeAnswer, in_sync.ok() ? kProbeInSync : in_sync.message())};
}

std::string AdmissionResponse(const std::string& uid, const Verdict& verdict) {
  constexpr size_t kLongestWarning = 120;
  constexpr int kInvalid = 422;
  std::string review =
      absl::StrCat(R"({"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview",)",
                   R"("response":{"allowed":)", verdict.denial.empty() ? "true" : "false");
  if (!verdict.patch.empty()) {
    absl::StrAppend(&review, R"(,"patch":")", absl::Base64Escape(verdict.patch),
                    R"(","patchType":"JSONPatch")");
  }
  if (!verdict.denial.empty()) {
    absl::StrAppend(&review, R"(,"status":{"code":)", kInvalid, R"(,"message":)",
                    JsonText(verdict.denial), "}");
  }
  std::vector<std::string> warnings;
  if (!verdict.warning.empty())
    warnings.push_back(JsonText(verdict.warning.substr(0, kLongestWarning)));
  for (std::string mistake : verdict.mistakes) {
    // The API server drops a warning that has one of these.
    std::ranges::replace_if(mistake, absl::ascii_iscntrl, ' ');
    warnings.push_back(JsonText(ShortUtf8(mistake)));
  }
  if (!warnings.empty())
    absl::StrAppend(&review, R"(,"warnings":[)", absl::StrJoin(warnings, ","), "]");
  absl::StrAppend(&review, R"(,"uid":)", JsonText(uid), "}}");
  return review;
}

}  // namespace snug::apis
