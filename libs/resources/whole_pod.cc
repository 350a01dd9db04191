#include "libs/resources/whole_pod.h"

#include <algorithm>

#include "libs/resources/containers.h"
#include "libs/resources/pod_totals.h"
#include "libs/resources/size.h"

namespace snug {
namespace {

// It has run since the last of them started, and has had the latest trouble of any.
void TakeInState(const v1::Container& member, bool is_first, v1::Container& whole) {
  const bool all_run =
      member.running_unix_seconds() != 0 && (is_first || whole.running_unix_seconds() != 0);
  whole.set_running_unix_seconds(
      all_run ? std::max(whole.running_unix_seconds(), member.running_unix_seconds()) : 0);
  whole.set_crashed_unix_seconds(
      std::max(whole.crashed_unix_seconds(), member.crashed_unix_seconds()));
  if (member.oom_kill().killed_unix_seconds() > whole.oom_kill().killed_unix_seconds())
    *whole.mutable_oom_kill() = member.oom_kill();
  for (const Resource resource : kResources) {
    if (RestartsFor(member, resource) && !RestartsFor(whole, resource))
      whole.add_restarts_on_resize(NameOf(resource));
  }
}

}  // namespace

v1::Pod AsOneContainer(const v1::Pod& pod) {
  v1::Pod one = pod;
  one.clear_containers();
  one.clear_observed_containers();
  one.clear_pod_resources();
  one.clear_pod_allocated();
  one.clear_pod_in_force();
  one.clear_pod_original();
  v1::Container& whole = *one.add_containers();
  whole.set_name(kWholePod);
  *whole.mutable_resources() = pod.pod_resources();
  if (pod.has_pod_original()) *whole.mutable_original() = pod.pod_original();
  const ResourceList totals = TotalRequests(pod);
  for (const Resource resource : kResources) {
    const std::string& name = NameOf(resource);
    if (!pod.pod_resources().requests().contains(name)) {
      if (totals.contains(name))
        Set(*one.mutable_overhead(), name,
            totals.at(name) + Find(pod.overhead(), name).value_or(Quantity()));
      continue;
    }
    Set(*whole.mutable_allocated(), name, Find(pod.pod_allocated(), name));
    if (pod.has_pod_in_force())
      SetSize(*whole.mutable_in_force(), resource, SizeOf(pod.pod_in_force(), resource));
  }
  bool is_first = true;
  for (const v1::Container& member : pod.containers()) {
    if (IsLongLived(member)) TakeInState(member, std::exchange(is_first, false), whole);
  }
  return one;
}

}  // namespace snug
