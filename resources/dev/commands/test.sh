# Build and run the tests, with no display needed; arguments go to ctest
need_packages "${core_packages[@]}" "${window_packages[@]}" "${test_packages[@]}"
configure_release -DSTEPWATCH_TESTS=ON
cmake --build build/release --parallel "$(nproc)"
ctest --test-dir build/release --output-on-failure --no-tests=error --parallel "$(nproc)" "$@"
