#include "cli/cluster/sizing_logs.h"

#include "libs/apis/fields.h"
#include "libs/base/status.h"

namespace snug::cli {

absl::StatusOr<SizingLogs> SizingLogs::Read(Session& session) {
  SizingLogs all;
  session.terminal().Progress("Reading sizinglogs");
  SNUG_RETURN_IF_ERROR(session.List(apis::kSizingLog, session.ns(), [&](Json object) {
    absl::StatusOr<apis::SizingLog> log = apis::SizingLogFromJson(object);
    if (!log.ok()) {
      return session.Note(absl::StrCat("SizingLog ", KeyOf(apis::ReadMeta(object)).ToString(),
                                       " is malformed: ", log.status().message()));
    }
    ObjectKey key{log->meta.namespace_(), log->target.name()};
    all.logs_.emplace(std::move(key), *std::move(log));
  }));
  return all;
}

const apis::SizingLog* SizingLogs::Of(const Workload& workload) const {
  const auto [first, last] = logs_.equal_range({workload.ns, workload.ref.name()});
  const auto found = std::find_if(first, last, [&](const auto& entry) {
    return workloads::IsSame(entry.second.target, workload.ref);
  });
  return found == last ? nullptr : &found->second;
}

std::vector<const apis::SizingLog*> SizingLogs::All() const {
  std::vector<const apis::SizingLog*> all;
  all.reserve(logs_.size());
  for (const auto& [key, log] : logs_) all.push_back(&log);
  return all;
}

}  // namespace snug::cli
