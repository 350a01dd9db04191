#include "libs/bus/login.h"

#include <random>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/substitute.h>

#include "libs/base/status.h"
#include "libs/os/input_file.h"

namespace snug::bus {

absl::StatusOr<Login> ParseLogin(const std::string& service, absl::string_view text) {
  text = absl::StripAsciiWhitespace(os::WithoutByteOrderMark(text));
  if (absl::StrContains(text, '\0')) return Invalid("the password is UTF-16: save it as UTF-8");
  // The client puts it into JSON as it is.
  if (text.find_first_of("\"\\\r\n\t") != absl::string_view::npos)
    return Invalid("the password has a quote, a backslash, a tab or a line break");
  Login login{.user = service, .password = std::string(text)};
  if (const size_t colon = text.find(':');
      absl::StartsWith(text, service + "-") && colon != absl::string_view::npos) {
    login = {.user = std::string(text.substr(0, colon)),
             .password = std::string(text.substr(colon + 1))};
  }
  if (login.password.empty()) return Invalid("the password is empty");
  return login;
}

absl::StatusOr<std::string> UsersConf(absl::string_view permissions,
                                      const std::map<std::string, std::string>& secret) {
  std::string users;
  for (const std::string service : kUsers) {
    if (!secret.contains(service)) return Invalid("the key ", service, " is missing");
    std::string taken;
    for (const std::string& key : {service, "previous-" + service}) {
      if (!secret.contains(key)) continue;
      SNUG_ASSIGN_OR_RETURN(const Login login, Annotate(ParseLogin(service, secret.at(key)), key));
      if (std::exchange(taken, login.user) == login.user)
        return Invalid(service, " and ", key, " name the same user");
      absl::SubstituteAndAppend(&users, "  {user: \"$0\", password: \"$1\", permissions: $$$2}\n",
                                login.user, login.password, absl::AsciiStrToUpper(service));
    }
  }
  return absl::StrCat(permissions, "\nauthorization {users: [\n", users, "]}\n");
}

std::string RandomToken() {
  std::random_device random;
  std::string token;
  for (int word = 0; word < 4; ++word)
    absl::StrAppend(&token, absl::Hex(random(), absl::kZeroPad8));
  return token;
}

}  // namespace snug::bus
