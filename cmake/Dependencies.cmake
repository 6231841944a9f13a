find_package(Threads REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)

# Debian's RE2 has no CMake config, and its .pc file states no real version.
find_package(PkgConfig REQUIRED)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
find_package(LibArchive REQUIRED)

# What both the library and the command link, and what only the command does.
if(CULPRIT_STATIC)
  # Debian has no libfmt.a or libspdlog.a, and spdlog's header-only target still links the shared fmt.
  # libarchive.pc lists libraries for formats that we never enable; these are the ones for tar, zip and the filters.
  set(CULPRIT_LIBRARIES fmt::fmt-header-only ${RE2_STATIC_LDFLAGS} archive nettle lzma bz2 z zstd)
  set(CULPRIT_COMMAND_LIBRARIES -static)
  add_compile_definitions(SPDLOG_FMT_EXTERNAL)
else()
  set(CULPRIT_LIBRARIES fmt::fmt PkgConfig::RE2 PkgConfig::ZSTD LibArchive::LibArchive)
  set(CULPRIT_COMMAND_LIBRARIES spdlog::spdlog)
endif()

if(CULPRIT_WITH_PYTHON)
  # Unguided, CMake picks a pyenv or conda Python from PATH, which ties the binary to the builder's home folder.
  if(NOT Python_EXECUTABLE AND NOT Python_ROOT_DIR AND EXISTS /usr/bin/python3)
    set(Python_EXECUTABLE /usr/bin/python3)
  endif()
  find_package(Python REQUIRED COMPONENTS Interpreter Development.Embed)
  find_package(pybind11 CONFIG REQUIRED)
endif()

if(CULPRIT_BUILD_TESTS)
  find_package(GTest CONFIG REQUIRED)
endif()
