#include "integration-tests/faults/churn.h"

#include <absl/strings/str_cat.h>

namespace snug::test {

void Churn::Start() {
  threads_.emplace_back([this](const std::stop_token& stop) {
    for (; os::Sleep(absl::Milliseconds(150), stop); ++steps_) {
      try {
        Step();
      } catch (const std::runtime_error&) {
        continue;  // The fault may be that the server, the kind or the namespace is gone.
      }
    }
  });
  threads_.emplace_back([this](const std::stop_token& stop) {
    while (os::Sleep(absl::Milliseconds(400), stop)) Visit();
  });
}

void Churn::Stop() { threads_.clear(); }

void Churn::AwaitMoreSteps(int steps) const {
  Await("the churn has gone on", [this, goal = steps_ + steps] { return steps_ >= goal; });
}

std::vector<std::string> Churn::TakeRefusals() {
  const MutexLock lock(mutex_);
  return std::exchange(refusals_, {});
}

void Churn::Step() {
  const std::string ns = AnyOf(Scene::Shops());
  const std::string step =
      AnyOf({"delete", "delete", "sleep", "sleep", "sleep", "advise", "scale", "tight", "factor"});
  if (step == "delete") {
    api_.Delete(apis::kPod, AnyWebPod(ns));
  } else if (step == "sleep") {
    const std::string phase = AnyOf({"SCALED_DOWN", "RUNNING"});
    api_.Patch(apis::kPod, AnyWebPod(ns),
               R"({"metadata": {"labels": {"status.zeropod.ctrox.dev/app": ")" + phase + "\"}}}");
  } else if (step == "advise") {
    scene_.Advise({ns, "web"}, AnyOf({"200m/512Mi", "400m/512Mi", "400m/768Mi", "800m/1Gi"}));
  } else if (step == "scale") {
    api_.Patch(kDeployment, {ns, "web"},
               R"({"spec": {"replicas": )" + AnyOf({"2", "3", "4"}) + "}}");
  } else if (step == "tight") {
    // The growth comes first, and has to wait for the shrink.
    const std::string grows = AnyOf({"left", "right"});
    scene_.Advise({Scene::kTight, grows}, "2/256Mi");
    scene_.Advise({Scene::kTight, grows == "left" ? "right" : "left"}, "1/256Mi");
  } else {
    scene_.AddScaledWorkload();
  }
}

void Churn::Visit() {
  const std::string name = absl::StrCat("visitor-", ++visitors_);
  try {
    api_.Create(apis::kPod, Scene::kVisitors, VisitorPod(name));
    api_.Delete(apis::kPod, {Scene::kVisitors, name});
  } catch (const std::runtime_error& error) {
    const MutexLock lock(mutex_);
    refusals_.emplace_back(error.what());
  }
}

ObjectKey Churn::AnyWebPod(const std::string& ns) {
  // Drawn first, so that the seed's later draws do not depend on the cluster.
  const size_t draw = random_();
  const JsonDocument list = api_.Get(apis::kPod, {.ns = ns});
  std::vector<Json> pods = list["items"].Items();
  std::erase_if(pods, [](Json pod) { return pod["metadata"]["labels"]["app"].Text() != "web"; });
  if (pods.empty()) throw std::runtime_error("no pod");
  return KeyOfObject(pods[draw % pods.size()]);
}

std::string Churn::AnyOf(const std::vector<std::string>& choices) {
  return choices[random_() % choices.size()];
}

}  // namespace snug::test
