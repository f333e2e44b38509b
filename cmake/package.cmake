# `cmake --install` and the Debian package: both programs and the .proto files.
include(GNUInstallDirs)

install(TARGETS bellman bellmand)
install(DIRECTORY proto/bellman TYPE INCLUDE FILES_MATCHING PATTERN *.proto)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/bellman RENAME copyright)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME bellman)
set(CPACK_PACKAGE_CONTACT "The Bellman project")
set(CPACK_PACKAGE_DESCRIPTION
    "bellmand holds models in sessions and solves them over gRPC, with proven error bounds.
bellman is its command line.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION math)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
