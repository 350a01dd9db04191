#include "cli/replay/trace.h"

#include <absl/strings/str_cat.h>

#include "cli/replay/gzip_file.h"
#include "libs/os/files.h"
#include "libs/testing/status.h"

namespace snug::test {
namespace {

using testing::HasSubstr;

constexpr const char* kPlain =
    "series,timestamp,cpu_cores,memory_bytes\n"
    "a,1772409600,0.250,1000000\n"
    "a,1772409900,1.500,2000000\n";

TEST(TraceTest, ReadsATraceAsPeopleSaveIt) {
  const auto read = [](const char* text) { return cli::FormatTrace(Must(cli::ParseTrace(text))); };
  EXPECT_EQ(read(kPlain), kPlain);
  EXPECT_EQ(read("\xEF\xBB\xBFseries,timestamp,cpu_cores,memory_bytes\r\na,1772409600,.25,1e6\r\n"
                 "a,1772409900,1.5,2000000"),
            kPlain);
  EXPECT_EQ(
      read("series,timestamp,cpu_cores,memory_bytes\ra,1772409600,.25,1e6\ra,1772409900,1.5,2e6\r"),
      kPlain);
  EXPECT_EQ(read("Memory Bytes,note,CPU_CORES, Timestamp ,SERIES\n1e6,\"x,\ny\",.25,1772409600,a\n"
                 "2e6,,1.5,1772409900,\"a\"\n"),
            kPlain);
  EXPECT_EQ(read("sep=;\nseries;timestamp;cpu_cores;memory_bytes\na;1772409600;0,25;1,0E+06\n"
                 "a;1772409900;1,500;2000000\n"),
            kPlain);
  EXPECT_EQ(read("series\tnote\ttimestamp\tcpu_cores\tmemory_bytes\na\t\t1772409600\t.25\t1e6\n"
                 "a\t\t1772409900\t1.5\t2e6\n"),
            kPlain);
  EXPECT_EQ(
      read("Usage in "
           "March\n\nseries,timestamp,cpu_cores,memory_bytes\n\n,,,\na,1772409600,.25,1e6,\n  \n"
           "series,timestamp,cpu_cores,memory_bytes\na,1772409900,1.5,2e6\n\n"),
      kPlain);
  EXPECT_EQ(read("series,timestamp,cpu_cores,memory_bytes\na,2026-03-02 01:05:00+01:00,1.5,2e6\n"
                 "a,2026-03-02T00:00:00.000Z,.25,1e6\na,1772409600.0,.25,1e6\n"),
            kPlain);
}

TEST(TraceTest, NamesTheLineAndTheCause) {
  const std::pair<const char*, const char*> rows[] = {
      {"a,1772410200,1", "it has 3 fields, and the header has 4"},
      {"a,1772410200,1,5,100", "it has 5 fields, and the header has 4"},
      {",1772410200,1,100", "series is empty"},
      {"a,1772410200,,100", "cpu_cores is empty"},
      {"a,1772410200,250m,100", "cpu_cores \"250m\" is not a plain number"},
      {"a,1772410200,NaN,100", "cpu_cores \"NaN\" is not a plain number"},
      {"a,1772410200,1,-1", "memory_bytes \"-1\" is out of range"},
      {"a,1772410200,1,inf", "memory_bytes \"inf\" is out of range"},
      {"a,1772410200,1,512.000", "memory_bytes \"512.000\" is ambiguous"},
      {"a,1772410200000,1,100", "timestamp \"1772410200000\" is out of range"},
      {"a,2026-03-02 00:10:00,1,100", "timestamp \"2026-03-02 00:10:00\" is neither"},
      {"a,1772409600,1,100", "a has other values for this time on line 2"},
      {"a,2126-03-02T00:00:00Z,1,100", "a has no sample for over a year, since line 3"},
      {"\"a,1772410200,1,100\n\n", "a quote is never closed"},
      {"a\"b,1772410200,1,100", "a quote is out of place"},
  };
  for (const auto& [row, cause] : rows) {
    EXPECT_THAT(ErrorOf(cli::ParseTrace(std::string(kPlain) + "\r\n" + row)),
                testing::StartsWith(std::string("line 5: ") + cause));
  }
}

TEST(TraceTest, NamesWhatIsWrongWithTheHeader) {
  const auto error = [](const std::string& text) { return ErrorOf(cli::ParseTrace(text)); };
  EXPECT_THAT(error(""), HasSubstr("line 1: expected the header series,timestamp"));
  EXPECT_EQ(error("\nseries,timestamp,cpu,memory_bytes\n"),
            "line 2: the header has no column cpu_cores");
  EXPECT_EQ(error("series,timestamp,cpu_cores,memory_bytes,Series\n"),
            "line 1: the header has more than one column series");
  EXPECT_EQ(error("series,timestamp,cpu_cores,memory_bytes\n"),
            "line 1: no rows follow the header");
  EXPECT_THAT(error({"\xFF\xFEs\0e\0", 6}), HasSubstr("UTF-16"));
}

TEST(TraceTest, QuotesANameThatNeedsIt) {
  const std::string text = std::string(kPlain) + "\"b,\"\"c\"\"\",1772409600,1.000,1\n";
  EXPECT_EQ(cli::FormatTrace(Must(cli::ParseTrace(text))), text);
}

// `count` rows, or parts of one.
std::string Each(int count, absl::FunctionRef<std::string(int64_t)> part) {
  std::string text;
  for (int i = 0; i < count; ++i) text += part(i);
  return text;
}

TEST(TraceTest, NamesTheLimitThatATraceIsBeyond) {
  constexpr int64_t kYear = int64_t{365} * 24 * 3600;
  const auto yearly = [](int series, int rows) {
    return Each(series * rows,
                [&](int64_t i) { return absl::StrCat(i / rows, ",", i % rows * kYear, ",1,1\n"); });
  };
  const auto error = [](const std::string& rows) {
    return ErrorOf(cli::ParseTrace(kPlain + rows));
  };
  const std::pair<std::string, std::string> cases[] = {
      {std::string(10'000'000, '\n'), "more than 10000000 lines"},
      {std::string(100'000, 'x'), "line 4: longer than 64 KiB"},
      {std::string(100'000, ','), "line 4: longer than 64 KiB"},
      {std::string(513, 'x') + ",1,1,1", "line 4: series is longer than 512 bytes"},
      {yearly(50'000, 1), "line 50003: more than 50000 series"},
      {yearly(1, 300), "line 15: 0 spans more than 10 years"},
      {yearly(115, 2), "its series span more than 1000000 hours in all"}};
  for (const auto& [rows, limit] : cases) EXPECT_EQ(error(rows), limit + ", the limit for a trace");
  EXPECT_EQ(error("\"" + std::string(100'000, '\n')),
            "line 4: a quote is not closed within 64 KiB, the limit for a row");
  for (const std::string& rows : {yearly(1, 11), yearly(114, 2), std::string(512, 'x') + ",1,1,1"})
    EXPECT_EQ(error(rows), "");
}

constexpr os::SizeLimit kLimit{.mebibytes = 1, .of = "a test"};

absl::StatusOr<std::string> ReadText(const std::string& path) {
  return cli::ReadMaybeGzipped(path, kLimit);
}

absl::Status WriteText(const std::string& path, const std::string& text) {
  return cli::WriteMaybeGzipped(path, [&](cli::Write write) { write(text); });
}

TEST(GzipFileTest, StopsUnpackingAtTheLimit) {
  const os::TemporaryFolder folder = Must(os::TemporaryFolder::Create("snug-test"));
  const std::string file = folder.path() / "a.csv.gz";
  Must(WriteText(file, std::string(kLimit.bytes(), '\n')));
  EXPECT_EQ(Must(ReadText(file)).size(), kLimit.bytes());
  Must(WriteText(file, std::string(kLimit.bytes() + 1, '\n')));
  EXPECT_EQ(ErrorOf(ReadText(file)), file + ": unpacked: larger than 1 MiB, the limit for a test");
  EXPECT_EQ(ErrorOf(ReadText("/dev/zero")), "/dev/zero: larger than 1 MiB, the limit for a test");
}

TEST(GzipFileTest, RefusesSevenMegabytesThatUnpackToSevenGigabytesOfEmptyLines) {
  const os::TemporaryFolder folder = Must(os::TemporaryFolder::Create("snug-test"));
  const std::string file = folder.path() / "a.csv.gz";
  Must(WriteText(file, std::string(size_t{1} << 20, '\n')));
  const std::string member = Must(os::ReadFile(file));
  Must(os::WriteFile(file, Each(7000, [&](int64_t) { return std::string(member); })));
  EXPECT_EQ(ErrorOf(cli::ReadMaybeGzipped(file, cli::kLargestTrace)),
            file + ": unpacked: larger than 512 MiB, the limit for a trace");
}

TEST(GzipFileTest, ReadsEveryMemberAndRefusesWhatElseFollows) {
  const os::TemporaryFolder folder = Must(os::TemporaryFolder::Create("snug-test"));
  const std::string file = folder.path() / "a.csv.gz";
  const std::string text = Each(70'000, [](int64_t i) { return absl::StrCat(i, "\n"); });
  Must(WriteText(file, text));
  const std::string member = Must(os::ReadFile(file));
  Must(os::WriteFile(file, member + std::string(512, '\0') + member + "\r\n"));
  EXPECT_EQ(Must(ReadText(file)), text + text);
  Must(os::WriteFile(file, member + kPlain));
  EXPECT_EQ(ErrorOf(ReadText(file)), file + ": something else follows its gzip data");
}

TEST(GzipFileTest, PacksByNameAndNoticesAFileThatIsCutShort) {
  const os::TemporaryFolder folder = Must(os::TemporaryFolder::Create("snug-test"));
  for (const char* name : {"a.csv", "a.csv.gz"}) {
    Must(WriteText(folder.path() / name, kPlain));
    EXPECT_EQ(Must(ReadText(folder.path() / name)), kPlain);
  }
  EXPECT_EQ(Must(os::ReadFile(folder.path() / "a.csv")), kPlain);
  std::filesystem::resize_file(folder.path() / "a.csv.gz", 40);
  EXPECT_THAT(ErrorOf(ReadText(folder.path() / "a.csv.gz")),
              HasSubstr("a.csv.gz: unexpected end of file"));
  EXPECT_THAT(ErrorOf(ReadText(folder.path())), HasSubstr("Is a directory"));
  EXPECT_THAT(ErrorOf(WriteText(folder.path() / "no/a.csv", kPlain)), HasSubstr("No such file"));
}

}  // namespace
}  // namespace snug::test
