# A compiler from a conda environment takes its libraries and its Python from there, whether or not that is activated.
get_filename_component(compiler_prefix ${CMAKE_CXX_COMPILER}/../.. ABSOLUTE)
if(EXISTS ${compiler_prefix}/conda-meta)
  list(APPEND CMAKE_PREFIX_PATH ${compiler_prefix})
  set(usual_python ${compiler_prefix}/bin/python3)
else()
  set(usual_python /usr/bin/python3)
endif()

find_package(Threads REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)

# Debian's RE2 has no CMake config, and its .pc file states no real version.
find_package(PkgConfig REQUIRED)
pkg_check_modules(CULPRIT_RE2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(CULPRIT_ZSTD REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(CULPRIT_UTF8PROC REQUIRED IMPORTED_TARGET libutf8proc)
find_package(LibArchive REQUIRED)

# What both the library and the command link, and what only the command does.
if(CULPRIT_STATIC)
  # Debian has no libfmt.a or libspdlog.a, and spdlog's header-only target still links the shared fmt.
  if(fmt_VERSION_MAJOR EQUAL 9)
    # Compiled once, fmt leaves our sources the flags of the ordinary build, so the two share objects in ccache.
    # Header-only, it more than doubles their compile time. The instances that a library must hold differ by release.
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/fmt.cpp CONTENT [[
#include <fmt/format-inl.h>
namespace fmt::detail {
template dragonbox::decimal_fp<float> dragonbox::to_decimal(float) noexcept;
template dragonbox::decimal_fp<double> dragonbox::to_decimal(double) noexcept;
template locale_ref::locale_ref(const std::locale&);
template std::locale locale_ref::get<std::locale>() const;
template thousands_sep_result<char> thousands_sep_impl(locale_ref);
template char decimal_point_impl(locale_ref);
template void buffer<char>::append(const char*, const char*);
template void vformat_to(buffer<char>&, string_view, format_args, locale_ref);
}
]])
    add_library(culprit_fmt STATIC ${PROJECT_BINARY_DIR}/fmt.cpp)
    target_include_directories(culprit_fmt PUBLIC $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)
    target_compile_definitions(culprit_fmt PUBLIC FMT_SHARED)
    target_compile_options(culprit_fmt INTERFACE ${CULPRIT_RE2_CFLAGS_OTHER})
    set(static_fmt culprit_fmt)
  else()
    set(static_fmt fmt::fmt-header-only)
  endif()
  # libarchive.pc lists libraries for formats that we never enable; these are the ones for tar, zip and the filters.
  set(CULPRIT_LIBRARIES ${static_fmt} ${CULPRIT_RE2_STATIC_LDFLAGS} archive nettle lzma bz2 z zstd utf8proc)
  set(CULPRIT_COMMAND_LIBRARIES -static)
  add_compile_definitions(SPDLOG_FMT_EXTERNAL)
else()
  pkg_check_modules(CULPRIT_ISAL REQUIRED IMPORTED_TARGET libisal)
  set(CULPRIT_LIBRARIES fmt::fmt PkgConfig::CULPRIT_RE2 PkgConfig::CULPRIT_ZSTD PkgConfig::CULPRIT_UTF8PROC
    PkgConfig::CULPRIT_ISAL LibArchive::LibArchive)
  set(CULPRIT_COMMAND_LIBRARIES spdlog::spdlog)
  # The command's allocator. A program that links the library keeps its own, and a sanitizer brings one.
  if(NOT CULPRIT_SANITIZE)
    find_package(mimalloc CONFIG REQUIRED)
    set(CULPRIT_ALLOCATOR mimalloc)
  endif()
endif()

if(CULPRIT_WITH_PYTHON)
  # Unguided, CMake picks a pyenv or conda Python from PATH, which ties the binary to the builder's home folder.
  if(NOT Python_EXECUTABLE AND NOT Python_ROOT_DIR AND EXISTS ${usual_python})
    set(Python_EXECUTABLE ${usual_python})
  endif()
  find_package(Python REQUIRED COMPONENTS Interpreter Development.Embed)
  find_package(pybind11 CONFIG REQUIRED)
endif()

if(CULPRIT_BUILD_TESTS)
  find_package(GTest CONFIG REQUIRED)
endif()
