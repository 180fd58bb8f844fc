# Run real jobs on a private one-node Slurm, as root; arguments go to pytest, or a command follows --
need_packages iproute2 python3-pytest libmunge2 libhwloc15 libnuma1 liblz4-1 libreadline8 zlib1g
# The packages are unpacked and not installed, since installing them would enable their services.
slurm=${XDG_CACHE_HOME:-$HOME/.cache}/stepwatch/slurm
if [[ ! -d $slurm ]]; then
    echo "Unpacking Debian's Slurm into $slurm" >&2
    rm -rf "$slurm.new"
    mkdir -p "$slurm.new"
    (cd "$slurm.new" && apt-get download -qq munge slurm-client slurm-wlm-basic-plugins slurmctld slurmd)
    for package in "$slurm.new"/*.deb; do
        dpkg-deb --extract "$package" "$slurm.new"
        rm "$package"
    done
    mv "$slurm.new" "$slurm"
fi
if [[ -z ${STEPWATCH_BIN:-} ]]; then
    build_programs
    STEPWATCH_BIN=$PWD/build/release/bin/stepwatch
fi
if [[ ${1:-} == -- ]]; then
    shift
else
    set -- /usr/bin/python3 -m pytest -rs -p no:cacheprovider tests/slurm "$@"
fi
as_root=()
((EUID == 0)) || as_root=(sudo)
"${as_root[@]}" env STEPWATCH_BIN="$STEPWATCH_BIN" PYTHONPATH="$PWD/app/python:$PWD/tests/python" \
    PYTHONDONTWRITEBYTECODE=1 tests/slurm/cluster.sh "$slurm" "$@"
