file(GLOB sources CONFIGURE_DEPENDS *.cpp)

add_executable(culprit_command ${sources})
join_sources_by_folder(culprit_command)
# Optimising CLI11 fully takes a minute of the build, to save a millisecond of each run. -O0 would not do: the linker
# takes its copies of the standard library's inline functions for the whole program.
target_compile_options(culprit_command PRIVATE $<$<CONFIG:Release>:-O1>)
set_target_properties(culprit_command PROPERTIES OUTPUT_NAME culprit RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(culprit_command PRIVATE
  culprit culprit_options CLI11::CLI11 ${CULPRIT_LIBRARIES} ${CULPRIT_COMMAND_LIBRARIES})

# Libraries outside the system's folders, such as conda's, are then found with an empty environment.
set_target_properties(culprit_command PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
