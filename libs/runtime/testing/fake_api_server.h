#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "libs/cluster_state/listing.h"
#include "libs/kube/object_store.h"
#include "libs/kube/reader.h"
#include "libs/kube/writer.h"
#include "libs/testing/status.h"

namespace snug::test {

// Stands for the API server and the watcher. It keeps objects as JSON, applies a reconciler's
// writes to them, and shows the results in a listing. The test's own objects are in "shop".
class FakeApiServer final : public kube::Reader, public kube::Writer {
 public:
  static constexpr const char* kNamespace = "shop";

  FakeApiServer(const Clock& clock, cluster_state::Listing& listing)
      : Writer(clock), store_(clock), listing_(listing) {}

  // From now on, changes to the kind's objects reach the listing.
  template <typename T>
  void Watch(const apis::Kind& kind, absl::StatusOr<T> (*decode)(Json)) {
    store_.Watch(kind, [this, id = kind.Id(), decode](const ObjectKey& key, Json object) {
      object ? listing_.Put(id, Must(decode(object))) : listing_.Erase(id, key);
    });
  }
  // Shows the changes so far. As in a cluster, a pass does not see its own writes.
  void Deliver() { store_.Deliver(); }

  // What the test itself does to the cluster. `Edit` takes a merge patch.
  void Add(const apis::Kind& kind, const std::string& name, const std::string& text);
  void Edit(const apis::Kind& kind, const std::string& name, const std::string& patch);
  void Remove(const apis::Kind& kind, const std::string& name);
  // Absent if there is no such object.
  JsonDocument Get(const apis::Kind& kind, const std::string& name) const;

  // The writes that were accepted since the last call, such as "patch pods/web-0/resize".
  std::vector<std::string> TakeWrites() { return std::exchange(writes_, {}); }
  // The same for Events, such as "web-0: Advised".
  std::vector<std::string> TakeEvents() { return std::exchange(events_, {}); }
  // Each write that contains `text` gets this answer, until it is set to OK.
  void Answer(const std::string& text, absl::Status status) { answers_[text] = std::move(status); }

  absl::StatusOr<JsonDocument> FetchIfExists(const std::string& path,
                                             const std::stop_token& stop) override;
  absl::Status Apply(const apis::Kind& kind, const v1::ObjectMeta& object, const kube::Patch& patch,
                     const std::stop_token& stop) override;
  absl::Status ApplyToStatus(const apis::Kind& kind, const v1::ObjectMeta& object,
                             kube::Patch patch, const std::stop_token& stop) override;
  absl::Status Create(const apis::Kind& kind, const ObjectKey& key, const kube::Patch& patch,
                      const std::stop_token& stop) override;
  absl::Status Delete(const apis::Kind& kind, const v1::ObjectMeta& object, const std::string& why,
                      const std::stop_token& stop) override;
  bool dry_run() const override { return false; }

 protected:
  absl::Status CreateEvent(const apis::Kind& kind, const v1::ObjectMeta& object,
                           const kube::Event& event, const std::stop_token& stop) override;

 private:
  absl::Status Accept(const std::string& verb, const apis::Kind& kind, const std::string& name,
                      const std::string& subresource = "");

  kube::ObjectStore store_;
  cluster_state::Listing& listing_;
  std::map<std::string, absl::Status> answers_;
  std::vector<std::string> writes_;
  std::vector<std::string> events_;
};

}  // namespace snug::test
