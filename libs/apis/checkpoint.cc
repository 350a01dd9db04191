#include "libs/apis/checkpoint.h"

#include <algorithm>

#include <absl/strings/numbers.h>

#include "libs/apis/fields.h"
#include "libs/base/status.h"

namespace snug::apis {
namespace {

constexpr int kBuckets = 176;

int64_t ReadUnixMillis(Json timestamp) { return ReadUnixSeconds(timestamp) * 1000; }

// The buckets are stored as whole numbers in proportion, beside their true total.
absl::Status ReadHistogram(Json stored, v1::SavedHistogram& histogram) {
  double total = 0;
  if (const Json text = stored["totalWeight"];
      text && (!absl::SimpleAtod(text.Dump(), &total) || total < 0))
    return Invalid("totalWeight is ", text.Dump());
  histogram.set_reference_unix_millis(ReadUnixMillis(stored["referenceTimestamp"]));
  auto& weights = *histogram.mutable_weights();
  double sum = 0;
  for (const auto& [key, weight] : stored["bucketWeights"].Members()) {
    int bucket = 0;
    if (!absl::SimpleAtoi(key, &bucket) || bucket < 0 || bucket >= kBuckets || weight.Int() < 0)
      return Invalid("bucketWeights has \"", key, "\": ", weight.Dump());
    weights.Resize(std::max(weights.size(), bucket + 1), 0);
    weights[bucket] = static_cast<double>(weight.Int());
    sum += weights[bucket];
  }
  if (sum == 0) weights.Clear();
  for (double& weight : weights) weight *= total / sum;
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::Checkpoint> CheckpointFromJson(Json object) {
  const Json status = object["status"];
  if (status["version"].Text() != "v3")
    return Invalid("status.version is \"", status["version"].Text(), "\", not v3");
  v1::Checkpoint checkpoint;
  checkpoint.set_vpa(object["spec"]["vpaObjectName"].String());
  checkpoint.set_container(object["spec"]["containerName"].String());
  if (checkpoint.container().empty()) return Invalid("spec.containerName is missing");
  v1::SavedPercentileModel& model = *checkpoint.mutable_model();
  model.set_first_cpu_unix_millis(ReadUnixMillis(status["firstSampleStart"]));
  model.set_last_cpu_unix_millis(ReadUnixMillis(status["lastSampleStart"]));
  model.set_cpu_samples(status["totalSamplesCount"].Int());
  SNUG_RETURN_IF_ERROR(Annotate(ReadHistogram(status["cpuHistogram"], *model.mutable_cores()),
                                "status.cpuHistogram"));
  SNUG_RETURN_IF_ERROR(
      Annotate(ReadHistogram(status["memoryHistogram"], *model.mutable_peak_bytes()),
               "status.memoryHistogram"));
  return checkpoint;
}

}  // namespace snug::apis
