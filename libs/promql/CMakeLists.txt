snug_library(promql SOURCES cadvisor.cc client.cc PUBLIC snug::flags snug::kube snug::workloads)

snug_test(promql SOURCES cadvisor_test.cc LINK snug::promql snug::testing)
