#include "libs/bus/login.h"

#include <gmock/gmock.h>

namespace snug::bus {
namespace {

using testing::HasSubstr;

std::string Shown(absl::string_view text) {
  const absl::StatusOr<Login> login = ParseLogin("scaler", text);
  return login.ok() ? login->user + " " + login->password : std::string(login.status().message());
}

std::string UsersWith(const std::map<std::string, std::string>& changes) {
  std::map<std::string, std::string> secret = changes;
  for (const char* service : kUsers) secret.emplace(service, "secret");
  const absl::StatusOr<std::string> users = UsersConf("", secret);
  return users.ok() ? *users : std::string(users.status().message());
}

TEST(LoginTest, NamesAnotherUserOnlyAfterItsOwnService) {
  EXPECT_EQ(Shown("p12\r\n"), "scaler p12");
  EXPECT_EQ(Shown("\xEF\xBB\xBFp12"), "scaler p12");
  EXPECT_EQ(Shown(std::string("\xFF\xFEp\0", 4)), "the password is UTF-16: save it as UTF-8");
  EXPECT_EQ(Shown("scaler-7f:p1:2"), "scaler-7f p1:2");
  EXPECT_EQ(Shown("watcher-7f:p12"), "scaler watcher-7f:p12");
  EXPECT_EQ(Shown("scaler-7f:"), "the password is empty");
}

TEST(LoginTest, BothLoginsOfARotationGetTheServicesPermissions) {
  const std::string users = UsersWith({{"quota", "quota-2:new"}, {"previous-quota", "old"}});
  EXPECT_THAT(users, HasSubstr(R"({user: "quota-2", password: "new", permissions: $QUOTA})"));
  EXPECT_THAT(users, HasSubstr(R"({user: "quota", password: "old", permissions: $QUOTA})"));
}

TEST(LoginTest, AKeyThatWouldBreakOrOpenTheServerIsRefusedByName) {
  EXPECT_THAT(UsersWith({{"quota", R"(a"}, {user: "b)"}}), HasSubstr("quota: the password has a"));
  EXPECT_EQ(UsersWith({{"mutator", ""}}), "mutator: the password is empty");
  EXPECT_EQ(UsersWith({{"previous-quota", "old"}}), "quota and previous-quota name the same user");
  EXPECT_EQ(UsersConf("", {}).status().message(), "the key watcher is missing");
}

}  // namespace
}  // namespace snug::bus
