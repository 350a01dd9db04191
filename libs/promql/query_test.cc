#include "libs/promql/query.h"

#include "libs/promql/namespace_access.h"
#include "libs/testing/status.h"

namespace snug::promql {
namespace {

using test::ErrorOf;
using test::Must;
using testing::HasSubstr;

TEST(RestrictTest, AddsTheMatchersToEverySelectorAndToNothingElse) {
  const std::pair<const char*, const char*> cases[] = {
      {"up", "up{N}"},
      {"job:up:sum {a = 'b',}", R"(job:up:sum{a="b",N})"},
      {R"({__name__=~".+"})", R"({__name__=~".+",N})"},
      {R"({"my.metric", "a.b"!~`\d"`})", R"({"my.metric","a.b"!~"\\d\"",N})"},
      {R"(a{b='\'"\\'})", R"(a{b="'\"\\",N})"},
      {"a{b=`\n#`} # {c}\ror d", R"(a{b="\x0a#",N} or d{N})"},
      {"SUM BY (a, b,) (rate(c[5m])) / sum(d) without ()",
       "SUM by (a,b,)(rate(c{N}[5m])) / sum(d{N}) without ()"},
      {"a > BOOL on (b) group_left (c) d", "a{N} > bool on (b) group_left (c) d{N}"},
      {"a * ignoring (b) group_right c", "a{N} * ignoring (b) group_right () c{N}"},
      {"a unless on (b) (c)", "a{N} unless on (b) (c{N})"},
      {"max_over_time((a)[1h30m:1m] offset -5m @ end())",
       "max_over_time((a{N})[1h30m:1m] offset -5m @ end())"},
      {"a[5m:] @ 100.5", "a{N}[5m:] @ 100.5"},
      {"-1e-3 - -Inf + 0x1e+nan^.5", "-1e-3 - -inf + 0x1e + nan ^ .5"},
      {"sum + offset + time", "sum{N} + offset{N} + time{N}"},
      {R"(label_replace(a, "b", "c{d}", "", ""))", R"(label_replace(a{N},"b","c{d}","",""))"},
  };
  for (const auto& [query, restricted] : cases) EXPECT_EQ(Must(Restrict(query, "N")), restricted);
}

TEST(RestrictTest, RefusesWhatItDoesNotUnderstandAndSaysWhere) {
  const std::pair<std::string, const char*> cases[] = {
      {"sum(", "at byte 5: expected a selector, a function or a number, and found the end"},
      {"WITH (f = a) f", "at byte 1: \"WITH\" is not among the functions"},
      {"info(a)", "\"info\" is not among the functions"},
      {R"(a{b="c" or d="e"})", "at byte 9: expected a comma or }, and found \"or\""},
      {R"(a{b="c" + "d"})", "expected a comma or }"},
      {"a{b}", "expected =, !=, =~ or !~"},
      {R"({__graphite__="a.*"})", "begin with __"},
      {R"({"\x5f_graphite__"="a.*"})", "must not have an escape"},
      {"a default b", "expected an operator"},
      {"a @ b", "expected a time"},
      {"a[b]", "expected a duration"},
      {"a.b", "malformed"},
      {"1a", "malformed"},
      {R"(a\-b)", "no meaning"},
      {std::string("a\0b", 3), "no meaning"},
      {R"(a{b="c\"})", "not closed"},
      {"a{b=\"\n\"}", "not closed"},
      {R"(a{b="\q"})", "unknown escape"},
      {"# nothing", "found the end"},
      {std::string(16'000, '('), "nested more than 128 deep"},
  };
  for (const auto& [query, cause] : cases)
    EXPECT_THAT(ErrorOf(Restrict(query, "N")), HasSubstr(cause)) << query;
}

TEST(ParseMatchersTest, TakesMatchersAndNothingMore) {
  EXPECT_EQ(Must(ParseMatchers("{a = 'b', c!~`d`}")), R"(a="b",c!~"d")");
  EXPECT_THAT(ErrorOf(ParseMatchers("cluster=prod")), HasSubstr("a value in quotes"));
  for (const char* text : {"", R"(a="b"} or {c="d")", R"("a")", R"({a="b")"})
    EXPECT_NE(ErrorOf(ParseMatchers(text)), "") << text;
}

TEST(NamespaceAccessTest, GivesEachNamespaceItsOwnSeriesAndWhatIsGranted) {
  NamespaceAccess access;
  EXPECT_EQ(Must(access.Confine("shop", "a", "")), R"(a{namespace="shop"})");
  for (const char* grant : {"shop:edge", "*:public", "ops:*"}) Must(access.Allow(grant));
  EXPECT_EQ(Must(access.Confine("shop", "a", "c=''")), R"(a{namespace=~"edge|public|shop",c=''})");
  EXPECT_EQ(Must(access.Confine("edge", "a", "")), R"(a{namespace=~"edge|public"})");
  EXPECT_EQ(Must(access.Confine("ops", "a default 1", "")), "a default 1");
  EXPECT_EQ(Must(access.Confine("ops", "a", "c=''")), "a{c=''}");
  for (const char* grant : {"shop", "shop:", "shop:.*", "a:b:c"})
    EXPECT_THAT(ErrorOf(access.Allow(grant)), HasSubstr("is not two namespaces")) << grant;
}

}  // namespace
}  // namespace snug::promql
