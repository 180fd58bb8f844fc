# Run core's tests under ASan and UBSan on the POSIX back end, and the threaded ones under TSan; or only: address thread
need_packages "${core_packages[@]}" "${window_packages[@]}" "${test_packages[@]}"

run_sanitized() {
    local preset=$1 suites=("${@:2}")
    configure "$preset"
    cmake --build "build/$preset" --parallel "$(nproc)" --target "${suites[@]/%/_tests}"
    # GCC 12's sanitizers cannot place their shadow memory under the address randomisation of newer kernels.
    setarch -R ctest --test-dir "build/$preset" --output-on-failure --no-tests=error --parallel "$(nproc)" \
        --label-regex "^($(IFS='|'; echo "${suites[*]}"))$"
}

for sanitizer in ${*:-address thread}; do
    case $sanitizer in
    address) run_sanitized asan base storage series control record model formats cache runs query analysis plot workspace engine export ;;
    thread) TSAN_OPTIONS=suppressions=$PWD/resources/dev/tsan_suppressions.txt run_sanitized tsan runs cache ;;
    *) echo "No sanitizer is named '$sanitizer'. There are: address thread" >&2 && exit 2 ;;
    esac
done
