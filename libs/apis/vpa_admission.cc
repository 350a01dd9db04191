#include "libs/apis/vpa_admission.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "libs/apis/fields.h"

namespace snug::apis {
namespace {

class Validator {
 public:
  Verdict Validate(Json spec) {
    Expect(spec["targetRef"].IsObject(), "spec.targetRef", "is required");
    Expect(spec["recommenders"].Items().size() <= 1, "spec.recommenders",
           "may have at most one entry");
    CheckUpdatePolicy(spec["updatePolicy"]);
    CheckBoost(spec["startupBoost"]["cpu"], "spec.startupBoost.cpu");
    int index = 0;
    for (const Json entry : spec["resourcePolicy"]["containerPolicies"].Items()) {
      CheckContainer(entry, absl::StrCat("spec.resourcePolicy.containerPolicies[", index++, "]"));
    }
    if (!faults_.empty()) return {.denial = absl::StrJoin(faults_, "; ")};
    if (spec["updatePolicy"]) return {.warning = warning_};
    return {
        .patch = R"([{"op":"add","path":"/spec/updatePolicy","value":{"updateMode":"Recreate"}}])",
        .warning = warning_};
  }

 private:
  void CheckUpdatePolicy(Json update) {
    if (!update) return;
    Expect(update["updateMode"].IsString(), "spec.updatePolicy.updateMode", "is required");
    if (update["updateMode"].Text() == "Auto")
      warning_ =
          "updateMode Auto is deprecated and means Recreate; InPlaceOrRecreate avoids most "
          "evictions";
    ExpectPositive(update, "spec.updatePolicy", "minReplicas");
    ExpectPositive(update, "spec.updatePolicy", "evictAfterOOMSeconds");
  }

  void CheckBoost(Json cpu, const std::string& path) {
    if (!cpu) return;
    const bool by_factor = cpu["type"].Text() == "Factor";
    Expect(static_cast<bool>(cpu["factor"]) == by_factor, path + ".factor",
           "goes with type Factor, and only with that");
    Expect(static_cast<bool>(cpu["quantity"]) != by_factor, path + ".quantity",
           "goes with type Quantity, and only with that");
    ExpectPositive(cpu, path, "factor");
    if (const auto extra = Read(cpu["quantity"], path + ".quantity"))
      Expect(extra->AsStored() == *extra, path + ".quantity", "must be whole millicores");
  }

  void CheckContainer(Json entry, const std::string& path) {
    Expect(!entry["containerName"].Text().empty(), path + ".containerName", "is required");
    Expect(entry["mode"].Text() != "Off" || entry["controlledValues"].Text() != "RequestsAndLimits",
           path + ".controlledValues", "cannot be RequestsAndLimits when the mode is Off");
    for (const absl::string_view resource : {"cpu", "memory"}) {
      const std::string max_path = absl::StrCat(path, ".maxAllowed.", resource);
      const auto min =
          Read(entry["minAllowed"][resource], absl::StrCat(path, ".minAllowed.", resource));
      const auto max = Read(entry["maxAllowed"][resource], max_path);
      if (min && max) Expect(*min <= *max, max_path, "is below minAllowed");
    }
    for (const Json name : entry["controlledResources"].Items()) {
      if (name.Text() != "cpu" && name.Text() != "memory")
        warning_ = absl::StrCat("only cpu and memory can be controlled, not ", name.Dump());
    }
    if (const auto ratio = Read(entry["oomBumpUpRatio"], path + ".oomBumpUpRatio"))
      Expect(*ratio >= Quantity::FromMillis(1000), path + ".oomBumpUpRatio", "must be at least 1");
    Read(entry["oomMinBumpUp"], path + ".oomMinBumpUp");
    ExpectPositive(entry, path, "memoryAggregationIntervalSeconds");
    ExpectPositive(entry, path, "memoryAggregationIntervalCount");
    CheckBoost(entry["startupBoost"]["cpu"], path + ".startupBoost.cpu");
  }

  // Nothing if it is missing, or is a fault.
  std::optional<Quantity> Read(Json value, const std::string& path) {
    if (!value) return std::nullopt;
    const absl::StatusOr<Quantity> quantity = ReadQuantity(value);
    if (quantity.ok() && *quantity >= Quantity()) return *quantity;
    Expect(false, path, quantity.ok() ? "must not be negative" : quantity.status().message());
    return std::nullopt;
  }

  void ExpectPositive(Json parent, const std::string& path, absl::string_view field) {
    Expect(!parent[field] || parent[field].Int() > 0, absl::StrCat(path, ".", field),
           "must be at least 1");
  }

  void Expect(bool holds, absl::string_view path, absl::string_view fault) {
    if (!holds) faults_.push_back(absl::StrCat(path, ": ", fault));
  }

  std::vector<std::string> faults_;
  std::string warning_;
};

}  // namespace

Verdict ValidateVpaObject(Json object) { return Validator().Validate(object["spec"]); }

}  // namespace snug::apis
