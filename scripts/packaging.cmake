# What `cmake --install` installs, and the wheel and the .deb that are made of it.
if(SKBUILD)
  set(CMAKE_INSTALL_BINDIR ${SKBUILD_SCRIPTS_DIR})
  set(CMAKE_INSTALL_DATAROOTDIR ${SKBUILD_DATA_DIR}/share)
endif()
include(GNUInstallDirs)
install(TARGETS fawheel)
install(FILES README.md CONTRIBUTING.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)
install(DIRECTORY docs matrix DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES docker/kubernetes-role.yaml DESTINATION ${CMAKE_INSTALL_DOCDIR}/docker)

# The binary writes these itself, from its table of commands.
function(install_output name folder)
  add_custom_command(TARGET fawheel POST_BUILD COMMAND fawheel ${ARGN} >${name})
  install(FILES ${PROJECT_BINARY_DIR}/${name} DESTINATION ${folder})
endfunction()

if(NOT CMAKE_CROSSCOMPILING)
  install_output(fawheel.1 ${CMAKE_INSTALL_MANDIR}/man1 man)
  install_output(fawheel.bash ${CMAKE_INSTALL_DATADIR}/bash-completion/completions completion bash)
  install_output(fawheel.fish ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d completion fish)
  # Debian's zsh reads the second under /usr, and the first elsewhere.
  install_output(_fawheel ${CMAKE_INSTALL_DATADIR}/zsh/site-functions completion zsh)
  install(FILES ${PROJECT_BINARY_DIR}/_fawheel
          DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The fawheel contributors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Build, verify and publish flash-attention wheels")
set(CPACK_PACKAGE_DESCRIPTION "Turns a matrix file into wheels, and compiles each kernel once.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS ca-certificates)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "docker.io | docker-ce | podman, openssh-client")
include(CPack)
