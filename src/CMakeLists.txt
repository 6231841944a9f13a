file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
if(CULPRIT_WITH_PYTHON)
  list(FILTER sources EXCLUDE REGEX "/no_python\\.cpp$")
else()
  list(FILTER sources EXCLUDE REGEX "/python_pickle\\.cpp$")
endif()

add_library(culprit STATIC ${sources})
add_library(culprit::culprit ALIAS culprit)
# The static build differs only in those that stay apart, so the two builds share the other objects in ccache.
join_sources_by_folder(culprit
  APART dumps/no_python.cpp dumps/python_pickle.cpp input/gzip.cpp
  HOT logs
  WARM analysis diagnosis digest hosts jobs pipeline report rules signatures verdict
  COLD action advice explain gate history live)
target_compile_features(culprit PUBLIC cxx_std_20)
target_include_directories(culprit
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR})
# Whoever links the installed library needs nothing that was only headers or flags.
target_link_libraries(culprit PRIVATE
  $<BUILD_INTERFACE:culprit_options> Threads::Threads $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> ${CULPRIT_LIBRARIES})

file(CONFIGURE OUTPUT version.inc CONTENT "#define CULPRIT_VERSION \"${PROJECT_VERSION}\"\n")
if(NOT CULPRIT_STATIC)
  set_source_files_properties(input/gzip.cpp PROPERTIES COMPILE_DEFINITIONS CULPRIT_WITH_ISAL)
endif()
if(CULPRIT_WITH_PYTHON)
  # The installed library names its Python by path: no other would do.
  target_link_libraries(culprit PRIVATE $<BUILD_INTERFACE:pybind11::embed> "$<INSTALL_INTERFACE:${Python_LIBRARIES}>")
  set_source_files_properties(dumps/python_pickle.cpp PROPERTIES
    COMPILE_DEFINITIONS CULPRIT_PYTHON_EXECUTABLE="${Python_EXECUTABLE}")
endif()

include(${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
embed_manual(${CMAKE_CURRENT_BINARY_DIR}/manual.inc)
embed_signatures(${CMAKE_CURRENT_BINARY_DIR}/signatures.inc)
embed_node_scripts(${CMAKE_CURRENT_BINARY_DIR}/node_scripts.inc)
