# The layout is the one that sandbox::Installation expects, under any prefix.
install(TARGETS snug-watcher snug-recommender snug-scaler snug-mutator snug-quota snug-kubectl snug-sandbox
        DESTINATION bin)
install(DIRECTORY deploy/ DESTINATION share/snug USE_SOURCE_PERMISSIONS)
install(DIRECTORY tools/sandbox/share/ DESTINATION share/snug/sandbox USE_SOURCE_PERMISSIONS)
install(PROGRAMS tools/dev.d/fetch-servers DESTINATION libexec/snug)
install(FILES tools/dev.d/servers.sh DESTINATION libexec/snug)
install(FILES LICENSE README.md DESTINATION share/doc/snug)
install(DIRECTORY docs DESTINATION share/doc/snug)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Snug project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Keeps what Kubernetes pods reserve close to what they need")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Snug's five services, the kubectl plugin, a local sandbox, and the manifests for a cluster.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The sandbox's servers are fetched on first use: their packages would start daemons.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ca-certificates, curl, openssl, tzdata")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "containernetworking-plugins, iproute2, libseccomp2, socat, umoci")
include(CPack)
