#include "libs/factors/scaler_pass.h"

#include <set>
#include <tuple>

#include <absl/algorithm/container.h>
#include <absl/strings/str_join.h>

#include "libs/apis/fields.h"
#include "libs/base/status.h"
#include "libs/factors/factor.h"
#include "libs/workloads/kinds.h"

namespace snug::factors {
namespace {

// Distinct messages, in their order, up to what a condition can show.
class Messages {
 public:
  void Add(const std::string& message) {
    constexpr size_t kMost = 10;
    if (!message.empty() && list_.size() < kMost && !absl::c_linear_search(list_, message))
      list_.push_back(message);
  }
  void Add(const v1::FieldPolicy& policy, const absl::Status& status) {
    Add(std::string(Annotate(status, "policy " + policy.name()).message()));
  }
  std::string Join(absl::string_view separator = "; ") const {
    return absl::StrJoin(list_, separator);
  }

 private:
  std::vector<std::string> list_;
};

bool Selects(const v1::FieldScaler& scaler, Json object) {
  const Json metadata = object["metadata"];
  if (!scaler.target().name().empty()) return metadata["name"].Text() == scaler.target().name();
  return absl::c_all_of(scaler.selector(), [&](const auto& label) {
    return metadata["labels"][label.first].Text() == label.second;
  });
}

absl::Status CheckTargets(const v1::FieldScaler& scaler,
                          const absl::StatusOr<std::vector<Json>>& targets) {
  if (!targets.ok() || targets->size() * static_cast<size_t>(scaler.policies_size()) <= kMostFields)
    return targets.status();
  return Invalid("targets times policies is more than ", kMostFields);
}

class Planner {
 public:
  Planner(const v1::FieldScaler& scaler, const Readings& readings, const Permissions& permissions,
          double time_scale, absl::Time now)
      : scaler_(scaler),
        readings_(readings),
        permissions_(permissions),
        time_scale_(time_scale),
        now_(now) {}

  Pass Plan() && {
    Conditions conditions(scaler_.status().conditions(), now_);
    const absl::Status matched = CheckTargets(scaler_, readings_.targets);
    SetOutcome(conditions, "MatchedAllResource", std::string(matched.message()));
    if (!matched.ok()) {
      // The timers must outlast a failed read.
      if (!absl::IsNotFound(matched)) *pass_.status.mutable_fields() = scaler_.status().fields();
      *pass_.status.mutable_conditions() = conditions.List();
      return std::move(pass_);
    }

    for (const v1::FieldPolicy& policy : scaler_.policies()) Prepare(policy);
    for (const Json target : *readings_.targets) PlanTarget(target);
    const std::string blocked = blocked_.Join(", ");
    SetOutcome(conditions, "GetScaleFactor", unreadable_sources_.Join());
    SetOutcome(conditions, "CheckPolicyFieldValue", bad_factors_.Join());
    SetOutcome(conditions, "UpdatedFieldCondition", field_problems_.Join());
    SetOutcome(conditions, "EndCooldown",
               blocked.empty() ? "" : "resource is cooldown, can not be update, " + blocked);
    if (any_desired_ && (pass_.targets.empty() || !readings_.write_failure.empty())) {
      SetOutcome(conditions, "UpdateTargetResource",
                 pass_.targets.empty() ? "" : readings_.write_failure);
    }
    *pass_.status.mutable_conditions() = conditions.List();
    return std::move(pass_);
  }

 private:
  struct Prepared {
    const v1::FieldPolicy* policy;
    bool valid = false;
    std::optional<Quantity> factor;
  };

  void Prepare(const v1::FieldPolicy& policy) {
    Prepared& prepared = prepared_.emplace_back(Prepared{.policy = &policy});
    if (!policy.problem().empty()) return field_problems_.Add(policy.problem());
    if (const absl::Status allowed = permissions_.CheckField(scaler_, policy.path());
        !allowed.ok()) {
      return field_problems_.Add(policy, allowed);
    }
    prepared.valid = true;
    const absl::Status allowed = permissions_.CheckSource(scaler_, policy.source());
    const absl::StatusOr<Json> source =
        allowed.ok() ? readings_.sources.at(policy.name()) : allowed;
    if (!source.ok()) return unreadable_sources_.Add(policy, source.status());
    const absl::StatusOr<Quantity> factor = ReadFactor(*source, policy.source().path());
    bad_factors_.Add(policy, factor.status());
    if (factor.ok()) prepared.factor = *factor;
  }

