file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/allocator\\.cpp$")

add_library(culprit_command_line OBJECT ${sources})
join_sources_by_folder(culprit_command_line)
# Optimising CLI11 fully takes a minute of the build, to save a millisecond of each run.
target_compile_options(culprit_command_line PRIVATE $<$<CONFIG:Release>:-Og>)
target_link_libraries(culprit_command_line PRIVATE
  culprit culprit_options CLI11::CLI11 ${CULPRIT_LIBRARIES} ${CULPRIT_COMMAND_LIBRARIES})

# The library's objects go first, so that the linker keeps their optimised copies of inline functions.
add_executable(culprit_command $<TARGET_OBJECTS:culprit> $<TARGET_OBJECTS:culprit_command_line>)
set_target_properties(culprit_command PROPERTIES OUTPUT_NAME culprit RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(CULPRIT_ALLOCATOR)
  target_sources(culprit_command PRIVATE allocator.cpp)
  target_link_libraries(culprit_command PRIVATE ${CULPRIT_ALLOCATOR})
endif()
target_link_libraries(culprit_command PRIVATE culprit culprit_options ${CULPRIT_LIBRARIES} ${CULPRIT_COMMAND_LIBRARIES})

# Libraries outside the system's folders, such as conda's, are then found with an empty environment.
set_target_properties(culprit_command PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
