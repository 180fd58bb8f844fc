# Build, then open the window on the given paths, or on the demo if there are none
build_programs
stepwatch=$PWD/build/release/bin/stepwatch
cd "$caller_folder"
(($#)) || set -- demo
exec "$stepwatch" "$@"
