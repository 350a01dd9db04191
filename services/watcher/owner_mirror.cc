#include "services/watcher/owner_mirror.h"

#include <thread>

#include "libs/bus/messages.h"
#include "libs/bus/mirrors.h"
#include "snug/v1/pod.pb.h"

namespace snug::watcher {
namespace {

template <typename Message>
void Follow(runtime::Service& service, const apis::Kind& kind, OwnedObjects& owned,
            const std::stop_token& stop) {
  // Its gauges would outlast it.
  Registry unexported;
  bus::Mirrors mirrors(service.bus(), unexported, service.options().instance, {},
                       [](const std::string&, const std::string&) { return true; });
  const bus::Mirror<Message> objects = mirrors.Add<Message>(kind.Id());
  const auto if_owned = [&](const ObjectKey& key) -> std::optional<std::string> {
    const auto object = objects.Find(key);
    if (!object || object->meta().controller_api_version().empty()) return std::nullopt;
    return bus::Encode(*object);
  };
  Mutex mutex;
  bool is_listed = false;
  mirrors.Add<Message>(kind.Id(), [&](const ObjectKey& key) {
    const MutexLock lock(mutex);
    if (is_listed) owned.Update(kind, key, if_owned(key));
  });
  mirrors.SetPartitions(bus::Partitions().set());
  const std::jthread mirroring(std::bind_front(&bus::Mirrors::Run, &mirrors));

  while (!mirrors.EverSynced().ok()) {
    if (!os::Sleep(absl::Milliseconds(50), stop)) return;
  }
  MutexLock lock(mutex);
  std::map<ObjectKey, std::string> all;
  for (const ObjectKey& key : objects.AllKeys()) {
    if (auto encoded = if_owned(key)) all[key] = *std::move(encoded);
  }
  owned.Replace(kind, all);
  is_listed = true;
  lock.Unlock();
  while (os::Sleep(absl::Hours(1), stop)) {
  }
}

}  // namespace

void MirrorOwners(runtime::Service& service, const apis::Kind& kind, OwnedObjects& owned,
                  const std::stop_token& stop) {
  kind.name == apis::kPod.name ? Follow<v1::Pod>(service, kind, owned, stop)
                               : Follow<v1::Workload>(service, kind, owned, stop);
}

}  // namespace snug::watcher
