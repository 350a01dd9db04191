#include "libs/apis/admission.h"

#include <absl/strings/escaping.h>
#include <nlohmann/json.hpp>

#include "libs/apis/fields.h"
#include "libs/base/status.h"

namespace snug::apis {

absl::StatusOr<AdmissionRequest> ReadAdmissionRequest(absl::string_view body) {
  SNUG_ASSIGN_OR_RETURN(JsonDocument review, JsonDocument::Parse(body));
  const Json request = review["request"];
  if (request["uid"].Text().empty()) return Invalid("request.uid is missing");
  return AdmissionRequest{.review = std::move(review),
                          .uid = request["uid"].String(),
                          .ns = request["namespace"].String(),
                          .creates_pod = request["operation"].Text() == "CREATE" &&
                                         request["kind"]["group"].Text().empty() &&
                                         request["kind"]["kind"].Text() == "Pod" &&
                                         request["subResource"].Text().empty(),
                          .object = request["object"]};
}

std::string AllowResponse(const std::string& uid, const std::string& patch) {
  nlohmann::json response = {{"uid", uid}, {"allowed", true}};
  if (!patch.empty()) {
    response["patchType"] = "JSONPatch";
    response["patch"] = absl::Base64Escape(patch);
  }
  return Serialize({{"apiVersion", "admission.k8s.io/v1"},
                    {"kind", "AdmissionReview"},
                    {"response", std::move(response)}});
}

}  // namespace snug::apis
