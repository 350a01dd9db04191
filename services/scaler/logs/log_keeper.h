#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "libs/apis/sizing_log.h"
#include "libs/bus/partitions.h"
#include "libs/cluster_state/cluster_view.h"
#include "libs/runtime/environment.h"
#include "libs/runtime/named_locks.h"

namespace snug::scaler {

// Keeps each workload's SizingLog. It writes only when pods have changed, and no resize waits for
// it. Thread-safe.
class LogKeeper {
 public:
  LogKeeper(const runtime::Environment& environment, const cluster_state::ClusterView& view);

  // `pod` is as it was before the change.
  void NoteChange(const v1::Pod& pod, absl::string_view reason, const std::string& message);
  // Writes what is left of those partitions, as far as the time allows.
  void HandOver(bus::Partitions partitions, kube::Writer& writer, absl::Duration patience,
                const std::stop_token& stop);

 private:
  // A change whose result has yet to show.
  struct Begun {
    apis::LoggedChange change;
    v1::ObjectRef workload;
    std::string pod_uid;
    int64_t generation = 0;
  };

  struct Book {
    // What has yet to be written.
    apis::SizingLog unsaved;
    // Whether that has more than pods that came and went.
    bool is_news = false;
    // The newest entry, written or not. Nothing until Snug has changed a size.
    std::optional<apis::SizeSums> latest;
    Instant written;
    // The changes that are stored, from the first whose result is open.
    std::vector<apis::LoggedChange> open;
    // Whether the pods now show another result for one of those.
    bool has_new_result = false;

    bool NeedsWriting() const;
    void NoteStored(const apis::SizingLog& log);
  };

  // One namespace's books, by the name of their object.
  struct Shelf {
    std::optional<Instant> listed;
    std::map<std::string, Book> books;
  };

  void OnObject(const ObjectKey& key);
  absl::StatusOr<runtime::Requeue> Reconcile(const ObjectKey& key, const std::stop_token& stop);
  std::shared_ptr<Shelf> ShelfOf(const std::string& ns);
  std::optional<v1::ObjectRef> WorkloadOf(const v1::Pod& pod) const;
  absl::Status List(const std::string& ns, Shelf& shelf, const std::stop_token& stop);
  // Returns whether some change is still under way. With `all`, none is left.
  bool TakeResults(const std::string& ns, Shelf& shelf, bool all);
  std::optional<std::string> ResultOf(const std::string& ns, const Begun& begun) const;
  bool FollowUp(const ObjectKey& log, std::vector<apis::LoggedChange>& changes) const;
  void TakeSizes(const std::string& ns, Shelf& shelf);
  absl::Status Write(const ObjectKey& key, Book& book, kube::Writer& writer,
                     const std::stop_token& stop);

  const runtime::Environment& environment_;
  const cluster_state::ClusterView& view_;
  runtime::WorkQueue& queue_;
  const cluster_state::Objects<v1::Pod> pods_;
  // By namespace, each of which guards that shelf.
  runtime::NamedLocks working_;

  Mutex mutex_;
  std::map<std::string, std::vector<Begun>> begun_ ABSL_GUARDED_BY(mutex_);
  std::map<std::string, std::shared_ptr<Shelf>> shelves_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace snug::scaler
