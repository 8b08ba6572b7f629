#!/usr/bin/env bash
# with-slurm.sh COMMAND...: run COMMAND, as root, beside a one-node Slurm that exists only while it runs.
# The node has its own network (loopback alone), mounts and process ids, so no daemon is reachable or survives.
set -euo pipefail

if (($$ != 1)); then
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    NODE=$scratch unshare --net --mount --pid --fork --kill-child --mount-proc bash "$0" "$@"
    exit
fi

# The resolver offers no IPv4 address unless the machine has one besides 127.0.0.1.
ip address add 127.0.1.1/8 dev lo
ip link set dev lo up

chmod a+rx "$NODE"
# Jobs lose SLURM_CONF on their way to srun, so the file has to be in its usual place.
mount -t tmpfs tmpfs /etc/slurm
settings=(
    ClusterName=radlock SlurmctldHost=localhost SlurmUser=root MailProg=/bin/true
    "AuthInfo=socket=$NODE/socket" "StateSaveLocation=$NODE" "SlurmdSpoolDir=$NODE"
    "SlurmctldPidFile=$NODE/controller.pid" "SlurmdPidFile=$NODE/node.pid"
    ProctrackType=proctrack/linuxproc SelectType=select/cons_tres SelectTypeParameters=CR_Core_Memory
    SchedulerParameters=batch_sched_delay=0
    # The node claims more than it has, so that the profile's requests fit unchanged.
    SlurmdParameters=config_overrides "NodeName=localhost CPUs=32 RealMemory=128000"
    "PartitionName=compute Nodes=ALL" "PartitionName=gpu Nodes=ALL"
)
printf '%s\n' "${settings[@]}" > /etc/slurm/slurm.conf

(umask 077 && head -c 128 /dev/urandom > "$NODE/key")
munged --key-file="$NODE/key" --socket="$NODE/socket" --pid-file="$NODE/munge.pid" \
    --seed-file="$NODE/seed" --log-file="$NODE/munge.log"
slurmctld -L "$NODE/controller.log"
slurmd -N localhost -L "$NODE/node.log"

until sinfo --noheader --states=idle --format=%N 2> /dev/null | grep -q localhost; do
    if ((SECONDS > 60)); then
        tail "$NODE"/*.log >&2
        echo "Slurm did not start." >&2
        exit 1
    fi
    sleep 1
done
"$@"
exit
