#pragma once

#include <optional>

#include "libs/cluster_state/policy_view.h"
#include "libs/runtime/environment.h"
#include "libs/workloads/owner_chain.h"
#include "services/recommender/history/histories.h"

namespace snug::recommender {

// Loads and saves histories, as UsageHistory objects. Thread-safe for distinct namespaces.
class HistoryStore {
 public:
  // Upstream's checkpoints in one namespace, listed when they are first needed.
  using Checkpoints = std::optional<JsonDocument>;

  // `fetch_past`: a new history is to be filled from Prometheus.
  HistoryStore(const runtime::Environment& environment, bool fetch_past,
               const cluster_state::OnChange& on_change);

  // Does nothing once the history is loaded. One that was never saved starts from the object
  // that it inherits, or else from the checkpoints of `policies`. An object that cannot be read is
  // no error here: the learner reports it.
  absl::Status Load(History& history, const PolicyList& policies,
                    const cluster_state::PolicyView& view, Checkpoints& checkpoints,
                    const std::stop_token& stop);
  // Takes in what others have stored for a loaded history, as by restoring a backup. A save is then
  // due if the object has been deleted, or replaced by a poorer one.
  absl::Status Review(History& history, const std::stop_token& stop);
  // A failure is logged and tried again later, as it must not hold up the advice.
  void Save(History& history, const std::stop_token& stop);
  // The last save, once its policy is gone. An object that went with the policy stays deleted.
  void Retire(History& history, const std::stop_token& stop);
  // Saves all that have more than their objects, as SaveAll does.
  void HandOver(Histories::List histories, kube::Writer& writer, absl::Duration patience,
                const std::stop_token& stop);

  // Returns whether the namespace has any object left.
  absl::StatusOr<bool> DeleteExpired(const std::string& ns, const std::stop_token& stop);

  const cluster_state::Objects<v1::UsageSummary>& summaries() const { return summaries_; }

 private:
  struct Stored {
    // Without a UID if there is no object.
    v1::UsageSummary summary;
    v1::SavedHistory state;
    // Why the object must be left alone.
    absl::Status problem;
  };

  absl::StatusOr<Stored> Read(const ObjectKey& key, const std::stop_token& stop);
  // Moves the history to its longer name if a twin has the object at the usual one.
  absl::StatusOr<Stored> ReadOwn(History& history, const std::stop_token& stop);
  absl::StatusOr<Stored> ReadOwnOrInherited(History& history, const cluster_state::PolicyView& view,
                                            const std::stop_token& stop);
  // Reads the history's own object, and takes it in if somebody else has written it.
  absl::StatusOr<Stored> CatchUp(History& history, const std::stop_token& stop);
  // Whether it is loaded, and its saves are real.
  bool IsStored(History& history) const;
  absl::Status TakeInCopies(History& history, const std::stop_token& stop);
  absl::Status LoadToHandOver(History& history, const std::stop_token& stop);
  absl::Status Write(History& history, kube::Writer& writer, bool handing_over,
                     const std::stop_token& stop);
  absl::Status WriteOver(History::Known known, History& history, kube::Writer& writer,
                         bool handing_over, const std::stop_token& stop);
  // Returns whether there was any.
  absl::StatusOr<bool> Import(History& history, const PolicyList& policies,
                              Checkpoints& checkpoints, const std::stop_token& stop);
  void Suspend(History& history, const Stored& stored, const std::stop_token& stop);
  // Of the mirrored object; empty if there is none.
  std::string VersionOf(const History& history) const;

  const runtime::Environment& environment_;
  const bool fetch_past_;
  const cluster_state::Objects<v1::UsageSummary> summaries_;
  Counters& loads_;
};

}  // namespace snug::recommender