  void PlanTarget(Json target) {
    TargetEdits planned{.target = apis::ReadMeta(target)};
    const std::string& name = planned.target.name();
    if (const v1::ObjectRef& owner = planned.target.controller(); workloads::IsBuiltIn(owner)) {
      return field_problems_.Add(
          absl::StrCat(name, " belongs to a ", owner.kind(), ", which would undo the change"));
    }
    std::set<std::string> taken = PointersOfOlderScalers(target);
    std::set<std::string> policies;
    for (const auto& [policy, valid, factor] : prepared_) {
      if (!policies.insert(policy->name()).second) continue;
      const v1::ScaledField stored = StoredEntry(name, *policy);
      if (!valid || planned.target.paused()) {
        // A typing error or a pause must not cost a field its timers.
        if (stored.has_current()) *pass_.status.add_fields() = stored;
        continue;
      }
      absl::StatusOr<Field> field = ReadField(target, policy->path());
      if (field.ok() && !taken.insert(field->pointer).second)
        field = Invalid("another policy already scales ", policy->path());
      field_problems_.Add(*policy, Annotate(field.status(), name));
      if (!field.ok()) continue;

      const FieldStep step = StepField(*policy, stored, *field, factor, time_scale_, now_);
      field_problems_.Add(step.clamped);
      blocked_.Add(step.blocked);
      *pass_.status.add_fields() = step.entry;
      const Quantity desired = FromProto(step.entry.desired());
      any_desired_ = any_desired_ || !desired.IsZero();
      if (!desired.IsZero() && desired != field->value) planned.edits.push_back({*field, desired});
    }
    if (!planned.edits.empty()) pass_.targets.push_back(std::move(planned));
  }

  bool IsOf(const v1::ScaledField& entry, const std::string& target) const {
    return entry.target().name() == target &&
           workloads::IsSameKind(entry.target(), scaler_.target());
  }

  // A new one if there is none, or if the policy's path has changed.
  v1::ScaledField StoredEntry(const std::string& target, const v1::FieldPolicy& policy) const {
    for (const v1::ScaledField& entry : scaler_.status().fields()) {
      if (IsOf(entry, target) && entry.policy() == policy.name() && entry.path() == policy.path())
        return entry;
    }
    v1::ScaledField entry;
    entry.set_target_api_version(scaler_.target_api_version());
    *entry.mutable_target() = scaler_.target();
    entry.mutable_target()->set_name(target);
    entry.set_policy(policy.name());
    entry.set_path(policy.path());
    return entry;
  }

  // From their specs, so that it does not matter which of two new scalers has its first pass first.
  std::set<std::string> PointersOfOlderScalers(Json target) const {
    const auto age = [](const v1::FieldScaler& each) {
      return std::tuple(each.meta().created_unix_seconds(), each.meta().name());
    };
    std::set<std::string> pointers;
    for (const auto& other : readings_.others) {
      if (age(*other) >= age(scaler_) ||
          !workloads::IsSameKind(other->target(), scaler_.target()) || !Selects(*other, target))
        continue;
      for (const v1::FieldPolicy& policy : other->policies()) {
        if (policy.problem().empty())
          pointers.insert(ReadField(target, policy.path()).value_or(Field()).pointer);
      }
    }
    return pointers;
  }

  const v1::FieldScaler& scaler_;
  const Readings& readings_;
  const Permissions& permissions_;
  const double time_scale_;
  const absl::Time now_;

  std::vector<Prepared> prepared_;
  Messages unreadable_sources_;
  Messages bad_factors_;
  Messages field_problems_;
  Messages blocked_;
  bool any_desired_ = false;
  Pass pass_;
};

}  // namespace

Pass PlanPass(const v1::FieldScaler& scaler, const Readings& readings,
              const Permissions& permissions, double time_scale, absl::Time now) {
  return Planner(scaler, readings, permissions, time_scale, now).Plan();
}

}  // namespace snug::factors
