#!/bin/sh
# The bundled libraries do not know where the host keeps their data.
programs=$(dirname "$(readlink -f "$0")")
export FONTCONFIG_FILE="${FONTCONFIG_FILE:-$programs/../share/fonts.conf}"
export XKB_CONFIG_ROOT="${XKB_CONFIG_ROOT:-/usr/share/X11/xkb}"
export XLOCALEDIR="${XLOCALEDIR:-/usr/share/X11/locale}"
export XCURSOR_PATH="${XCURSOR_PATH:-$HOME/.local/share/icons:$HOME/.icons:/usr/share/icons:/usr/share/pixmaps}"
# Another Qt's plugins, such as those of a conda environment, do not fit this one.
unset QT_PLUGIN_PATH QT_QPA_PLATFORM_PLUGIN_PATH
exec "$programs/stepwatch-window" "$@"
