# Warnings and sanitizers for our own targets; they are not passed on to whoever links the library.
add_library(culprit_options INTERFACE)
target_compile_options(culprit_options INTERFACE
  -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
  # Designated initializers leave fields out on purpose.
  -Wno-missing-field-initializers)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC 12 and 13 raise these falsely inside std::optional and std::string once they are inlined.
  target_compile_options(culprit_options INTERFACE -Wno-maybe-uninitialized -Wno-restrict)
  # GCC otherwise collects its own garbage from 128 MB on, which takes a twentieth of its time on a joined folder.
  target_compile_options(culprit_options INTERFACE --param=ggc-min-heapsize=600000)
endif()

if(CULPRIT_WERROR)
  target_compile_options(culprit_options INTERFACE -Werror)
endif()

if(CULPRIT_SANITIZE)
  target_compile_options(culprit_options INTERFACE
    -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer -g1)
  target_compile_definitions(culprit_options INTERFACE _GLIBCXX_ASSERTIONS)
  target_link_options(culprit_options INTERFACE -fsanitize=address,undefined)
endif()

if(CULPRIT_FUZZ)
  target_compile_options(culprit_options INTERFACE -fsanitize=fuzzer-no-link)
endif()

if(CULPRIT_COVERAGE)
  target_compile_options(culprit_options INTERFACE --coverage)
  target_link_options(culprit_options INTERFACE --coverage)
endif()
