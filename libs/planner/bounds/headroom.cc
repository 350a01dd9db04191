#include "libs/planner/bounds/headroom.h"

#include <algorithm>
#include <cmath>
#include <span>

#include <absl/strings/str_cat.h>

#include "libs/planner/actions/resize.h"
#include "libs/planner/bounds/limit_range.h"
#include "libs/planner/bounds/qos.h"
#include "libs/planner/conditions.h"
#include "libs/planner/targets/zeropod.h"
#include "libs/resources/pod_totals.h"
#include "libs/resources/qos.h"
#include "libs/resources/whole_pod.h"

namespace snug::planner {
namespace {

// Shares of the way from one size to another are counted in these steps.
constexpr int64_t kWholeWay = int64_t{1} << 44;
// A part of a change that is smaller than this is not worth a resize, and headroom comes and goes.
constexpr double kLeastMove = 0.02;
// Each try reads the whole pod, so more containers than this move only in batches.
constexpr size_t kMostMovedAlone = 8;

Quantity ChargeUnder(const Ceiling& ceiling, const v1::Pod& pod) {
  return FindOrZero(ceiling.of_limits ? ChargedLimits(pod) : ChargedRequests(pod),
                    NameOf(ceiling.resource));
}

std::optional<Remark> ExcessOfOneLimit(const Ceiling& ceiling, const v1::Pod& pod,
                                       const v1::Pod& planned) {
  for (int i = 0; i < pod.containers_size(); ++i) {
    const std::optional<Quantity> limit =
        SizeOf(planned.containers(i).resources(), ceiling.resource).limit;
    if (!limit || *limit <= ceiling.most ||
        limit <= SizeOf(pod.containers(i).resources(), ceiling.resource).limit)
      continue;
    return Remark{
        ceiling.reason, pod.containers(i).name(),
        absl::StrCat("a ", NameOf(ceiling.resource), " limit of ", limit->ToString(),
                     " is more than the ", ceiling.most.ToString(), " of ", ceiling.source)};
  }
  return std::nullopt;
}

std::optional<Remark> Excess(const Ceiling& ceiling, const v1::Pod& pod, const v1::Pod& planned) {
  if (ceiling.per_container) return ExcessOfOneLimit(ceiling, pod, planned);
  const Quantity wanted = ChargeUnder(ceiling, planned);
  if (wanted <= ceiling.most || wanted <= ChargeUnder(ceiling, pod)) return std::nullopt;
  return Remark{ceiling.reason, "",
                absl::StrCat(NameOf(ceiling.resource), ceiling.of_limits ? " limits" : " requests",
                             " of ", wanted.ToString(), " are more than the ",
                             std::max(ceiling.most, Quantity()).ToString(), " that ",
                             ceiling.source, " leaves the pod")};
}

Quantity Between(Resource resource, const std::optional<Quantity>& from,
                 const std::optional<Quantity>& to, int64_t share) {
  const auto amount = [&](const std::optional<Quantity>& value) {
    return absl::int128(ToAmount(resource, value.value_or(Quantity())));
  };
  return FromAmount(resource,
                    Saturate(amount(from) + ((amount(to) - amount(from)) * share / kWholeWay)));
}

// The limit that goes with `request` by the ratio of `size`.
Quantity LimitFor(Resource resource, const Quantity& request, const Size& size) {
  if (!size.request || !size.request->IsPositive()) return request;
  return Proportion(resource, size.limit.value_or(*size.request), request, *size.request);
}

// First the request moves, and a limit grows no more than it must. No ratio on the way is above
// those at the two ends.
Size MoveRequest(Resource resource, const Size& from, const Size& to, int64_t share) {
  const Quantity request = Between(resource, from.request, to.request, share);
  if (request == from.request.value_or(Quantity())) return from;
  if (!to.limit) return {.request = request};
  const Quantity limit = request > from.request ? from.limit.value_or(request)
                                                : std::max(LimitFor(resource, request, from),
                                                           LimitFor(resource, request, to));
  return {.request = request,
          .limit = std::max(request, std::min(limit, from.limit.value_or(limit)))};
}

// Then the limit goes where that request would have it.
Size MoveLimit(Resource resource, const Size& from, const Size& to, int64_t share) {
  if (!from.request || !from.limit || !to.limit) return from;
  const Quantity aim =
      from.request == to.request
          ? *to.limit
          : std::max(*from.limit, std::min(*to.limit, LimitFor(resource, *from.request, to)));
  return {.request = from.request, .limit = Between(resource, from.limit, aim, share)};
}

// Looks for the valid size that is nearest to the wanted one, in one resource.
class Approach {
 public:
  Approach(Resource resource, const Ceilings& ceilings, const LimitRanges& limit_ranges,
           const v1::Pod& from, const v1::Pod& wanted)
      : resource_(resource),
        ceilings_(ceilings),
        limit_ranges_(limit_ranges),
        from_(from),
        wanted_(wanted),
        keeps_whole_cpus_(resource == Resource::kCpu && QosClassOf(from) == QosClass::kGuaranteed &&
                          QosClassOf(wanted) == QosClass::kGuaranteed) {
    const std::array charged{ChargedRequests(from), ChargedLimits(from)};
    for (const Ceiling& ceiling : ceilings) {
      if (ceiling.resource != resource || ceiling.per_container) continue;
      const size_t side = ceiling.of_limits ? 1 : 0;
      const Quantity most = std::max(ceiling.most, FindOrZero(charged.at(side), NameOf(resource)));
      most_.at(side) = std::min(most, most_.at(side).value_or(most));
    }
  }

