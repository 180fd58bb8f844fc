#!/usr/bin/env bash
# cluster.sh SLURM COMMAND...: runs a command beside a one-node Slurm, whose packages were unpacked into SLURM.
#
# Both run in namespaces of their own. The network there is only a loopback device, and the kernel ends every process
# there when the command ends. Slurm's cgroups lie below those of the caller.
set -euo pipefail

controllers=(freezer memory)

if [[ $1 != --inside ]]; then
    scratch=$(mktemp -d /tmp/stepwatch-slurm-XXXXXX)
    cgroups=()
    clean_up() {
        [[ -z ${child:-} ]] || { kill -KILL "$child" 2>/dev/null && wait "$child"; } || true
        # The processes of a namespace take a moment to go.
        for cgroup in "${cgroups[@]}"; do
            for _ in {1..50}; do
                find "$cgroup" -depth -type d -delete 2>/dev/null && break || sleep 0.1
            done
        done
        rm -rf "$scratch"
    }
    trap clean_up EXIT
    for controller in "${controllers[@]}"; do
        own=$(sed -n "s/^[0-9]*:$controller://p" /proc/self/cgroup)
        cgroup=/sys/fs/cgroup/$controller$own/${scratch##*/}
        [[ -n $own ]] && mkdir "$cgroup" 2>/dev/null && cgroups+=("$cgroup")
    done
    (
        for cgroup in "${cgroups[@]}"; do
            echo "$BASHPID" >"$cgroup/cgroup.procs"
        done
        exec unshare --net --uts --cgroup --pid --mount-proc --kill-child "$0" --inside "$scratch" "${#cgroups[@]}" "$@"
    ) <&0 &
    child=$!
    status=0
    wait "$child" || status=$?
    child=
    exit "$status"
fi

scratch=$2 cgroup_count=$3 slurm=$4
shift 4
plugins=$(echo "$slurm"/usr/lib/*/slurm-wlm)
export PATH=$scratch/bin:$slurm/usr/bin:$slurm/usr/sbin:$PATH:/usr/sbin LD_LIBRARY_PATH=$plugins SLURM_CONF=$scratch/slurm.conf
export STEPWATCH_CACHE=$scratch/cache TMPDIR=$scratch/tmp
ip link set lo up
hostname localhost
# Slurm asks only for addresses of a family that the machine has, and 127.0.0.1 does not count for that.
ip address add 127.0.0.2/8 dev lo
chmod 755 "$scratch"
mkdir "$scratch"/{bin,state,spool,tmp}
# A daemon tells by its name which one it is, and Debian's files have another.
for daemon in slurmctld slurmd slurmstepd; do
    cp "$slurm/usr/sbin/$daemon-wlm" "$scratch/bin/$daemon"
done

cat >"$SLURM_CONF" <<EOF
ClusterName=stepwatch
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$scratch/munge.socket,cred_expire=20
PluginDir=$plugins
PlugStackConfig=/dev/null
MailProg=/bin/true
StateSaveLocation=$scratch/state
SlurmdSpoolDir=$scratch/spool
SlurmctldPidFile=$scratch/slurmctld.pid
SlurmdPidFile=$scratch/slurmd.pid
SlurmctldLogFile=$scratch/slurmctld.log
SlurmdLogFile=$scratch/slurmd.log
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=300
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
MinJobAge=3600
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
NodeName=localhost NodeAddr=127.0.0.1 CPUs=128 RealMemory=128000
PartitionName=main Nodes=localhost Default=YES PriorityTier=2 PreemptMode=OFF
PartitionName=spare Nodes=localhost PriorityTier=1
EOF
if ((cgroup_count == ${#controllers[@]})); then
    mount -t tmpfs tmpfs /sys/fs/cgroup
    for controller in "${controllers[@]}"; do
        mkdir "/sys/fs/cgroup/$controller"
        mount -t cgroup -o "$controller" cgroup "/sys/fs/cgroup/$controller"
    done
    printf '%s\n' ProctrackType=proctrack/cgroup TaskPlugin=task/cgroup >>"$SLURM_CONF"
    printf '%s\n' CgroupPlugin=cgroup/v1 ConstrainRAMSpace=yes ConstrainSwapSpace=yes >"$scratch/cgroup.conf"
else
    echo "There is no cgroup v1 to write to, so jobs have no memory limit." >&2
    echo ProctrackType=proctrack/linuxproc >>"$SLURM_CONF"
    echo CgroupPlugin=cgroup/v1 >"$scratch/cgroup.conf"
fi

mungekey --create --keyfile "$scratch/munge.key"
munged --key-file "$scratch/munge.key" --socket "$scratch/munge.socket" --pid-file "$scratch/munge.pid" \
    --log-file "$scratch/munge.log" --seed-file "$scratch/munge.seed"
slurmctld
slurmd -d "$scratch/bin/slurmstepd"
for _ in {1..60}; do
    if [[ $(timeout 5 sinfo --noheader --partition main --format %t) == idle ]]; then
        # Not exec: this shell is process 1, and collects the orphans.
        "$@" || exit
        exit
    fi
    sleep 0.5
done
echo "Slurm did not start:" >&2
tail -n 20 "$scratch"/*.log >&2
exit 1
