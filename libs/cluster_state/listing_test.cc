#include "libs/cluster_state/listing.h"

#include <gmock/gmock.h>

#include "snug/v1/pod.pb.h"

namespace snug::cluster_state {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class ListingTest : public testing::Test {
 protected:
  void Put(const ObjectKey& key, const std::string& controller) {
    v1::Pod pod;
    pod.mutable_meta()->set_namespace_(key.ns);
    pod.mutable_meta()->set_name(key.name);
    pod.mutable_meta()->mutable_controller()->set_name(controller);
    listing.Put("pods", pod);
  }

  const ObjectKey a{"shop", "a"};
  const ObjectKey b{"shop", "b"};
  Listing listing;
  std::vector<std::string> links_heard;
  const Listing::Handle<v1::Pod> pods = listing.Add<v1::Pod>(
      "pods", nullptr, [this](const ObjectKey& link) { links_heard.push_back(link.name); });
};

TEST_F(ListingTest, FindsObjectsByTheirPresentLinkWithinOneNamespace) {
  Put(a, "web");
  Put(b, "web-1234");
  Put({"bank", "a"}, "web");
  EXPECT_THAT(pods.KeysLinkedTo("shop", Links::Exactly("web")), ElementsAre(a));
  EXPECT_THAT(pods.KeysLinkedTo("shop", Links::NamedAfter("web")), ElementsAre(b));
  Put(a, "db");
  listing.Erase("pods", b);
  EXPECT_THAT(pods.KeysLinkedTo("shop", Links::Exactly("web")), IsEmpty());
  EXPECT_THAT(pods.KeysLinkedTo("shop", Links::NamedAfter("web")), IsEmpty());
}

TEST_F(ListingTest, TellsOfTheLinksFromBeforeAndAfterAChange) {
  Put(a, "web");
  Put(a, "db");
  listing.Erase("pods", b);
  listing.Clear("pods");
  EXPECT_THAT(links_heard, ElementsAre("web", "db", "web", "db"));
  EXPECT_THAT(pods.AllKeys(), IsEmpty());
}

}  // namespace
}  // namespace snug::cluster_state