  std::optional<Remark> FirstExcess(const v1::Pod& pod) const {
    for (const Ceiling& ceiling : ceilings_) {
      if (ceiling.resource != resource_) continue;
      if (std::optional<Remark> excess = Excess(ceiling, from_, pod)) return excess;
    }
    return std::nullopt;
  }

  std::optional<Remark> Fault(const v1::Pod& pod) const {
    if (std::optional<Remark> excess = FirstExcess(pod)) return excess;
    return FindPodViolation(pod, resource_, limit_ranges_);
  }

  // Holds back only what grows if that is enough, else only what shrinks, else both.
  std::optional<v1::Pod> Nearest() const {
    for (const Held held : {Held{.growth = true}, Held{.shrinking = true}, Held{true, true}}) {
      const v1::Pod start = HeldBack(held);
      if (!IsValid(start)) continue;
      v1::Pod nearest = start;
      // A sleeper only remembers what it gets, so it takes what the others leave.
      for (const bool asleep : {false, true}) {
        for (const Move move : {MoveRequest, MoveLimit}) Advance(move, asleep, nearest);
      }
      return IsWorthIt(start, nearest) ? nearest : start;
    }
    return std::nullopt;
  }

 private:
  using Move = Size (*)(Resource, const Size& from, const Size& to, int64_t share);

  struct Held {
    bool growth = false;
    bool shrinking = false;
  };

  // Says the same as `!Fault`, with one sum however many ceilings there are.
  bool IsValid(const v1::Pod& pod) const {
    const auto& [requests, limits] = most_;
    const std::string& name = NameOf(resource_);
    return (!requests || FindOrZero(ChargedRequests(pod), name) <= *requests) &&
           (!limits || FindOrZero(ChargedLimits(pod), name) <= *limits) &&
           std::ranges::none_of(ceilings_,
                                [&](const Ceiling& ceiling) {
                                  return ceiling.resource == resource_ && ceiling.per_container &&
                                         ExcessOfOneLimit(ceiling, from_, pod);
                                }) &&
           !FindPodViolation(pod, resource_, limit_ranges_);
  }

  Size SizeAt(const v1::Pod& pod, int index) const {
    return SizeOf(pod.containers(index).resources(), resource_);
  }
  void SetAt(v1::Pod& pod, int index, const Size& size) const {
    SetSize(*pod.mutable_containers(index)->mutable_resources(), resource_, size);
  }

  v1::Pod HeldBack(Held held) const {
    v1::Pod pod = wanted_;
    for (int i = 0; i < pod.containers_size(); ++i) {
      if (IsSmaller(SizeAt(from_, i), SizeAt(wanted_, i)) ? held.growth : held.shrinking)
        SetAt(pod, i, SizeAt(from_, i));
    }
    return pod;
  }

