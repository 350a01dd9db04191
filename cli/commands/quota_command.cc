#include <absl/algorithm/container.h>
#include <absl/strings/str_join.h>
#include <nlohmann/json.hpp>

#include "cli/cluster/names.h"
#include "cli/cluster/session.h"
#include "cli/commands/commands.h"
#include "cli/report/amounts.h"
#include "libs/apis/elastic_quota.h"
#include "libs/base/status.h"
#include "libs/resources/containers.h"

namespace snug::cli {
namespace {

// One resource of one quota.
struct Account {
  ObjectKey quota;
  std::string resource;
  Quantity min;
  std::optional<Quantity> max;
  Quantity used;

  Quantity Borrowed() const { return std::max(used - min, Quantity()); }
  Quantity Unused() const { return std::max(min - used, Quantity()); }
};

void AddAccounts(const v1::ElasticQuota& quota, bool every_resource,
                 std::vector<Account>& accounts) {
  ResourceList named = FromProto(quota.min());
  named.merge(FromProto(quota.max()));
  if (every_resource || named.empty()) named.merge(FromProto(quota.used()));
  if (named.empty()) named = {{"cpu", Quantity()}, {"memory", Quantity()}};
  for (const auto& [resource, ignored] : named) {
    accounts.push_back(
        {KeyOf(quota.meta()), resource, Find(quota.min(), resource).value_or(Quantity()),
         Find(quota.max(), resource), Find(quota.used(), resource).value_or(Quantity())});
  }
}

absl::StatusOr<std::vector<Account>> ReadAccounts(Session& session) {
  std::vector<std::string> names = session.options().names;
  for (std::string& name : names) name.erase(0, name.find('/') + 1);
  std::vector<Account> accounts;
  const auto add = [&](Json object) {
    const std::string name = object["metadata"]["name"].String();
    if (!names.empty() && !absl::c_linear_search(names, name)) return;
    const absl::StatusOr<v1::ElasticQuota> quota = apis::ElasticQuotaFromJson(object);
    if (!quota.ok())
      return session.Note(
          absl::StrCat("ElasticQuota ", name, " is left out: ", quota.status().message()));
    AddAccounts(*quota, session.IsWide() || session.WantsDocument(), accounts);
  };
  // A user may have a rule for only the group that the cluster uses.
  std::vector<absl::Status> refusals;
  for (const apis::Kind& kind : apis::kElasticQuotas) {
    const absl::Status status = session.List(kind, session.ns(), add, session.options().selector);
    if (!status.ok()) refusals.push_back(status);
    if (!status.ok() &&
        (!absl::IsPermissionDenied(status) || refusals.size() == apis::kElasticQuotas.size()))
      return refusals.front();
  }
  for (const std::string& name : names) {
    if (absl::c_none_of(accounts, [&](const Account& each) { return each.quota.name == name; }))
      return NoSuch({"ElasticQuota", name}, session.ns());
  }
  std::ranges::sort(accounts, {},
                    [](const Account& each) { return std::tie(each.quota, each.resource); });
  return accounts;
}

std::string Show(const std::string& resource, const Quantity& quantity) {
  for (const Resource known : kResources) {
    if (NameOf(known) == resource) return cli::Show(known, quantity.ToDouble());
  }
  return quantity.ToString();
}

// "cpu: shop borrows 2; batch leaves 6 unused".
std::string WhoBorrows(const std::vector<Account>& accounts) {
  std::map<std::string, std::pair<std::vector<std::string>, std::vector<std::string>>> by_resource;
  for (const Account& each : accounts) {
    auto& [borrowers, lenders] = by_resource[each.resource];
    if (each.Borrowed().IsPositive())
      borrowers.push_back(
          absl::StrCat(each.quota.ns, " borrows ", Show(each.resource, each.Borrowed())));
    if (each.Unused().IsPositive())
      lenders.push_back(
          absl::StrCat(each.quota.ns, " leaves ", Show(each.resource, each.Unused()), " unused"));
  }
  std::string text;
  for (const auto& [resource, sides] : by_resource) {
    if (sides.first.empty()) continue;
    absl::StrAppend(&text, Printable(resource), ": ", absl::StrJoin(sides.first, ", "),
                    sides.second.empty() ? "" : "; ", absl::StrJoin(sides.second, ", "), ".\n");
  }
  return text.empty() ? "Nobody here borrows.\n" : text;
}

std::string TextOf(const std::vector<Account>& accounts, const Terminal& terminal) {
  Table table = {{"NAMESPACE", "QUOTA", "RESOURCE", "MIN", "MAX", "USED", "BORROWED"}};
  for (const Account& each : accounts) {
    table.push_back({each.quota.ns, each.quota.name, each.resource, Show(each.resource, each.min),
                     each.max ? Show(each.resource, *each.max) : "-",
                     Cell(Show(each.resource, each.used),
                          each.max && each.used > *each.max ? Colour::kRed : Colour::kNone),
                     each.Borrowed().IsZero()
                         ? Cell("-")
                         : Cell(Show(each.resource, each.Borrowed()), Colour::kYellow)});
  }
  return absl::StrCat(terminal.Format(table), "\n", WhoBorrows(accounts));
}

Document DocumentOf(const std::vector<Account>& accounts) {
  Document items = Document::array();
  for (const Account& each : accounts) {
    items.push_back({{"namespace", each.quota.ns},
                     {"name", each.quota.name},
                     {"resource", each.resource},
                     {"min", each.min.ToString()},
                     {"max", each.max ? Document(each.max->ToString()) : Document()},
                     {"used", each.used.ToString()},
                     {"borrowed", each.Borrowed().ToString()},
                     {"unused", each.Unused().ToString()}});
  }
  return {{"items", items}};
}

absl::StatusOr<Exit> Run(Session& session) {
  SNUG_RETURN_IF_ERROR(session.Connect());
  SNUG_ASSIGN_OR_RETURN(const std::vector<Account> accounts, ReadAccounts(session));
  const std::string& ns = session.ns();
  if (accounts.empty()) {
    if (!ns.empty() &&
        absl::IsNotFound(session.Send({.path = apis::kNamespace.Path({.name = ns})}).status()))
      return NoSuch({"Namespace", ns}, "");
    session.Note(ns.empty()
                     ? "no ElasticQuota was found"
                     : absl::StrCat("no ElasticQuota was found in namespace ", ns, "; try -A"));
  }
  if (session.WantsDocument()) {
    session.PrintDocument(DocumentOf(accounts));
  } else if (!accounts.empty()) {
    session.Print(TextOf(accounts, session.terminal()));
  }
  return Exit::kDone;
}

}  // namespace

Action DefineQuota(runtime::Flags& flags, Session& session) {
  session.AddScopeTo(flags, "Only these ElasticQuotas");
  session.AddTo(flags);
  return [&session] { return Run(session); };
}

}  // namespace snug::cli
