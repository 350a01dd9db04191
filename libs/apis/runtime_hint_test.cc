#include "libs/apis/runtime_hint.h"

#include <initializer_list>
#include <string>
#include <utility>

#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>

#include "libs/apis/runtime_annotation.h"
#include "libs/resources/quantity.h"
#include "libs/testing/status.h"

namespace snug::test {
namespace {

using apis::Launch;
using Source = Launch::Source;

std::string Describe(const v1::RuntimeHint& hint) {
  std::string text(absl::StripPrefix(v1::Runtime_Name(hint.kind()), "RUNTIME_"));
  if (hint.heap_bytes() != 0)
    absl::StrAppend(&text, " ",
                    Quantity::FromUnits(hint.heap_bytes(), Notation::kBinary).ToString());
  return absl::StrCat(text, hint.heap_follows_limit() ? " follows" : "",
                      hint.stated() ? " stated" : "");
}

std::string Hint(const Launch& launch) { return Describe(apis::RuntimeOf(launch)); }
std::string OfScript(absl::string_view script) { return Hint({.command = {"sh", "-c", script}}); }
std::string OfEnv(std::initializer_list<Launch::Variable> env) { return Hint({.env = env}); }
std::string OfVariable(absl::string_view name, absl::string_view value) {
  return OfEnv({{name, value}});
}

TEST(RuntimeHintTest, ReadsTheCommandLine) {
  const std::pair<const char*, const char*> cases[] = {
      {"exec /opt/jdk/bin/java -jar app.jar", "JVM"},
      {"java -Xms1g -Xmx1536m Main", "JVM 1536Mi"},
      {"java -Xmx4G -XX:MaxHeapSize=2097152K", "JVM 2Gi"},
      {"java -XX:MaxRAMPercentage=75.0", "JVM follows"},
      {"java -XX:MaxRAMFraction=2", "JVM follows"},
      {"java -Xmx1g -XX:MaxRAMPercentage=75", "JVM 1Gi"},
      {"java -XX:MaxRAMPercentage=75 -XX:MaxRAM=4g", "JVM"},
      {"java -XX:InitialRAMPercentage=50", "JVM"},
      {"java \\\n  \"-Xmx1g\" \\\n  -jar app.jar \\\n  -Xmx4g", "JVM 1Gi"},
      {"java -Xmx64m -jar setup.jar && java -jar -Xmx3g app.jar", "JVM 3Gi"},
      {"java -Xmx1g -Dchild.opts=-Xmx200m", "JVM 1Gi"},
      {"JAVA_OPTS=-Xmx1g ./start", "JVM 1Gi"},
      {"./launcher -J-Xmx1g", "JVM 1Gi"},
      {"cd /app; PORT=80 exec node .", "NODE"},
      {"npm start", "NODE"},
      {"node --max_old_space_size=1536 main.js", "NODE 1536Mi"},
      {"node --max-old-space-size-percentage=70 main.js", "NODE follows"},
      {"dotnet Shop.dll", "DOTNET"},
      {"csi-driver node --v=2", "UNSPECIFIED"},
      {"", "UNSPECIFIED"}};
  for (const auto& [script, hint] : cases) EXPECT_EQ(OfScript(script), hint) << script;
  EXPECT_EQ(Hint({.args = {"-Xmx2g"}}), "JVM 2Gi");
  EXPECT_EQ(Hint({.args = {"node"}}), "UNSPECIFIED");
  EXPECT_EQ(Hint({.args = {"node", "server.js"}}), "NODE");
}

TEST(RuntimeHintTest, FollowsThePrecedenceOfTheJvm) {
  for (const char* name : {"JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "JAVA_OPTS", "ES_JAVA_OPTS",
                           "KAFKA_HEAP_OPTS", "CATALINA_OPTS", "MAVEN_OPTS", "_JAVA_OPTIONS"})
    EXPECT_EQ(OfVariable(name, "-Xms1g -Xmx2g"), "JVM 2Gi") << name;
  EXPECT_EQ(OfEnv({{"JDK_JAVA_OPTIONS", "-Xmx2g"}, {"JAVA_TOOL_OPTIONS", "-Xmx1g"}}), "JVM 2Gi");
  EXPECT_EQ(OfEnv({{"CATALINA_OPTS", "-Xmx2g"}, {"JAVA_OPTS", "-Xmx1g"}}), "JVM 2Gi");
  EXPECT_EQ(Hint({.args = {"-Xmx2g"}, .env = {{"JAVA_OPTS", "-Xmx1g"}}}), "JVM 2Gi");
  EXPECT_EQ(Hint({.args = {"-Xmx2g", "${MORE}"}, .env = {{"MORE", "-Xmx1g"}}}), "JVM 1Gi");
  EXPECT_EQ(Hint({.args = {"-Xmx2g"}, .env = {{"_JAVA_OPTIONS", "-Xmx1g"}}}), "JVM 1Gi");
  EXPECT_EQ(Hint({.args = {"-XX:MaxRAMPercentage=75"}, .env = {{"JAVA_OPTS", "-Xmx1g"}}}),
            "JVM 1Gi");
}

TEST(RuntimeHintTest, ReadsAVariableAgainButNotWithoutEnd) {
  const auto after = [](int references) {
    std::string script;
    for (int i = 0; i < references; ++i) script += "java $OPTS -Xmx64m; ";
    return Hint({.command = {"sh", "-c", script + "java $OPTS"}, .env = {{"OPTS", "-Xmx1g"}}});
  };
  EXPECT_EQ(after(7), "JVM 1Gi");
  EXPECT_EQ(after(8), "JVM 64Mi");
}

TEST(RuntimeHintTest, AVariableFromElsewhereMayHoldAnySetting) {
  const Launch::Variable hidden{.name = "JAVA_OPTS", .source = Source::kHidden};
  EXPECT_EQ(Hint({.args = {"-XX:MaxRAMPercentage=75"}, .env = {hidden}}), "JVM");
  EXPECT_EQ(Hint({.args = {"-Xmx1g", "$JAVA_OPTS"}, .env = {hidden}}), "JVM");
  EXPECT_EQ(Hint({.args = {"$JAVA_OPTS", "-Xmx1g"}, .env = {hidden}}), "JVM 1Gi");
}

TEST(RuntimeHintTest, GoCountsOnlyWithAMemoryLimit) {
  EXPECT_EQ(OfVariable("GOMEMLIMIT", "1800MiB"), "GO 1800Mi");
  EXPECT_EQ(OfVariable("GOMEMLIMIT", "1048576"), "GO 1Mi");
  EXPECT_EQ(OfVariable("GOMEMLIMIT", "off"), "UNSPECIFIED");
  EXPECT_EQ(OfVariable("GOMAXPROCS", "2"), "UNSPECIFIED");
  const auto from = [](const apis::ResourceField& field) {
    return OfEnv({{.name = "GOMEMLIMIT", .source = apis::SourceOf(field, "app")}});
  };
  EXPECT_EQ(from({.resource = "limits.memory", .divisor = "0"}), "GO follows");
  EXPECT_EQ(from({.container = "app", .resource = "limits.memory"}), "GO follows");
  EXPECT_EQ(from({.container = "other", .resource = "limits.memory"}), "GO");
  EXPECT_EQ(from({.resource = "requests.memory"}), "GO");
  EXPECT_EQ(from({}), "GO");
}

TEST(RuntimeHintTest, ReadsTheVariablesOfNodeAndDotnet) {
  const Launch::Variable node{"NODE_OPTIONS", "--trace-gc --max-old-space-size=512"};
  EXPECT_EQ(OfEnv({node}), "NODE 512Mi");
  EXPECT_EQ(Hint({.args = {"--max-old-space-size=2048"}, .env = {node}}), "NODE 2Gi");
  EXPECT_EQ(OfVariable("DOTNET_GCHeapHardLimit", "0xC800000"), "DOTNET 200Mi");
  EXPECT_EQ(OfVariable("COMPlus_GCHeapHardLimit", "10000000"), "DOTNET 256Mi");
  EXPECT_EQ(OfEnv({{"DOTNET_GCHeapHardLimit", "0"}, {"DOTNET_GCHeapHardLimitPercent", "4B"}}),
            "DOTNET follows");
  EXPECT_EQ(OfEnv({{"DOTNET_GCHeapHardLimit", "100000"}, {"DOTNET_GCHeapHardLimitPercent", "4B"}}),
            "DOTNET 1Mi");
}

TEST(RuntimeHintTest, KnowsImagesByTheirNames) {
  const std::pair<const char*, const char*> cases[] = {
      {"eclipse-temurin:21-jre", "JVM"},
      {"gcr.io/distroless/java17-debian12@sha256:00", "JVM"},
      {"registry:5000/library/node:20", "NODE"},
      {"mcr.microsoft.com/dotnet/aspnet:8.0", "DOTNET"},
      {"docker.io/calico/node:v3", "UNSPECIFIED"},
      {"prom/node-exporter", "UNSPECIFIED"},
      {"shop/javascript-docs:java", "UNSPECIFIED"},
      {"golang:1.25", "UNSPECIFIED"}};
  for (const auto& [image, hint] : cases) EXPECT_EQ(Hint({.image = image}), hint) << image;
}

TEST(RuntimeHintTest, ATracingAgentsVariablesCountLeast) {
  const Launch::Variable agent{"JAVA_TOOL_OPTIONS", "-javaagent:/otel/agent.jar"};
  EXPECT_EQ(OfEnv({agent}), "JVM");
  EXPECT_EQ(OfEnv({agent, {"GOMEMLIMIT", "1GiB"}}), "GO 1Gi");
  EXPECT_EQ(Hint({.image = "node:22", .env = {agent}}), "NODE");
}

TEST(RuntimeHintTest, GarbageAndOverflowGiveAnUnknownHeap) {
  for (const std::string value :
       {"lots", "-5", "1.5g", "$(HEAP)", "99999999999999999999", "9999999999t", "\xff"}) {
    EXPECT_EQ(OfScript("java -Xmx1g -Xmx" + value), "JVM") << value;
    EXPECT_EQ(OfScript("java -XX:MaxRAMPercentage=" + value), "JVM") << value;
    EXPECT_EQ(OfScript("node --max-old-space-size=" + value), "NODE") << value;
    EXPECT_EQ(OfVariable("GOMEMLIMIT", value + "TiB"), "GO") << value;
    EXPECT_EQ(OfVariable("DOTNET_GCHeapHardLimit", value), "DOTNET") << value;
  }
  EXPECT_EQ(OfScript("java -Xmx1g -Xmx"), "JVM");
  EXPECT_EQ(OfVariable("GOMEMLIMIT", "8388608TiB"), "GO");
}

TEST(RuntimeAnnotationTest, NamesTheRuntimeOfAllContainersOrOfSome) {
  v1::Container container;
  container.set_name("app");
  *container.mutable_runtime() = apis::RuntimeOf({.args = {"-Xmx1g"}});
  const auto with = [&](const char* text) {
    return Describe(apis::HintWith(Must(apis::ParseRuntimes(text)), container));
  };
  EXPECT_EQ(with(" JVM "), "JVM 1Gi stated");
  EXPECT_EQ(with("go"), "GO stated");
  EXPECT_EQ(with("app = none, dotnet"), "UNSPECIFIED stated");
  EXPECT_EQ(with("proxy=none\nnode"), "NODE stated");
  EXPECT_EQ(with("proxy=none"), "JVM 1Gi");
  EXPECT_EQ(with(""), "JVM 1Gi");
  container.mutable_runtime()->set_stated(true);
  EXPECT_EQ(with("go"), "JVM 1Gi stated");
  EXPECT_EQ(apis::ParseRuntimes("app=rust").status().message(),
            "\"rust\" is not jvm, go, node, dotnet or none");
}

}  // namespace
}  // namespace snug::test