  // All containers go the same share of their way. Then each goes on for as far as it can alone.
  void Advance(Move move, bool asleep, v1::Pod& pod) const {
    std::vector<int> group;
    for (int i = 0; i < pod.containers_size(); ++i) {
      if ((pod.containers(i).activity() == v1::ACTIVITY_ASLEEP) == asleep &&
          SizeAt(pod, i) != SizeAt(wanted_, i))
        group.push_back(i);
    }
    if (group.size() > 1 && Bisect(move, group, kWholeWay / 2, pod)) return;
    const size_t batch = (group.size() + kMostMovedAlone - 1) / kMostMovedAlone;
    for (size_t first = 0; first < group.size(); first += batch) {
      // A batch goes all the way or stays.
      Bisect(move, std::span(group).subspan(first, std::min(batch, group.size() - first)),
             batch == 1 ? kWholeWay / 2 : 0, pod);
    }
  }

  // Returns whether the group went the whole way.
  bool Bisect(Move move, std::span<const int> group, int64_t first_step, v1::Pod& pod) const {
    std::vector<Size> start;
    for (const int index : group) start.push_back(SizeAt(pod, index));
    std::vector<Size> sizes(group.size());
    const auto put = [&](const std::vector<Size>& all) {
      for (size_t i = 0; i < group.size(); ++i) SetAt(pod, group[i], all[i]);
    };
    std::vector<Size> wanted;
    for (const int index : group) wanted.push_back(SizeAt(wanted_, index));
    // The later steps are finer than a millicore or a byte, and repeat a verdict.
    std::array<std::vector<Size>, 2> judged;
    const auto is_valid_at = [&](int64_t share) {
      for (size_t i = 0; i < group.size(); ++i)
        sizes[i] = InWholeCpus(move(resource_, start[i], wanted[i], share), start[i], group[i]);
      if (sizes == judged[0] || sizes == judged[1]) return sizes == judged[1];
      put(sizes);
      const bool is_valid = IsValid(pod);
      judged.at(is_valid ? 1 : 0) = sizes;
      return is_valid;
    };
    if (is_valid_at(kWholeWay)) return true;
    int64_t valid = 0;
    for (int64_t step = first_step; step > 0; step /= 2) {
      if (is_valid_at(valid + step)) valid += step;
    }
    is_valid_at(valid);
    put(sizes);
    return false;
  }

  // Growth that stops short gives up its part of a CPU, or the pod would lose its own cores.
  Size InWholeCpus(const Size& size, const Size& before, int index) const {
    if (!keeps_whole_cpus_ || size == SizeAt(wanted_, index) || size.limit <= before.limit ||
        !HasWholeCpus(wanted_.containers(index)))
      return size;
    const Quantity whole = Quantity::FromMillis(size.limit.value().Millis() / 1000 * 1000);
    return whole > before.limit ? Size{whole, whole} : before;
  }

  bool IsWorthIt(const v1::Pod& start, const v1::Pod& pod) const {
    const auto moves = [&](const ResourceList& before, const ResourceList& after) {
      const double a = FindOrZero(before, NameOf(resource_)).ToDouble();
      const double b = FindOrZero(after, NameOf(resource_)).ToDouble();
      return std::abs(a - b) > kLeastMove * std::max(a, b);
    };
    return moves(TotalRequests(start), TotalRequests(pod)) ||
           moves(TotalLimits(start), TotalLimits(pod));
  }

