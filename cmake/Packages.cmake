# `cpack` makes a .deb of an ordinary build, and a .tar.gz of a static one. Both hold the "command" component.
set(CPACK_PACKAGE_VENDOR "The culprit authors")
set(CPACK_PACKAGE_CONTACT "The culprit authors")
set(CPACK_PACKAGE_DESCRIPTION "Reads the rank logs and flight-recorder dumps of a distributed PyTorch job,
offline, and names the rank that everyone waited for, with the cause, the
proof and the next step.")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};culprit;command;/")
set(CPACK_STRIP_FILES ON)

if(CULPRIT_STATIC)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME culprit-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
  # The binary holds these libraries, so their notices go with it. The wheel reads the same list.
  file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/static-packages.txt packages)
  foreach(package IN LISTS packages)
    install(FILES /usr/share/doc/${package}/copyright DESTINATION ${CMAKE_INSTALL_DOCDIR}/licences RENAME ${package}
      COMPONENT command OPTIONAL)
  endforeach()
else()
  set(CPACK_GENERATOR DEB)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION devel)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  # --tz takes a zone's name only with tzdata.
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS tzdata)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, slurm-client")
endif()

include(CPack)
