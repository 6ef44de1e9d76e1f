# The C++ package: the headers, and what find_package(proxbase) reads.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder ${CMAKE_INSTALL_DATADIR}/cmake/proxbase)

install(DIRECTORY include/proxbase TYPE INCLUDE)
install(TARGETS proxbase EXPORT proxbaseTargets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT proxbaseTargets NAMESPACE proxbase:: DESTINATION ${package_folder})

configure_file(cmake/proxbaseConfig.cmake.in proxbaseConfig.cmake @ONLY)
write_basic_package_version_file(proxbaseConfigVersion.cmake
  COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)
install(
  FILES ${PROJECT_BINARY_DIR}/proxbaseConfig.cmake ${PROJECT_BINARY_DIR}/proxbaseConfigVersion.cmake
  DESTINATION ${package_folder})