  const Resource resource_;
  const Ceilings& ceilings_;
  const LimitRanges& limit_ranges_;
  const v1::Pod& from_;
  const v1::Pod& wanted_;
  const bool keeps_whole_cpus_;
  // The most that the pod may be charged in requests, and in limits.
  std::array<std::optional<Quantity>, 2> most_;
};

void FitCeilings(const PlanContext& context, bool is_replacement, Draft& draft) {
  const auto& [pod, inputs, now] = context;
  if (!Grows(pod, draft.pod)) return;
  const v1::Pod wanted = draft.pod;
  const bool can_grow_later = !context.running() && UnderVpa(context, draft) &&
                              ResizesInPlace(context.policy()) && !WhyNotInPlace(pod, inputs) &&
                              QosClassOf(pod) == QosClassOf(wanted) &&
                              std::ranges::all_of(pod.containers(), [](const v1::Container& each) {
                                return each.restarts_on_resize().empty();
                              });
  Ceilings ceilings = inputs.headroom({&wanted, inputs.trigger, draft.facts.urgent, is_replacement,
                                       can_grow_later, draft.facts.rescues});
  for (Ceiling& ceiling : ceilings) {
    if (inputs.stale && !draft.facts.urgent && ceiling.only_snug_enforces)
      ceiling = {
          .resource = ceiling.resource, .reason = Reason::kStaleView, .source = "a stale view"};
  }
  StayWithin(ceilings, inputs.limit_ranges, pod, draft);
  if (draft.facts.rescues || draft.facts.awaits.Has(Awaited::kRoom))
    RaiseLimitsAlone(wanted, ceilings, context, draft);
  RememberShortfall(pod, wanted, draft.pod);
}

}  // namespace

void FitPodLimitRange(const PlanContext& context, Draft& draft) {
  StayWithin({}, context.inputs.limit_ranges, *draft.awake, draft);
}

void FitHeadroom(const PlanContext& context, Draft& draft) {
  FitCeilings(context, /*is_replacement=*/context.inputs.Record().has_round(), draft);
}

void FitHeadroomOfReplacement(const PlanContext& context, Draft& draft) {
  FitCeilings(context, /*is_replacement=*/true, draft);
}

void RaiseLimitsAlone(const v1::Pod& wanted, const Ceilings& ceilings, const PlanContext& context,
                      Draft& draft) {
  if (QosClassOf(context.pod) == QosClass::kGuaranteed &&
      QosClassOf(wanted) == QosClass::kGuaranteed)
    return;
  const v1::Pod reached = draft.pod;
  for (const Resource resource : kResources) {
    const Range range = ContainerRange(context.inputs.limit_ranges, resource);
    for (int i = 0; i < wanted.containers_size(); ++i) {
      v1::Requirements& resources = *draft.pod.mutable_containers(i)->mutable_resources();
      const auto [request, limit] = SizeOf(resources, resource);
      const std::optional<Quantity> aim = SizeOf(wanted.containers(i).resources(), resource).limit;
      if (!request || !aim || aim <= limit) continue;
      const Quantity valid = std::min(*aim, range.LargestLimit(resource, *request).value_or(*aim));
      SetSize(resources, resource, {request, std::max(limit, std::optional(valid))});
    }
  }
  StayWithin(ceilings, context.inputs.limit_ranges, reached, draft);
}

bool Grows(const v1::Pod& pod, const v1::Pod& planned) {
  const auto a_container_grows = [](const v1::Pod& from, const v1::Pod& to) {
    for (int i = 0; i < from.containers_size(); ++i) {
      for (const Resource resource : kResources) {
        if (IsSmaller(SizeOf(from.containers(i).resources(), resource),
                      SizeOf(to.containers(i).resources(), resource)))
          return true;
      }
    }
    return false;
  };
  return pod.has_pod_resources() ? a_container_grows(AsOneContainer(pod), AsOneContainer(planned))
                                 : a_container_grows(pod, planned);
}

std::optional<Remark> FindExcess(const Ceilings& ceilings, const v1::Pod& pod,
                                 const v1::Pod& planned) {
  for (const Ceiling& ceiling : ceilings) {
    if (std::optional<Remark> excess = Excess(ceiling, pod, planned)) return excess;
  }
  return std::nullopt;
}

void StayWithin(const Ceilings& ceilings, const LimitRanges& limit_ranges, const v1::Pod& pod,
                Draft& draft) {
  if (!Resizes(pod, draft.pod)) return;
  for (const Resource resource : kResources) {
    const Approach approach(resource, ceilings, limit_ranges, pod, draft.pod);
    std::optional<Remark> fault = approach.Fault(draft.pod);
    if (!fault) continue;
    const std::optional<v1::Pod> nearest = approach.Nearest();
    if (!nearest && !approach.FirstExcess(draft.pod)) continue;
    for (int i = 0; i < pod.containers_size(); ++i) {
      SetSize(*draft.pod.mutable_containers(i)->mutable_resources(), resource,
              SizeOf((nearest ? *nearest : pod).containers(i).resources(), resource));
    }
    absl::StrAppend(&fault->detail, ", so it requests ",
                    FindOrZero(TotalRequests(draft.pod), NameOf(resource)).ToString());
    draft.Note(*std::move(fault));
  }
}

}  // namespace snug::planner
