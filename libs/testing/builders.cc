#include "libs/testing/builders.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include "libs/testing/status.h"

namespace snug::test {

Quantity Q(absl::string_view text) { return Must(Quantity::Parse(text)); }

QuantityMap Amounts(absl::string_view text) {
  const std::pair<std::string, std::string> parts = absl::StrSplit(text, '/');
  QuantityMap amounts;
  if (parts.first != "-") Set(amounts, "cpu", Q(parts.first));
  if (parts.second != "-") Set(amounts, "memory", Q(parts.second));
  return amounts;
}

std::string Show(const ResourceList& amounts) {
  const auto show = [&](const std::string& name) {
    return amounts.contains(name) ? amounts.at(name).ToString() : "-";
  };
  return absl::StrCat(show("cpu"), "/", show("memory"));
}

std::string Show(const QuantityMap& amounts) { return Show(FromProto(amounts)); }

v1::Requirements Sizes(absl::string_view text) {
  const std::pair<std::string, std::string> parts = absl::StrSplit(text, ' ');
  v1::Requirements sizes;
  *sizes.mutable_requests() = Amounts(parts.first);
  if (!parts.second.empty()) *sizes.mutable_limits() = Amounts(parts.second);
  return sizes;
}

std::string Show(const v1::Requirements& sizes) {
  return Show(sizes.requests()) + (sizes.limits().empty() ? "" : " " + Show(sizes.limits()));
}

v1::Container& AddContainer(v1::Pod& pod, const std::string& name, absl::string_view sizes,
                            v1::ContainerRole role) {
  v1::Container& container = *pod.add_containers();
  container.set_name(name);
  container.set_role(role);
  *container.mutable_resources() = Sizes(sizes);
  return container;
}

v1::Pod RunningPod(absl::string_view sizes) {
  v1::Pod pod;
  pod.mutable_meta()->set_namespace_("shop");
  pod.mutable_meta()->set_name("web-0");
  pod.mutable_meta()->set_uid("uid-0");
  pod.set_phase(v1::POD_PHASE_RUNNING);
  pod.set_ready(true);
  pod.set_started_unix_seconds(absl::ToUnixSeconds(kNow - absl::Hours(1)));
  AddContainer(pod, "app", sizes);
  return pod;
}

void AddAdvice(v1::SizingPolicy& policy, const std::string& container, absl::string_view target,
               absl::string_view lower, absl::string_view upper) {
  v1::ContainerAdvice& advice = *policy.mutable_status()->add_advice();
  advice.set_name(container);
  *advice.mutable_target() = Amounts(target);
  *advice.mutable_lower_bound() = Amounts(lower.empty() ? target : lower);
  *advice.mutable_upper_bound() = Amounts(upper.empty() ? target : upper);
}

v1::SizingPolicy Advising(absl::string_view target, absl::string_view lower,
                          absl::string_view upper) {
  v1::SizingPolicy policy;
  policy.mutable_meta()->set_name("web");
  policy.set_mode(v1::UPDATE_MODE_IN_PLACE);
  AddAdvice(policy, "app", target, lower, upper);
  return policy;
}

std::shared_ptr<const v1::LimitRange> MakeLimitRange(const Limits& limits) {
  auto range = std::make_shared<v1::LimitRange>();
  range->mutable_meta()->set_name("house-rules");
  v1::LimitRangeItem& item = limits.per_pod ? *range->add_per_pod() : *range->add_per_container();
  *item.mutable_min() = Amounts(limits.min);
  *item.mutable_max() = Amounts(limits.max);
  *item.mutable_max_limit_request_ratio() = Amounts(limits.ratio);
  return range;
}

}  // namespace snug::test
