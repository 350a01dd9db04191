#include "cli/commands/hpa_conversion.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>

namespace snug::cli {
namespace {

struct Target {
  std::string resource;
  // Empty for the whole pod.
  std::string container;
  int64_t percent = 0;
};

// What the HPA divides by. Nothing if it cannot compute the metric.
std::optional<Quantity> CountedRequest(const v1::Pod& pod, Resource resource,
                                       const std::string& name) {
  if (const auto whole = SizeOf(pod.pod_resources(), resource).request; whole && name.empty())
    return whole;
  std::optional<Quantity> sum;
  for (const v1::Container& container : pod.containers()) {
    if (!IsLongLived(container) || (!name.empty() && container.name() != name)) continue;
    const std::optional<Quantity> request = SizeOf(container.resources(), resource).request;
    if (!request) return std::nullopt;
    sum = sum.value_or(Quantity()) + *request;
  }
  return sum;
}

std::optional<std::string> AverageValueOf(const Target& target, const v1::Pod& pod,
                                          std::vector<std::string>& remarks) {
  const std::optional<Resource> resource = ResourceNamed(target.resource);
  if (!resource) return std::nullopt;
  const std::string what =
      absl::StrCat(target.container, target.container.empty() ? "" : ": ", target.resource);
  const Quantity request = CountedRequest(pod, *resource, target.container).value_or(Quantity());
  const Quantity value = Proportion(*resource, request, FromAmount(*resource, target.percent),
                                    FromAmount(*resource, 100));
  if (!value.IsPositive()) {
    remarks.push_back(what + " is not converted, as a request that its target needs is missing");
    return std::nullopt;
  }
  remarks.push_back(absl::StrCat(what, " from ", target.percent, "% of ", request.ToString(),
                                 " to an average of ", value.ToString()));
  return value.ToString();
}

// `convert` changes an entry of the list, and returns whether it did.
template <typename Convert>
Document PatchOfList(const apis::Kind& kind, Json object, const char* list,
                     const Convert& convert) {
  Document entries = Document::array();
  bool changed = false;
  for (const Json entry : object["spec"][list].Items()) {
    entries.push_back(Document::parse(entry.Dump()));
    changed |= convert(entry, entries.back());
  }
  if (!changed) return nullptr;
  return {{"apiVersion", std::string(kind.api_version)},
          {"kind", std::string(kind.name)},
          {"metadata",
           {{"name", object["metadata"]["name"].String()},
            {"namespace", object["metadata"]["namespace"].String()}}},
          {"spec", {{list, std::move(entries)}}}};
}

}  // namespace

ObjectList<v1::HorizontalScaler> HpasToConvert(const Workload& workload,
                                               const ClusterSnapshot& snapshot) {
  auto hpas = snapshot.view().policies().hpas().LinkedTo(workload.ns, workload.ref.name());
  std::erase_if(hpas, [&](const auto& hpa) {
    return !workloads::IsSame(hpa->target(), workload.ref) || hpa->utilizations().empty() ||
           !hpa->meta().problem().empty();
  });
  return hpas;
}

HpaConversion ConvertHpa(Json hpa, const v1::Pod& as_written) {
  HpaConversion conversion;
  conversion.patch =
      PatchOfList(apis::kHorizontalPodAutoscaler, hpa, "metrics", [&](Json metric, Document& next) {
        const char* key = metric["resource"] ? "resource" : "containerResource";
        const Json source = metric[key];
        if (!source["target"]["averageUtilization"]) return false;
        const std::optional<std::string> value =
            AverageValueOf({source["name"].String(), source["container"].String(),
                            source["target"]["averageUtilization"].Int()},
                           as_written, conversion.remarks);
        if (value) next[key]["target"] = {{"type", "AverageValue"}, {"averageValue", *value}};
        return value.has_value();
      });
  return conversion;
}

HpaConversion ConvertScaledObject(Json scaled_object, const v1::Pod& as_written) {
  HpaConversion conversion;
  conversion.patch =
      PatchOfList(kScaledObject, scaled_object, "triggers", [&](Json trigger, Document& next) {
        const Json metadata = trigger["metadata"];
        // Older versions of KEDA have the kind of target among the metadata.
        const Json type = trigger["metricType"] ? trigger["metricType"] : metadata["type"];
        Target target{trigger["type"].String(), metadata["containerName"].String()};
        if (type.Text() != "Utilization" ||
            !absl::SimpleAtoi(metadata["value"].Text(), &target.percent))
          return false;
        const std::optional<std::string> value =
            AverageValueOf(target, as_written, conversion.remarks);
        if (!value) return false;
        next["metricType"] = "AverageValue";
        next["metadata"].erase("type");
        next["metadata"]["value"] = *value;
        return true;
      });
  return conversion;
}

}  // namespace snug::cli
