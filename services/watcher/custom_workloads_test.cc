#include "services/watcher/custom_workloads.h"

#include <absl/strings/str_cat.h>
#include <gmock/gmock.h>

#include "libs/bus/messages.h"
#include "services/watcher/owned_objects.h"
#include "snug/v1/pod.pb.h"

namespace snug::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

workloads::CustomReference Thing(const std::string& name, const std::string& ns = "shop") {
  return {ns, workloads::Ref("Thing", name, "example.com"), "example.com/v1", "uid-" + name};
}

v1::ObjectMeta OwnedBy(const std::string& owner) {
  v1::ObjectMeta meta;
  meta.set_namespace_("shop");
  if (owner.empty()) return meta;
  *meta.mutable_controller() = Thing(owner).ref;
  meta.set_controller_api_version(Thing(owner).api_version);
  meta.set_controller_uid(Thing(owner).uid);
  return meta;
}

class CustomWorkloadsTest : public testing::Test {
 protected:
  // Reads what is due, and what follows from that. Returns the names.
  std::vector<std::string> ReadAll(const std::function<std::string(const std::string&)>& owner_of) {
    std::vector<std::string> read;
    for (auto due = Follow(); !due.empty(); due = Follow()) {
      for (const ObjectKey& key : due) {
        v1::Workload workload;
        *workload.mutable_meta() =
            OwnedBy(owner_of(read.emplace_back(custom.Find(key)->target.ref.name())));
        custom.Note(key, workload);
      }
    }
    return read;
  }
  std::vector<ObjectKey> Follow() { return custom.Follow(named, now); }
  static std::string AUnderB(const std::string& name) { return name == "a" ? "b" : ""; }

  watcher::CustomWorkloads custom;
  watcher::CustomWorkloads::Named named{.owners = {Thing("a")}};
  Instant now = Instant::Now();
};

TEST_F(CustomWorkloadsTest, TheFirstListWaitsForTheWholeChain) {
  v1::Workload a;
  *a.mutable_meta() = OwnedBy("b");
  custom.Note(Follow().at(0), a);
  EXPECT_THAT(Follow(), ElementsAre(Thing("b").Key()));
  EXPECT_EQ(custom.List(), std::nullopt);
  custom.Note(Thing("b").Key(), v1::Workload());
  named.owners.push_back(Thing("late"));
  Follow();
  EXPECT_THAT(custom.List().value(), SizeIs(2));
}

TEST_F(CustomWorkloadsTest, ACycleOrAnEndlessChainCostsFewReads) {
  EXPECT_THAT(ReadAll([](const std::string& name) { return name == "a" ? "b" : "a"; }),
              ElementsAre("a", "b"));
  named.owners = {Thing("x")};
  EXPECT_THAT(ReadAll([](const std::string& name) { return name + "x"; }), SizeIs(9));
}

TEST_F(CustomWorkloadsTest, AMiddleLinkOutlastsItsLastPodForAWhile) {
  ReadAll(AUnderB);
  named = {.by_vpas = {Thing("b")}};
  now = now + absl::Minutes(9);
  EXPECT_THAT(Follow(), IsEmpty());
  EXPECT_NE(custom.Find(Thing("a").Key()), nullptr);
  now = now + absl::Minutes(1);
  Follow();
  EXPECT_EQ(custom.Find(Thing("a").Key()), nullptr);
  EXPECT_NE(custom.Find(Thing("b").Key()), nullptr);
}

TEST_F(CustomWorkloadsTest, AnOutageChangesNothingAndAnAnswerDoes) {
  ReadAll(AUnderB);
  EXPECT_FALSE(custom.Note(Thing("a").Key(), absl::UnavailableError("down")).changed);
  EXPECT_TRUE(custom.Note(Thing("a").Key(), absl::NotFoundError("gone")).changed);
  Follow();
  EXPECT_THAT(custom.List().value(), SizeIs(1));
}

TEST_F(CustomWorkloadsTest, ANamespaceWithManyOwnersSlowsOnlyItsOwnReads) {
  for (int i = 0; i < 3000; ++i) named.owners.push_back(Thing(absl::StrCat(i), "ci"));
  Follow();
  EXPECT_EQ(custom.Note(Thing("0", "ci").Key(), v1::Workload()).again, absl::Minutes(10));
  EXPECT_EQ(custom.Note(Thing("a").Key(), v1::Workload()).again, absl::Minutes(1));
}

TEST(OwnedObjectsTest, AnOwnerCountsWhileOneOfItsPodsHasNotFinished) {
  watcher::OwnedObjects owned;
  v1::Pod pod;
  *pod.mutable_meta() = OwnedBy("a");
  owned.Replace(apis::kPod, {{{"shop", "1"}, bus::Encode(pod)}, {{"shop", "2"}, bus::Encode(pod)}});
  EXPECT_FALSE(owned.Owners().has_value());
  for (const apis::Kind& kind : workloads::kKinds) owned.Replace(kind, {});
  int changes = 0;
  owned.OnChange([&] { ++changes; });

  owned.Update(apis::kPod, {"shop", "1"}, std::nullopt);
  owned.Update(apis::kPod, {"shop", "2"}, bus::Encode(pod));
  EXPECT_THAT(owned.Owners().value(), SizeIs(1));
  EXPECT_EQ(changes, 0);
  pod.set_phase(v1::POD_PHASE_FINISHED);
  owned.Update(apis::kPod, {"shop", "2"}, bus::Encode(pod));
  EXPECT_THAT(owned.Owners().value(), IsEmpty());
  EXPECT_EQ(changes, 1);
}

}  // namespace
}  // namespace snug::test
