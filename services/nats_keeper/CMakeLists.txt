snug_library(nats_keeper SOURCES keeper.cc nats_secret.cc PUBLIC snug::runtime)
snug_program(nats-keeper snug::nats_keeper)

snug_test(nats_keeper SOURCES nats_secret_test.cc LINK snug::nats_keeper snug::testing)
