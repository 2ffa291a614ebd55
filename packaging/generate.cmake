# Run while one program is installed, since the prefix is only known then: makes its man pages, its
# unit and its configuration. install.cmake sets program, program_file, staging, bindir and mandir.
set(prefix "${CMAKE_INSTALL_PREFIX}")
cmake_path(ABSOLUTE_PATH bindir BASE_DIRECTORY "${prefix}")
cmake_path(ABSOLUTE_PATH mandir BASE_DIRECTORY "${prefix}")
set(confdir "${prefix}/etc/meltwin")
if(prefix STREQUAL "/usr")
  set(confdir /etc/meltwin)
endif()
file(REMOVE_RECURSE "${staging}")
file(MAKE_DIRECTORY "${staging}/man1")

find_program(help2man help2man)
if(help2man)
  execute_process(COMMAND "${CMAKE_CURRENT_LIST_DIR}/man-pages" "${program_file}" "${staging}/man1"
                  COMMAND_ERROR_IS_FATAL ANY)
  file(INSTALL "${staging}/man1" DESTINATION "${mandir}")
else()
  message(WARNING "${program} is installed without man pages, since help2man is missing")
endif()

set(units "${CMAKE_CURRENT_LIST_DIR}/../systemd")
file(READ "${units}/hardening.conf" hardening)
foreach(unit ${program}.service ${program}@.service)
  if(EXISTS "${units}/${unit}.in")
    configure_file("${units}/${unit}.in" "${staging}/${unit}")
    file(INSTALL "${staging}/${unit}" DESTINATION "${prefix}/lib/systemd/system")
  endif()
endforeach()

if(program STREQUAL "meltwind" AND NOT EXISTS "$ENV{DESTDIR}${confdir}/meltwind.conf")
  file(INSTALL "${CMAKE_CURRENT_LIST_DIR}/meltwind.conf" DESTINATION "${confdir}")
elseif(program STREQUAL "meltwin-bridge")
  file(MAKE_DIRECTORY "${staging}/bridges")
  file(INSTALL "${staging}/bridges" DESTINATION "${confdir}")
endif()

# After `sudo cmake --install`, the build folder's owner could not replace what was left here.
file(REMOVE_RECURSE "${staging}")
