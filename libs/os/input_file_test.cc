#include "libs/os/input_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <thread>

#include "libs/testing/status.h"

namespace snug::test {
namespace {

constexpr os::SizeLimit kLimit{.mebibytes = 1, .of = "a test"};

class InputFileTest : public testing::Test {
 protected:
  const os::TemporaryFolder folder = Must(os::TemporaryFolder::Create("snug-test"));
  const std::string file = folder.path() / "file";
};

TEST_F(InputFileTest, CredentialsInUtf16AreRefusedWithOrWithoutAMark) {
  using std::string_literals::operator""s;
  for (const std::string& text : {"\xFF\xFEp\0"s, "\xFE\xFF\0p"s, "p\0"s, "\0p"s}) {
    Must(os::WriteFile(file, text));
    EXPECT_EQ(ErrorOf(os::ReadCredentials(file)), file + " is UTF-16: save it as UTF-8");
  }
}

TEST_F(InputFileTest, ReadsUpToTheLimitAndNoFurther) {
  for (const size_t size : {size_t{0}, kLimit.bytes()}) {
    Must(os::WriteFile(file, std::string(size, 'x')));
    EXPECT_EQ(Must(os::ReadInput(file, kLimit)).size(), size);
  }
  std::filesystem::resize_file(file, kLimit.bytes() + 1);
  for (const std::string& path : {file, std::string("/dev/zero")}) {
    EXPECT_EQ(ErrorOf(os::ReadInput(path, kLimit)),
              path + ": larger than 1 MiB, the limit for a test");
  }
}

TEST_F(InputFileTest, RefusesAPipeWithoutAWriter) {
  ASSERT_EQ(mkfifo(file.c_str(), 0600), 0);
  EXPECT_EQ(ErrorOf(os::ReadInput(file, kLimit)), file + ": nothing was written to this pipe");
}

TEST_F(InputFileTest, ReadsAPipeUntilItsWriterClosesIt) {
  ASSERT_EQ(mkfifo(file.c_str(), 0600), 0);
  // More than a pipe holds, so the writer cannot finish before the reader has begun.
  const std::string text(500'000, 'x');
  os::Descriptor pipe(open(file.c_str(), O_RDWR));
  const std::jthread writer([&] { Must(os::Descriptor(std::move(pipe)).WriteAll(text)); });
  EXPECT_EQ(Must(os::ReadInput(file, kLimit)), text);
}

}  // namespace
}  // namespace snug::test
