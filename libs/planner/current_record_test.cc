#include "libs/planner/current_record.h"

#include <absl/strings/str_join.h>
#include <gmock/gmock.h>

#include "libs/settings/settings.h"
#include "libs/testing/builders.h"

namespace snug::test {
namespace {

std::string EntriesOf(const v1::SizingRecord& record) {
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  v1::SizingRecord::GetReflection()->ListFields(record, &fields);
  return absl::StrJoin(fields, " ",
                       [](std::string* out, const auto* each) { *out += each->name(); });
}

TEST(CurrentRecordTest, EachKindOfEntryHasItsTime) {
  const int64_t then = absl::ToUnixSeconds(kNow);
  const auto record = std::make_shared<v1::SizingRecord>();
  record->add_rescues()->set_killed_unix_seconds(then);
  record->mutable_canary()->set_started_unix_seconds(then);
  record->add_rollbacks()->set_rolled_back_unix_seconds(then);
  record->add_refused()->set_refused_unix_seconds(then);
  record->mutable_round()->add_permits()->set_granted_unix_seconds(then);
  record->add_cpu_raises()->set_killed_unix_seconds(then);
  record->add_fills()->set_seen_unix_seconds(then);
  const auto after = [&](absl::Duration span) {
    return planner::WithoutExpired(record, *settings::Defaults(), kNow + span);
  };
  EXPECT_EQ(after(absl::Minutes(59)), record);
  EXPECT_EQ(EntriesOf(*after(absl::Hours(1))), "rescues canary rollbacks refused cpu_raises fills");
  EXPECT_EQ(EntriesOf(*after(absl::Hours(25))), "rescues cpu_raises fills");
  EXPECT_EQ(EntriesOf(*after(absl::Hours(8 * 24))), "");
}

}  // namespace
}  // namespace snug::test
