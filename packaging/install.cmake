# `cmake --install` and `cpack`. Each program is a component, and a package, of its own, so that the
# daemon's host needs none of the solver's or the trainers' libraries.
include(GNUInstallDirs)

foreach(program meltwin meltwind meltwin-bridge)
  install(TARGETS ${program} COMPONENT ${program})
  install(FILES packaging/completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
          RENAME ${program} COMPONENT ${program})
  install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/${program} RENAME copyright
          COMPONENT ${program})
  install(CODE "
    set(program ${program})
    set(program_file \"$<TARGET_FILE:${program}>\")
    set(staging \"${PROJECT_BINARY_DIR}/staging-${program}\")
    set(bindir \"${CMAKE_INSTALL_BINDIR}\")
    set(mandir \"${CMAKE_INSTALL_MANDIR}\")
    include(\"${CMAKE_CURRENT_LIST_DIR}/generate.cmake\")" COMPONENT ${program})
endforeach()
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/meltwin COMPONENT meltwin
        PATTERN __pycache__ EXCLUDE)

set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The meltwin authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Digital twin of the melt pool in directed energy deposition")
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(control ${CMAKE_CURRENT_LIST_DIR}/debian)
set(CPACK_DEBIAN_MELTWIN_PACKAGE_NAME meltwin)
set(CPACK_DEBIAN_MELTWIN_DESCRIPTION "The command line: simulation, training, bead search and reports.")
set(CPACK_DEBIAN_MELTWIN_PACKAGE_SUGGESTS "meltwind, openmpi-bin")

set(CPACK_DEBIAN_MELTWIND_PACKAGE_NAME meltwind)
set(CPACK_DEBIAN_MELTWIND_DESCRIPTION "The daemon: telemetry in; predictions, alerts and setpoints out.")
set(CPACK_DEBIAN_MELTWIND_PACKAGE_SUGGESTS "meltwin, meltwin-bridge")
set(CPACK_DEBIAN_MELTWIND_PACKAGE_CONTROL_EXTRA
    ${control}/conffiles ${control}/postinst ${control}/prerm)

set(CPACK_DEBIAN_MELTWIN-BRIDGE_PACKAGE_NAME meltwin-bridge)
set(CPACK_DEBIAN_MELTWIN-BRIDGE_DESCRIPTION "The bridge from the daemon to MQTT or Modbus TCP.")
set(CPACK_DEBIAN_MELTWIN-BRIDGE_PACKAGE_CONTROL_EXTRA ${control}/postinst ${control}/prerm)
include(CPack)
