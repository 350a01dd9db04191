#include "libs/promql/pod_names.h"

#include <regex>

#include <gtest/gtest.h>

namespace snug::promql {
namespace {

TEST(PodNamePatternTest, MatchesAWorkloadsPodsAndNotItsNeighbours) {
  const std::string long_name(52, 'a');
  const struct {
    std::string kind;
    std::string name;
    std::string pod;
    bool matches;
  } cases[] = {
      {"Deployment", "web", "web-7d4b9c8f6d-x2x5z", true},
      {"Deployment", "web", "web-api-7d4b9c8f6d-x2x5z", false},
      {"Deployment", "web", "web-db-x2x5z", false},
      {"Deployment", "web", "web-0", false},
      {"Deployment", "web", "web-29976545-x2x5z", false},
      {"Deployment", "web", "web-sqlsrv-x2x5z", false},
      {"Deployment", "a.b", "axb-7d4b9c8f6d-x2x5z", false},
      {"Deployment", long_name, long_name + "-7d4b9x2x5z", true},
      {"Deployment", long_name, long_name + "-b-7d4x2x5z", false},
      {"StatefulSet", "db", "db-12", true},
      {"StatefulSet", "db", "db-backup-0", false},
      {"DaemonSet", "agent", "agent-x2x5z", true},
      {"DaemonSet", "agent", "agent-7d4b9c8f6d-x2x5z", false},
      {"DaemonSet", long_name + "bbbbbbbb", long_name + "bbbbbbx2x5z", true},
      {"CronJob", "report", "report-29540160-x2x5z", true},
      {"CronJob", "report", "report-2-x2x5z", false},
      {"Job", "train", "train-3-x2x5z", true},
      {"Rollout", "web", "web-7d4b9c8f6d-x2x5z", true},
  };
  for (const auto& [kind, name, pod, matches] : cases) {
    const std::regex pattern(PodNamePattern(kind, name));
    EXPECT_EQ(std::regex_match(pod, pattern), matches) << kind << ' ' << pod;
  }
}

}  // namespace
}  // namespace snug::promql
