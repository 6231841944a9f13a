cmake_minimum_required(VERSION 3.22)
project(culprit VERSION 0.1.0 DESCRIPTION "Names the rank that a dead PyTorch job waited for" LANGUAGES CXX)

option(CULPRIT_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(CULPRIT_WERROR "Treat warnings as errors" OFF)
option(CULPRIT_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(CULPRIT_FUZZ "Build the libFuzzer targets; needs Clang and CULPRIT_SANITIZE" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/Dependencies.cmake)
include(cmake/CompilerOptions.cmake)

add_subdirectory(src)
add_subdirectory(tools/culprit)
if(CULPRIT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

include(GNUInstallDirs)
install(TARGETS culprit_command)
