#include "libs/os/subprocess.h"

#include <csignal>

#include <absl/strings/str_cat.h>

#include "libs/os/listener.h"
#include "libs/testing/status.h"

namespace snug::test {
namespace {

os::Outcome Shell(const std::string& script) {
  return Must(os::Run({.argv = {"sh", "-c", script}}));
}

TEST(SubprocessTest, PassesInputAndEnvironmentAndReturnsOutputAndExitCode) {
  const os::Outcome outcome = Must(
      os::Run({.argv = {"sh", "-c", "cat; echo $WORD >&2; exit 3"}, .env = {{"WORD", "added"}}},
              {.input = "given"}));
  EXPECT_EQ(outcome.out, "given");
  EXPECT_EQ(outcome.err, "added\n");
  EXPECT_EQ(outcome.exit_code, 3);
}

TEST(SubprocessTest, NamesAProgramThatDoesNotExist) {
  EXPECT_EQ(ErrorOf(os::Run({.argv = {"/no/such/program"}})),
            "running /no/such/program: No such file or directory");
}

TEST(SubprocessTest, EndsAProgramAtItsTimeout) {
  EXPECT_EQ(ErrorOf(os::Run({.argv = {"sleep", "1000"}}, {.timeout = absl::Milliseconds(10)})),
            "sleep did not finish within 10ms");
}

TEST(SubprocessTest, EndsAProgramThatPrintsWithoutEnd) {
  for (const char* script : {"yes", "yes >&2"}) {
    EXPECT_EQ(ErrorOf(os::Run({.argv = {"sh", "-c", script}}, {.most_output_mebibytes = 1})),
              "sh printed more than 1 MiB");
  }
}

// Asio opens its sockets without close-on-exec.
TEST(SubprocessTest, AChildInheritsNoSocket) {
  const os::Listener listener = Must(os::Listener::Open({.host = "127.0.0.1"}));
  EXPECT_EQ(Shell(absl::StrCat("test -e /proc/self/fd/", listener.descriptor())).exit_code, 1);
  EXPECT_EQ(Shell("test -e /proc/self/fd/2").exit_code, 0);
}

TEST(SubprocessTest, AChildDoesNotIgnoreWhatItsParentIgnores) {
  const auto before = std::signal(SIGPIPE, SIG_IGN);
  EXPECT_EQ(Shell("kill -PIPE $$").exit_code, 128 + SIGPIPE);
  std::signal(SIGPIPE, before);
}

}  // namespace
}  // namespace snug::test
