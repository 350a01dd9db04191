#include "libs/kube/reflector.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/substitute.h>

#include "libs/http/server.h"
#include "libs/testing/status.h"

namespace snug::kube {
namespace {

using test::Must;
using testing::ElementsAre;

constexpr Instant kStart(absl::ZeroDuration());
constexpr RelistPolicy::WatchEnd kOnTime{.on_time = true, .server_has_revision = true};
constexpr RelistPolicy::WatchEnd kEarly{.server_has_revision = true};

TEST(RelistPolicyTest, ResumesAWatchThatHasRunItsTime) {
  EXPECT_FALSE(RelistPolicy().MustList(kOnTime, kStart));
}

TEST(RelistPolicyTest, AlwaysListsIfTheServerIsAwayOrBehind) {
  RelistPolicy policy;
  EXPECT_TRUE(policy.MustList({.on_time = true}, kStart));
  EXPECT_TRUE(policy.MustList(kEarly, kStart));
  EXPECT_TRUE(policy.MustList({}, kStart));
  EXPECT_FALSE(policy.MustList(kOnTime, kStart + absl::Hours(1)));
}

TEST(RelistPolicyTest, PutsOffTheListAfterASecondInterruptionButDoesNotForgetIt) {
  const Instant due = kStart + RelistPolicy::kLeastPause;
  RelistPolicy policy;
  EXPECT_TRUE(policy.MustList(kEarly, kStart));
  EXPECT_FALSE(policy.MustList(kEarly, due - absl::Milliseconds(1)));
  EXPECT_TRUE(policy.MustList(kOnTime, due));
  EXPECT_FALSE(policy.MustList(kOnTime, due + absl::Hours(1)));
}

Instant At(double seconds) { return kStart + absl::Seconds(seconds); }

// Event n happens at n / 10 s. Gives the view's age when the last of a minute's events is handled.
absl::Duration AgeAfterAMinute(double (*arrival)(double happened), bool waits_between) {
  WatchLag lag;
  lag.Resume(kStart);
  Instant now;
  for (uint64_t event = 1; event <= 600; ++event) {
    now = At(arrival(static_cast<double>(event) / 10));
    lag.NoteData(now);
    if (lag.ShouldAsk(now)) lag.NoteAnswer((now - kStart) / absl::Milliseconds(100), now);
    lag.NoteHandled(event);
    if (waits_between) lag.NoteWaiting(now);
  }
  return now - lag.behind_since().value_or(now);
}

auto IsALagOf(int seconds) {
  return testing::AllOf(testing::Ge(absl::Seconds(seconds)),
                        testing::Le(absl::Seconds(seconds + 1) + WatchLag::kAskEvery));
}

TEST(WatchLagTest, FindsABacklogWhereverItWaits) {
  for (const bool in_the_network : {false, true})
    EXPECT_THAT(AgeAfterAMinute([](double at) { return 2 * at; }, in_the_network), IsALagOf(60));
}

TEST(WatchLagTest, AWatchThatIsAlwaysBusyIsOnlyAsOldAsItsLag) {
  EXPECT_THAT(AgeAfterAMinute([](double at) { return at + 4; }, false), IsALagOf(4));
  EXPECT_EQ(AgeAfterAMinute([](double at) { return at + 0.01; }, true), absl::ZeroDuration());
}

TEST(WatchLagTest, AQuietWatchIsCurrentAndAsksNothing) {
  WatchLag lag;
  lag.NoteWaiting(At(0));
  lag.NoteData(At(10));
  EXPECT_FALSE(lag.ShouldAsk(At(10)));
  // A revision can move on without an event.
  lag.NoteAnswer(99, At(13));
  lag.NoteWaiting(At(13));
  EXPECT_EQ(lag.behind_since(), At(10));
  lag.NoteWaiting(At(14));
  EXPECT_EQ(lag.behind_since(), std::nullopt);
}

http::Reply ListAt(int revision) {
  return {.body = absl::Substitute(R"({"kind": "PodList", "metadata": {"resourceVersion": "$0"},
      "items": [{"metadata": {"name": "web", "resourceVersion": "$0"}}]})",
                                   revision)};
}

// The revisions of the lists that a reflector makes while the server gives these answers in turn.
std::vector<std::string> ListsGiven(const std::vector<http::Reply>& answers) {
  std::stop_source stop;
  size_t next = 0;
  const auto server =
      Must(http::Server::Start({.address = {.host = "127.0.0.1"}}, [&](const http::Incoming&) {
        if (next < answers.size()) return answers[next++];
        stop.request_stop();
        return http::Reply();
      }));
  Registry registry;
  const auto client = Must(Client::Create(
      {.server = absl::StrCat("http://127.0.0.1:", server->port())}, "test", registry));
  std::vector<std::string> lists;
  Reflector(*client, registry, {.kind = apis::kPod},
            {.project = [](const Object& object) { return object.resource_version; },
             .replace = [&](Reflector::Objects pods) { lists.push_back(pods.begin()->second); }})
      .Run(stop.get_token());
  return lists;
}

TEST(ReflectorTest, AsksAgainForAPageThatIsTooLargeUnlessItHasOneObject) {
  const auto huge = [](int revision) {
    return http::Reply{.body = ListAt(revision).body + std::string(17 << 20, ' ')};
  };
  EXPECT_THAT(ListsGiven({huge(500), ListAt(125)}), ElementsAre("125"));
  EXPECT_THAT(ListsGiven({huge(500), huge(125), huge(31), huge(7), huge(1)}), ElementsAre("1"));
}

TEST(ReflectorTest, ListsAgainIfTheRevisionHasGoneBackOrMayHave) {
  const http::Reply cut;
  // After each watch comes the question for the server's revision.
  EXPECT_THAT(ListsGiven({ListAt(90), cut, ListAt(100), ListAt(101),  // It may have.
                          cut, ListAt(101),                           // Resumed.
                          cut, ListAt(99), ListAt(99)}),
              ElementsAre("90", "101", "99"));
}

TEST(ReflectorTest, ListsAgainIfTheServerWasAwayOrHasLostTheHistory) {
  const http::Reply cut;
  const http::Reply away{.status = 503};
  const http::Reply gone{.body = R"({"type": "ERROR", "object": {"code": 410}})"
                                 "\n"};
  // After the first interruption, the next ones alone would cause no list.
  EXPECT_THAT(ListsGiven({ListAt(1), cut, ListAt(2), ListAt(2),  //
                          cut, away, ListAt(3),                  //
                          gone, ListAt(4)}),
              ElementsAre("1", "2", "3", "4"));
}

}  // namespace
}  // namespace snug::kube
