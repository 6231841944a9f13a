file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
if(CULPRIT_WITH_PYTHON)
  list(FILTER sources EXCLUDE REGEX "/no_python\\.cpp$")
else()
  list(FILTER sources EXCLUDE REGEX "/python_pickle\\.cpp$")
endif()

add_library(culprit STATIC ${sources})
add_library(culprit::culprit ALIAS culprit)
target_compile_features(culprit PUBLIC cxx_std_20)
target_include_directories(culprit PUBLIC ${PROJECT_SOURCE_DIR}/include PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(culprit PRIVATE culprit_options Threads::Threads nlohmann_json::nlohmann_json ${CULPRIT_LIBRARIES})

set_source_files_properties(pipeline/version.cpp PROPERTIES COMPILE_DEFINITIONS CULPRIT_VERSION="${PROJECT_VERSION}")
if(CULPRIT_WITH_PYTHON)
  target_link_libraries(culprit PRIVATE pybind11::embed)
  set_source_files_properties(dumps/python_pickle.cpp PROPERTIES
    COMPILE_DEFINITIONS CULPRIT_PYTHON_EXECUTABLE="${Python_EXECUTABLE}")
endif()

include(${PROJECT_SOURCE_DIR}/cmake/EmbedManual.cmake)
embed_manual(${CMAKE_CURRENT_BINARY_DIR}/manual.inc)
set_source_files_properties(explain/explain.cpp PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
