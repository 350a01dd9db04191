#include "tools/sandbox/demo_input.h"

#include <sys/stat.h>

#include "libs/os/files.h"
#include "libs/testing/status.h"

namespace snug::test {
namespace {

using testing::EndsWith;
using testing::HasSubstr;

class DemoInputTest : public testing::Test {
 protected:
  std::string Write(const std::string& name, const std::string& text) const {
    Must(os::WriteFile(folder.path() / name, text));
    return folder.path() / name;
  }
  std::string Refusal(const std::string& text) const {
    return ErrorOf(sandbox::ReadManifests({Write("own.yaml", text)}));
  }
  std::string RefusalOfFolder() const { return ErrorOf(sandbox::ReadManifests({folder.path()})); }

  const os::TemporaryFolder folder = Must(os::TemporaryFolder::Create("snug-test"));
};

TEST_F(DemoInputTest, PassesOnUnchangedWhatKubectlReads) {
  for (const std::string& text :
       std::vector<std::string>{"a: &a [1]\nb: *a\n---\n---\nc: d\n",
                                "\xEF\xBB\xBF{\"a\": 1}{\"b\": \"\\ud83d\\ude00\"}\n",
                                "{\"a\": 1}\n---\nb: c\n", "{a: b}\n", "# caf\xE9\na: b\n",
                                std::string("\xFF\xFE"
                                            "a\0:\0 \0b\0",
                                            10)})
    EXPECT_EQ(Must(sandbox::ReadManifests({Write("own.yaml", text)})).at(0).text, text);
}

TEST_F(DemoInputTest, HoldsJsonAndTheYamlAfterItToTheLimits) {
  EXPECT_THAT(Refusal("{} {\"a\":" + std::string(100'000, '[')),
              EndsWith("own.yaml: nested more than 64 levels deep, the limit for manifests"));
  std::string wide = "{\"a\":[";
  for (int i = 0; i < 500'000; ++i) wide += "0,";
  EXPECT_THAT(Refusal(wide), EndsWith("more than 500000 values in all, the limit for manifests"));
  EXPECT_THAT(Refusal("{\n}\n---\na: &a [*a]"), HasSubstr("own.yaml: line 4: the alias *a"));
  EXPECT_THAT(Refusal("{\"a\": &a [*a]}"), HasSubstr("own.yaml: line 1: the alias *a"));
  EXPECT_EQ(ErrorOf(sandbox::ReadManifests({"/dev/zero"})),
            "/dev/zero: larger than 16 MiB, the limit for manifests");
}

TEST_F(DemoInputTest, ChecksTheManifestsInAFolder) {
  Write("notes.txt", "[");
  Write("empty.yml", "");
  EXPECT_EQ(Must(sandbox::ReadManifests({folder.path()})).at(0).text, std::nullopt);
  const std::string deep = Write("deep.json", std::string(100, '['));
  EXPECT_THAT(RefusalOfFolder(), HasSubstr("deep.json: line 1: nested more than"));
  std::filesystem::remove(deep);
  ASSERT_EQ(mkfifo(deep.c_str(), 0600), 0);
  EXPECT_EQ(RefusalOfFolder(), deep + ": not a regular file");
}

}  // namespace
}  // namespace snug::test
