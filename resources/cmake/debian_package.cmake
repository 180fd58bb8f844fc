# One .deb of all that `cmake --install` installs.
set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PACKAGE_NAME stepwatch)
set(CPACK_PACKAGE_CONTACT "Stepwatch maintainers")
set(CPACK_PACKAGE_DESCRIPTION
    "Stepwatch finds the training runs in a folder, draws every point and follows
them live. This package has the window, the stepwatch command, and the C++
library that records a run.")

set(CPACK_PRE_BUILD_SCRIPTS "${CMAKE_CURRENT_LIST_DIR}/debian_copyright.cmake")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# dpkg-shlibdeps sees neither what Qt loads while it runs nor what StepwatchConfig.cmake looks for.
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "qt6-qpa-plugins, fonts-dejavu-core, hicolor-icon-theme, libexpected-dev, libfmt-dev, libicu-dev, nlohmann-json3-dev (>= 3.11)")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "git, openssh-client, qt6-image-formats-plugins")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, qt6-wayland, rclone")
include(CPack)
