#include "cli/report/pools.h"

namespace snug::cli {

std::vector<savings::PoolOutlook> PoolRows(savings::PoolSurvey survey,
                                           const ClusterSnapshot& snapshot,
                                           const std::vector<WorkloadRow>& workloads,
                                           absl::Time now) {
  std::map<std::string, savings::PodPromises> promises;
  for (const WorkloadRow& row : workloads)
    promises[row.ns].insert(row.promises.begin(), row.promises.end());
  std::map<std::string, PodList> by_namespace;
  for (const auto& pod : snapshot.Pods()) by_namespace[pod->meta().namespace_()].push_back(pod);
  for (const auto& [ns, pods] : by_namespace) {
    for (v1::PodsAlike& each :
         savings::SurveyPods(pods, promises[ns], snapshot.view().policies(),
                             std::bind_front(&ClusterSnapshot::InputsFor, &snapshot), now))
      survey.AddPods(std::move(each));
  }
  return survey.Pools(snapshot.ListAll<v1::Node>(apis::kNode),
                      snapshot.ListAll<v1::Namespace>(apis::kNamespace));
}

}  // namespace snug::cli
