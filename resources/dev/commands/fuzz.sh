# Fuzz the parsers under ASan and UBSan: [SECONDS for each, 120 by default] [TARGET...]
need_packages "${core_packages[@]}" "${window_packages[@]}" "${test_packages[@]}" clang-16 libclang-rt-16-dev
seconds=120
if [[ ${1:-} =~ ^[1-9][0-9]*$ ]]; then
    seconds=$1
    shift
fi
configure fuzz
cmake --build build/fuzz --parallel "$(nproc)" --target stepwatch_fuzz

export ASAN_OPTIONS=allow_addr2line=1
# Clang 16's sanitizers cannot place their shadow memory under the address randomisation of newer kernels.
fuzzer=(setarch -R build/fuzz/bin/stepwatch_fuzz)
targets=${*:-$("${fuzzer[@]}")}
status=0
for target in $targets; do
    # The corpus stays, so each run goes on from the last.
    folder=build/fuzz/targets/$target
    mkdir -p "$folder/corpus"
    if "${fuzzer[@]}" --target="$target" --seeds="$folder/corpus" -max_total_time="$seconds" -max_len=4096 \
        -timeout=20 -malloc_limit_mb=256 -artifact_prefix="$folder/" "$folder/corpus" >"$folder/log" 2>&1; then
        printf '%-15s%s\n' "$target" "$(tail -n 1 "$folder/log")"
    else
        tail -n 60 "$folder/log" >&2
        printf '%-15sFAILED; to repeat: %s --target=%s INPUT\n' "$target" "${fuzzer[*]}" "$target"
        status=1
    fi
done
exit "$status"
