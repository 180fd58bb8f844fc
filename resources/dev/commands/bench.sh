# Run a benchmark against its peers: ./dev bench NAME; with no name, list them

build_for_benchmark() {
    need_packages "${core_packages[@]}" "${window_packages[@]}" "${test_packages[@]}"
    configure release -DSTEPWATCH_TESTS=ON
    cmake --build build/release --parallel "$(nproc)" --target "$@" >&2
}

# peer_python PACKAGE...: prints a Python that has those conda-forge packages, or the system's if none can be had.
peer_python() {
    local folder
    if folder=${STEPWATCH_PEERS:-$(conda_environment "bench-$benchmark" "$@")}; then
        echo "$folder/bin/python"
    else
        echo python3
    fi
}

# NAME.sh is sourced, and so has the functions above. A NAME.py on its own is given the folder of the built programs.
benchmark=${1:-}
if [[ -f tests/bench/$benchmark.sh ]]; then
    shift
    source "tests/bench/$benchmark.sh"
elif [[ -f tests/bench/$benchmark.py ]]; then
    shift
    build_programs >&2
    python3 "tests/bench/$benchmark.py" build/release/bin "$@"
else
    echo "Usage: ./dev bench NAME, where NAME is one of:" >&2
    find tests/bench -maxdepth 1 \( -name '*.sh' -o -name '*.py' \) -printf '  %f\n' | sed 's/\.[a-z]*$//' | sort -u >&2
    exit 2
fi
