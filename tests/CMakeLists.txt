file(GLOB sources CONFIGURE_DEPENDS support/*.cpp */*_test.cpp)

add_executable(culprit_tests ${sources} fuzz/targets.cpp)
join_sources_by_folder(culprit_tests)
target_include_directories(culprit_tests PRIVATE ${PROJECT_SOURCE_DIR}/src ${CMAKE_CURRENT_SOURCE_DIR})
# Optimising the tests takes far longer than it saves.
target_compile_options(culprit_tests PRIVATE -O0)
target_compile_definitions(culprit_tests PRIVATE CULPRIT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(culprit_tests PRIVATE
  culprit culprit_options GTest::gmock_main fmt::fmt nlohmann_json::nlohmann_json LibArchive::LibArchive)

# The embedded interpreter is never shut down, and keeps its objects where LeakSanitizer does not look.
set(environment "LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/leaks.supp:print_suppressions=0")

foreach(shard RANGE 3)
  add_test(NAME library_${shard} COMMAND culprit_tests --gtest_brief=1)
  set_tests_properties(library_${shard} PROPERTIES
    ENVIRONMENT "${environment};GTEST_TOTAL_SHARDS=4;GTEST_SHARD_INDEX=${shard}")
endforeach()

file(GLOB modules CONFIGURE_DEPENDS command/test_*.py)
if(CULPRIT_SANITIZE)
  # The benchmark is slow there, and written in Python. The floods would measure the sanitizers' own memory.
  list(FILTER modules EXCLUDE REGEX "/test_(benchmark|floods)")
endif()
foreach(module IN LISTS modules)
  cmake_path(GET module STEM name)
  add_test(NAME ${name} COMMAND ${Python_EXECUTABLE} -B -m unittest ${name}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/command)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment};CULPRIT=$<TARGET_FILE:culprit_command>")
endforeach()

# Here as a project that adds this one as a subdirectory would have it; the test builds it from an installed copy.
add_executable(example install/example/main.cpp)
target_link_libraries(example PRIVATE culprit::culprit culprit_options)
if(CULPRIT_INSTALL AND NOT CULPRIT_SANITIZE AND NOT CULPRIT_COVERAGE)
  add_test(NAME installed COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install/run --build ${PROJECT_BINARY_DIR} prefix library)
endif()

if(CULPRIT_FUZZ)
  foreach(target pickle log report digest)
    add_executable(fuzz_${target} fuzz/main.cpp fuzz/targets.cpp)
    target_include_directories(fuzz_${target} PRIVATE ${PROJECT_SOURCE_DIR}/src ${CMAKE_CURRENT_SOURCE_DIR})
    target_compile_definitions(fuzz_${target} PRIVATE CULPRIT_FUZZ_TARGET=fuzz_${target})
    target_link_libraries(fuzz_${target} PRIVATE culprit culprit_options nlohmann_json::nlohmann_json)
    target_link_options(fuzz_${target} PRIVATE -fsanitize=fuzzer)
  endforeach()
endif()
