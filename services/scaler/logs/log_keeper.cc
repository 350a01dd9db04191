#include "services/scaler/logs/log_keeper.h"

#include <absl/algorithm/container.h>

#include "libs/apis/fields.h"
#include "libs/base/go_json.h"
#include "libs/base/status.h"
#include "libs/planner/reason.h"
#include "libs/savings/in_force.h"
#include "libs/savings/log_entries.h"
#include "libs/workloads/custom_owners.h"
#include "libs/workloads/stored_names.h"

namespace snug::scaler {
namespace {

using planner::Reason;

// Lets one pass serve a wave of pods.
constexpr absl::Duration kAfterAChange = absl::Seconds(2);
constexpr absl::Duration kAfterAPod = absl::Seconds(30);
// The least time between two writes of a log: for a change, and for pods that come and go.
constexpr absl::Duration kNewsPace = absl::Minutes(1);
constexpr absl::Duration kChurnPace = absl::Minutes(15);
// A kubelet answers a resize within a few seconds.
constexpr absl::Duration kLongestResult = absl::Seconds(30);
// Nothing watches the logs, so only a list shows that one was deleted.
constexpr absl::Duration kListPace = absl::Hours(6);
// Of one namespace, should its passes fail.
constexpr size_t kMostBegun = 10'000;

std::string NameOfLog(const v1::ObjectRef& workload) {
  return workloads::CustomGroup(workload).empty()
             ? workloads::StoredName(apis::kSizingLog, workload)
             : workloads::TwinName(apis::kSizingLog, workload);
}

// Empty if the workload is gone. It then gets no new log, as nothing would ever delete that.
apis::LogOwner OwnerOf(const v1::Workload* workload) {
  if (workload == nullptr) return {};
  const apis::Kind* built_in = workloads::FindKind(workloads::RefOf(*workload));
  return {.api_version =
              built_in != nullptr ? std::string(built_in->api_version) : workload->api_version(),
          .kind = workload->kind(),
          .name = workload->meta().name(),
          .uid = workload->meta().uid()};
}

bool IsSized(const v1::Pod& pod) {
  return pod.has_pod_original() ||
         absl::c_any_of(pod.containers(), std::mem_fn(&v1::Container::has_original));
}

}  // namespace

bool LogKeeper::Book::NeedsWriting() const {
  return has_new_result || !unsaved.changes.empty() || !unsaved.sizes.empty();
}

void LogKeeper::Book::NoteStored(const apis::SizingLog& log) {
  unsaved.target = log.target;
  open.assign(absl::c_find_if(log.changes, savings::IsOpen), log.changes.end());
}

LogKeeper::LogKeeper(const runtime::Environment& environment,
                     const cluster_state::ClusterView& view)
    : environment_(environment),
      view_(view),
      queue_(environment.queues.Add("logs", std::bind_front(&LogKeeper::Reconcile, this))),
      pods_(environment.source.Add<v1::Pod>(apis::kPod.Id(),
                                            std::bind_front(&LogKeeper::OnObject, this))) {
  // A namespace may have lost its last pod while no scaler was looking.
  environment.source.Add<v1::SizingPolicy>(apis::kVerticalPodAutoscaler.Id(),
                                           [this](const ObjectKey& key) {
                                             MutexLock lock(mutex_);
                                             const bool is_known = shelves_.contains(key.ns);
                                             lock.Unlock();
                                             if (!is_known) OnObject(key);
                                           });
}

void LogKeeper::OnObject(const ObjectKey& key) {
  queue_.Add({.ns = key.ns}, std::max(environment_.options.Scaled(kAfterAPod), kAfterAChange));
}

void LogKeeper::NoteChange(const v1::Pod& pod, absl::string_view reason,
                           const std::string& message) {
  // A pod may sleep and wake every minute.
  if (reason == NameOf(Reason::kFellAsleep) || reason == NameOf(Reason::kWokeUp)) return;
  const std::optional<v1::ObjectRef> workload = WorkloadOf(pod);
  if (!workload || environment_.writer.dry_run()) return;
  const MutexLock lock(mutex_);
  std::vector<Begun>& begun = begun_[pod.meta().namespace_()];
  if (begun.size() == kMostBegun) return;
  begun.push_back({.change = {.at = environment_.clock.Now(),
                              .reason = std::string(reason),
                              .message = ShortUtf8(message),
                              .pods = {pod.meta().name()}},
                   .workload = *workload,
                   .pod_uid = pod.meta().uid(),
                   .generation = pod.meta().generation()});
  queue_.Add({.ns = pod.meta().namespace_()}, kAfterAChange);
}

std::optional<v1::ObjectRef> LogKeeper::WorkloadOf(const v1::Pod& pod) const {
  if (const auto policy = view_.policies().GoverningPolicyOf(pod.meta())) return policy->target();
  return workloads::WorkloadOf(pod.meta(), view_.policies().WorkloadsIn(pod.meta().namespace_()));
}

std::shared_ptr<LogKeeper::Shelf> LogKeeper::ShelfOf(const std::string& ns) {
  const MutexLock lock(mutex_);
  std::shared_ptr<Shelf>& shelf = shelves_[ns];
  if (!shelf) shelf = std::make_shared<Shelf>();
  return shelf;
}

absl::StatusOr<runtime::Requeue> LogKeeper::Reconcile(const ObjectKey& key,
                                                      const std::stop_token& stop) {
  const std::string& ns = key.ns;
  if (environment_.writer.dry_run() || !environment_.source.Holds(ns)) return runtime::kNever;
  if (!environment_.source.InSync() || !environment_.source.Covers(ns)) return kAfterAChange;
  const std::shared_ptr<Mutex> working = working_.Of(ns);
  const MutexLock lock(*working);
  const std::shared_ptr<Shelf> shelf = ShelfOf(ns);
  runtime::Requeue again = TakeResults(ns, *shelf, /*all=*/false) ? kAfterAChange : runtime::kNever;
  SNUG_RETURN_IF_ERROR(List(ns, *shelf, stop));
  if (shelf->listed) TakeSizes(ns, *shelf);
  if (!shelf->books.empty()) again = std::min(again, environment_.options.Scaled(kListPace));

  absl::Status status;
  for (auto& [name, book] : shelf->books) {
    if (FollowUp({ns, name}, book.open)) book.has_new_result = book.is_news = true;
    if (!book.NeedsWriting()) continue;
    const Instant due =
        book.written + environment_.options.Scaled(book.is_news ? kNewsPace : kChurnPace);
    if (const absl::Duration wait = due - environment_.clock.Monotonic();
        wait > absl::ZeroDuration()) {
      again = std::min(again, wait);
    } else if (const absl::Status written = Write({ns, name}, book, environment_.writer, stop);
               !written.ok()) {
      // A refusal, or a CRD that is missing, will last.
      book.is_news = absl::IsAborted(written) || absl::IsUnavailable(written);
      status.Update(written);
    } else if (!book.open.empty()) {
      // The pods may have moved on while the entry waited to be written.
      again = std::min(again, kAfterAChange);
    }
  }
  const workloads::WorkloadLookup lookup = view_.policies().WorkloadsIn(ns);
  std::erase_if(shelf->books, [&](const auto& entry) {
    const Book& book = entry.second;
    return !lookup(book.unsaved.target) && book.latest.value_or(apis::SizeSums()).pods == 0;
  });
  if (shelf->books.empty() && pods_.Keys(ns).empty() && view_.policies().PoliciesIn(ns).empty()) {
    const MutexLock forgetting(mutex_);
    shelves_.erase(ns);
  }
  SNUG_RETURN_IF_ERROR(status);
  return again;
}

// A log must also learn that its workload's sized pods went while no scaler was looking.
absl::Status LogKeeper::List(const std::string& ns, Shelf& shelf, const std::stop_token& stop) {
  const Instant now = environment_.clock.Monotonic();
  if ((shelf.listed && now < *shelf.listed + environment_.options.Scaled(kListPace)) ||
      (shelf.books.empty() && view_.policies().PoliciesIn(ns).empty() &&
       absl::c_none_of(pods_.List(ns), [](const auto& pod) { return IsSized(*pod); })))
    return absl::OkStatus();
  SNUG_ASSIGN_OR_RETURN(const JsonDocument list,
                        environment_.reader.FetchIfExists(apis::kSizingLog.Path({.ns = ns}), stop));
  for (auto& [name, book] : shelf.books) {
    if (book.unsaved.sizes.empty()) book.latest.reset();
  }
  for (const Json object : list["items"].Items()) {
    const absl::StatusOr<apis::SizingLog> log = apis::SizingLogFromJson(object);
    if (!log.ok() || log->meta.name() != NameOfLog(log->target)) continue;
    Book& book = shelf.books[log->meta.name()];
    book.NoteStored(*log);
    if (!book.latest && !log->sizes.empty()) book.latest = log->sizes.back().sums;
  }
  shelf.listed = now;
  return absl::OkStatus();
}

std::optional<std::string> LogKeeper::ResultOf(const std::string& ns, const Begun& begun) const {
  const std::string& reason = begun.change.reason;
  if (reason == NameOf(Reason::kResizeRefused)) return "Refused";
  if (reason == NameOf(Reason::kEvicted)) return "Evicted";
  if (reason == savings::kSizedAtCreation) return "Created";
  const auto pod = pods_.Find({ns, begun.change.pods.front()});
  if (!pod || pod->meta().uid() != begun.pod_uid) return "PodGone";
  if (pod->meta().generation() <= begun.generation) return std::nullopt;
  return savings::ResultOfResize(*pod);
}

bool LogKeeper::FollowUp(const ObjectKey& log, std::vector<apis::LoggedChange>& changes) const {
  const auto waits = [&](const auto& pod) {
    if (pod->phase() != v1::POD_PHASE_RUNNING || savings::ResultOfResize(*pod) == "InForce")
      return false;
    const std::optional<v1::ObjectRef> workload = WorkloadOf(*pod);
    return workload && NameOfLog(*workload) == log.name;
  };
  return savings::FollowUp(
      changes, [&](const std::string& name) { return pods_.Find({log.ns, name}); },
      [&] { return absl::c_any_of(pods_.List(log.ns), waits); });
}

bool LogKeeper::TakeResults(const std::string& ns, Shelf& shelf, bool all) {
  const absl::Time now = environment_.clock.Now();
  MutexLock lock(mutex_);
  std::vector<Begun> begun = std::move(begun_[ns]);
  begun_.erase(ns);
  lock.Unlock();
  // In order, so that an undo finds what it undoes.
  auto next = begun.begin();
  for (; next != begun.end(); ++next) {
    const std::optional<std::string> result = all ? std::nullopt : ResultOf(ns, *next);
    if (!result && !all && now - next->change.at < kLongestResult) break;
    next->change.result = result.value_or("Requested");
    Book& book = shelf.books[NameOfLog(next->workload)];
    book.unsaved.target = next->workload;
    book.is_news |= next->change.reason != savings::kSizedAtCreation;
    savings::AddChange(std::move(next->change), book.unsaved);
  }
  if (next == begun.end()) return false;
  const MutexLock again(mutex_);
  std::vector<Begun>& later = begun_[ns];
  later.insert(later.begin(), next, begun.end());
  return true;
}

void LogKeeper::TakeSizes(const std::string& ns, Shelf& shelf) {
  std::map<std::string, apis::SizeSums> sums;
  for (const auto& pod : pods_.List(ns)) {
    const auto workload = pod->phase() == v1::POD_PHASE_RUNNING ? WorkloadOf(*pod) : std::nullopt;
    if (!workload) continue;
    const std::string name = NameOfLog(*workload);
    savings::AddPod(savings::InForce(*pod), sums[name]);
    if (IsSized(*pod)) shelf.books[name].unsaved.target = *workload;
  }
  const absl::Time now = absl::FromUnixSeconds(absl::ToUnixSeconds(environment_.clock.Now()));
  for (auto& [name, book] : shelf.books) {
    const apis::SizeSums& present = sums[name];
    if (book.latest ? savings::AreAlike(*book.latest, present)
                    : present.requests == present.templates)
      continue;
    book.latest = present;
    savings::AddSizes({now, present}, book.unsaved);
  }
}

absl::Status LogKeeper::Write(const ObjectKey& key, Book& book, kube::Writer& writer,
                              const std::stop_token& stop) {
  book.written = environment_.clock.Monotonic();
  const v1::ObjectRef& target = book.unsaved.target;
  SNUG_ASSIGN_OR_RETURN(const JsonDocument object,
                        environment_.reader.FetchIfExists(apis::kSizingLog.Path(key), stop));
  // What cannot be read is replaced.
  apis::SizingLog log = apis::SizingLogFromJson(object.root())
                            .value_or(apis::SizingLog{apis::ReadMeta(object.root())});
  log.meta.set_name(key.name);
  log.target = target;
  for (const apis::LoggedChange& change : book.unsaved.changes) savings::AddChange(change, log);
  for (const apis::LoggedSizes& sizes : book.unsaved.sizes) savings::AddSizes(sizes, log);
  if (book.has_new_result) FollowUp(key, log.changes);
  // Somebody may have deleted the log.
  if (log.sizes.empty() && book.latest)
    savings::AddSizes({environment_.clock.Now(), *book.latest}, log);

  const apis::LogOwner owner = OwnerOf(view_.policies().WorkloadsIn(key.ns)(target).get());
  const kube::Patch patch{.body = SizingLogToJson(log, owner), .why = "what became of its pods"};
  if (object.root()) {
    SNUG_RETURN_IF_ERROR(writer.Apply(apis::kSizingLog, log.meta, patch, stop));
  } else if (!owner.uid.empty()) {
    SNUG_RETURN_IF_ERROR(writer.Create(apis::kSizingLog, {.ns = key.ns}, patch, stop));
  }
  book.unsaved = {};
  book.NoteStored(log);
  book.is_news = book.has_new_result = false;
  return absl::OkStatus();
}

void LogKeeper::HandOver(bus::Partitions partitions, kube::Writer& writer, absl::Duration patience,
                         const std::stop_token& stop) {
  const Instant deadline = environment_.clock.Monotonic() + patience;
  std::set<std::string> leaving;
  MutexLock lock(mutex_);
  for (const auto& [ns, shelf] : shelves_) leaving.insert(ns);
  for (const auto& [ns, begun] : begun_) leaving.insert(ns);
  lock.Unlock();
  for (const std::string& ns : leaving) {
    if (!partitions[bus::PartitionOf(ns)]) continue;
    const std::shared_ptr<Mutex> working = working_.Of(ns);
    const MutexLock shelf_lock(*working);
    const std::shared_ptr<Shelf> shelf = ShelfOf(ns);
    TakeResults(ns, *shelf, /*all=*/true);
    for (auto& [name, book] : shelf->books) {
      // This replica may no longer hear of the pods, so the next follows them up.
      book.has_new_result = false;
      if (book.NeedsWriting() && environment_.clock.Monotonic() < deadline)
        Write({ns, name}, book, writer, stop).IgnoreError();
    }
    const MutexLock forgetting(mutex_);
    shelves_.erase(ns);
  }
}

}  // namespace snug::scaler
