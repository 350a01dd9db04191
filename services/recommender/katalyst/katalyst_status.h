#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "libs/apis/katalyst.h"
#include "libs/forecast/advice.h"
#include "libs/resources/object_list.h"
#include "snug/v1/pod.pb.h"

// What Katalyst's two kinds should say.
namespace snug::recommender {

using Recommendations = std::vector<std::shared_ptr<const v1::Recommendation>>;

bool AsksForSnugsModel(const v1::SizingPolicy& vpa);

// The one that the VPA names, if it owns that; else the first that it owns; else null. A named one
// that cannot be read counts as owned.
const v1::Recommendation* RecommendationOf(const v1::SizingPolicy& vpa,
                                           const Recommendations& recommendations);

// The proposed sizes under the VPA's container policies, sorted as upstream sorts them.
apis::SizingList Clamp(const apis::SizingList& proposed, const v1::SizingPolicy& vpa);

// Sets `current` from the specs of `pods`. Where no pod has the container, the stored value stays.
void FillCurrent(const v1::SizingPolicy& vpa, const PodList& pods, apis::SizingList& sizes);

// `workload` is null if there is none.
ConditionList VpaConditions(const v1::SizingPolicy& vpa, const v1::Workload* workload,
                            const PodList& pods, absl::Time now);

// The model's targets as requests; nothing if none has moved. A value within a tenth of the one
// already proposed stays, since each change of a recommendation resizes or replaces every pod.
std::optional<apis::SizingList> Propose(const forecast::AdviceList& advice,
                                        const apis::SizingList& proposed);

}  // namespace snug::recommender
