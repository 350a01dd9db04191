#include "libs/planner/previous/bounds/headroom.h"

#include <algorithm>
#include <cmath>

#include <absl/strings/str_cat.h>

#include "libs/planner/previous/bounds/limit_range.h"
#include "libs/resources/pod_totals.h"

namespace snug::previous {
namespace {

// Shares of the way from one size to another are counted in these steps.
constexpr int64_t kWholeWay = int64_t{1} << 44;
// A part of a change that is smaller than this is not worth a resize, and room comes and goes.
constexpr double kLeastMove = 0.02;

Quantity ChargeUnder(const Ceiling& ceiling, const v1::Pod& pod) {
  return FindOrZero(ceiling.of_limits ? ChargedLimits(pod) : ChargedRequests(pod),
                    NameOf(ceiling.resource));
}

std::optional<Remark> Excess(const Ceiling& ceiling, const v1::Pod& pod, const v1::Pod& planned) {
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
  const Quantity target_size =
      from.request == to.request
          ? *to.limit
          : std::max(*from.limit, std::min(*to.limit, LimitFor(resource, *from.request, to)));
  return {.request = from.request, .limit = Between(resource, from.limit, target_size, share)};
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
        wanted_(wanted) {}

  std::optional<Remark> Fault(const v1::Pod& pod) const {
    for (const Ceiling& ceiling : ceilings_) {
      if (ceiling.resource != resource_) continue;
      if (std::optional<Remark> excess = Excess(ceiling, from_, pod)) return excess;
    }
    return FindPodViolation(pod, resource_, limit_ranges_);
  }

  // Holds back only what grows if that is enough, else only what shrinks, else both.
  std::optional<v1::Pod> Nearest() const {
    for (const Held held : {Held{.growth = true}, Held{.shrinking = true}, Held{true, true}}) {
      const v1::Pod start = HeldBack(held);
      if (Fault(start)) continue;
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
    if (group.size() > 1) Bisect(move, group, pod);
    for (const int index : group) Bisect(move, {index}, pod);
  }

  void Bisect(Move move, const std::vector<int>& group, v1::Pod& pod) const {
    const v1::Pod start = pod;
    const auto is_valid_at = [&](int64_t share) {
      for (const int i : group)
        SetAt(pod, i, move(resource_, SizeAt(start, i), SizeAt(wanted_, i), share));
      return !Fault(pod);
    };
    if (is_valid_at(kWholeWay)) return;
    int64_t valid = 0;
    for (int64_t step = kWholeWay / 2; step > 0; step /= 2) {
      if (is_valid_at(valid + step)) valid += step;
    }
    is_valid_at(valid);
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
};

}  // namespace

bool Grows(const v1::Pod& pod, const v1::Pod& planned) {
  for (int i = 0; i < pod.containers_size(); ++i) {
    for (const Resource resource : kResources) {
      if (IsSmaller(SizeOf(pod.containers(i).resources(), resource),
                    SizeOf(planned.containers(i).resources(), resource)))
        return true;
    }
  }
  return false;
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
    if (!nearest && fault->reason == Reason::kLimitRange) continue;
    for (int i = 0; i < pod.containers_size(); ++i) {
      SetSize(*draft.pod.mutable_containers(i)->mutable_resources(), resource,
              SizeOf((nearest ? *nearest : pod).containers(i).resources(), resource));
    }
    absl::StrAppend(&fault->detail, ", so it requests ",
                    FindOrZero(TotalRequests(draft.pod), NameOf(resource)).ToString());
    draft.remarks.push_back(*std::move(fault));
  }
}

}  // namespace snug::previous
