# Two components: "command" is all that a user needs, and "library" is for find_package(culprit).
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS culprit_command COMPONENT command)
install(FILES README.md LICENSE TYPE DOC COMPONENT command)
install(DIRECTORY docs TYPE DOC COMPONENT command)

# The command itself writes these two.
if(NOT CMAKE_CROSSCOMPILING)
  set(man_page ${PROJECT_BINARY_DIR}/culprit.1)
  set(completion ${PROJECT_BINARY_DIR}/culprit.bash)
  add_custom_command(OUTPUT ${man_page} ${completion} DEPENDS culprit_command
    COMMAND culprit_command --man-page > ${man_page}
    COMMAND culprit_command --bash-completion > ${completion}
    COMMENT "Writing the man page and the bash completion")
  add_custom_target(culprit_manual ALL DEPENDS ${man_page} ${completion})
  install(FILES ${man_page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT command)
  install(FILES ${completion} DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME culprit
    COMPONENT command)
endif()

# The cluster scripts look beside themselves for their shared parts and for the command, so no node needs a PATH.
# The links are relative, so the whole prefix can be moved.
set(scripts culprit-run culprit-collect culprit-node)
set(script_dir ${CMAKE_INSTALL_LIBEXECDIR}/culprit)
function(install_link name from_dir to_dir)
  cmake_path(ABSOLUTE_PATH from_dir BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} OUTPUT_VARIABLE from)
  cmake_path(ABSOLUTE_PATH to_dir BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} OUTPUT_VARIABLE to)
  cmake_path(RELATIVE_PATH to BASE_DIRECTORY ${from})
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/links)
  file(CREATE_LINK ${to}/${name} ${PROJECT_BINARY_DIR}/links/${name} SYMBOLIC)
  install(FILES ${PROJECT_BINARY_DIR}/links/${name} DESTINATION ${from_dir} COMPONENT command)
endfunction()
install(DIRECTORY tools/slurm/ DESTINATION ${script_dir} USE_SOURCE_PERMISSIONS COMPONENT command)
install_link(culprit ${script_dir} ${CMAKE_INSTALL_BINDIR})
foreach(script IN LISTS scripts)
  install_link(${script} ${CMAKE_INSTALL_BINDIR} ${script_dir})
endforeach()

# A static command's library would need the build's own link line.
if(NOT CULPRIT_STATIC)
  set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/culprit)
  install(TARGETS culprit EXPORT culprit COMPONENT library INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(DIRECTORY include/ TYPE INCLUDE COMPONENT library)
  install(EXPORT culprit NAMESPACE culprit:: FILE culprit-targets.cmake DESTINATION ${package_dir} COMPONENT library)
  configure_file(cmake/culprit-config.cmake.in culprit-config.cmake @ONLY)
  write_basic_package_version_file(culprit-config-version.cmake COMPATIBILITY AnyNewerVersion)
  install(FILES ${PROJECT_BINARY_DIR}/culprit-config.cmake ${PROJECT_BINARY_DIR}/culprit-config-version.cmake
    DESTINATION ${package_dir} COMPONENT library)
endif()
