# Build the .deb, the wheel and the archive into build/dist; or only one of: deb wheel archive
left_out=
if (($# == 0)) && [[ $(uname -m) != x86_64 || -z $(command -v micromamba) ]]; then
    left_out="The archive was not built: it needs micromamba on PATH, and an x86-64 machine. See docs/install.md."
    set -- deb wheel
fi
for package in ${*:-deb wheel archive}; do
    case $package in
    deb)
        need_packages "${packaging_packages[@]}"
        build_programs
        rm -f build/dist/*.deb
        cpack --config build/release/CPackConfig.cmake -B build/release/package >&2
        mkdir -p build/dist
        mv build/release/package/*.deb build/dist
        ;;
    wheel)
        need_packages "${core_packages[@]}" "${packaging_packages[@]}"
        rm -f build/dist/*.whl
        python3 -B resources/packaging/portable/stepwatch_backend.py build/dist
        ;;
    archive)
        need_packages "${core_packages[@]}" "${packaging_packages[@]}"
        rm -f build/dist/*.tar.gz
        python3 -B resources/packaging/portable/archive.py build/dist
        ;;
    *) echo "No package is named '$package'. There are: deb wheel archive" >&2 && exit 2 ;;
    esac
done
ls -1 build/dist/*
[[ -z $left_out ]] || echo "$left_out" >&2
