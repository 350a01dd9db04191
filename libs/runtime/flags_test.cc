#include "libs/runtime/flags.h"

#include <gmock/gmock.h>

namespace snug::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using Words = std::vector<std::string>;

class CommandsTest : public testing::Test {
 protected:
  CommandsTest() {
    show.Add("-n,--namespace", ns, "Where");
    show.Add("-A", all, "Everywhere");
    show.AddRest("NAME", names, "What");
    program.AddCommand("internal", "Is not for users.").Hide();
  }

  // What it prints, after checking the exit code.
  std::string Ends(const Words& words, int exit_code) {
    testing::internal::CaptureStdout();
    testing::internal::CaptureStderr();
    const std::optional<int> code = program.Parse(words);
    const std::string out = testing::internal::GetCapturedStdout();
    const std::string err = testing::internal::GetCapturedStderr();
    EXPECT_EQ(code, exit_code);
    return exit_code == 0 ? out : err;
  }

  runtime::Flags program{"tool", "Does things."};
  runtime::Flags& show = program.AddCommand("show", "Shows things.");
  runtime::Flags& stop = program.AddCommand("stop", "Stops things.");
  std::string ns;
  bool all = false;
  Words names;
};

TEST_F(CommandsTest, FlagsMayComeFirstAndAValueOrANameMayReadLikeACommand) {
  const Words words = {"-A", "-n", "stop", "show", "stop", "web"};
  EXPECT_EQ(program.Parse(words), std::nullopt);
  EXPECT_EQ(program.CommandIn(words), &show);
  EXPECT_EQ(ns, "stop");
  EXPECT_TRUE(all);
  EXPECT_THAT(names, ElementsAre("stop", "web"));
}

TEST_F(CommandsTest, FindsTheCommandOfAnUnfinishedLine) {
  EXPECT_EQ(program.CommandIn({"--namespace=shop", "stop", "-n"}), &stop);
  EXPECT_EQ(program.CommandIn({"-n"}), nullptr);
  EXPECT_EQ(program.CommandIn({"sto", "show"}), nullptr);
}

TEST_F(CommandsTest, RefusesAWrongLineInOneLineOfItsOwn) {
  EXPECT_EQ(Ends({"shwo"}, 2), "tool: \"shwo\" is not a command (see --help)\n");
  EXPECT_EQ(Ends({}, 2), "tool: A subcommand is required (see --help)\n");
  EXPECT_EQ(Ends({"-A", "stop"}, 2),
            "tool stop: The following argument was not expected: -A (see --help)\n");
}

TEST_F(CommandsTest, HelpListsTheCommandsOrDescribesOne) {
  EXPECT_THAT(Ends({"--help"}, 0), AllOf(HasSubstr("Shows things."), HasSubstr("Stops things."),
                                         Not(HasSubstr("internal"))));
  EXPECT_THAT(Ends({"--help", "show"}, 0),
              AllOf(HasSubstr("Usage: tool show"), HasSubstr("--namespace")));
}

}  // namespace
}  // namespace snug::test
