#!/usr/bin/env bash
# Tries the recipe of examples/slurm on a one-node Slurm, which it starts on loopback and stops again.
# It needs root and Debian's slurm-wlm and munge, and touches none of their system files.
set -euo pipefail
cd "$(dirname "$0")/.."
make --silent build
export PATH=$PWD/bin:$PATH
recipe=$PWD/examples/slurm
scratch=$(mktemp -d)
chmod 755 "$scratch"
cd "$scratch"
export SLURM_CONF=$scratch/slurm.conf

daemons=()
stop() {
	scancel --me 2>/dev/null || true
	kill "${daemons[@]}" 2>/dev/null || true
	wait
	if [ "$1" != 0 ]; then tail -n 15 ./*.log ./*.out >&2 || true; fi
	rm -rf "$scratch"
}
trap 'stop $?' EXIT

# await CONDITION waits for up to three minutes.
await() {
	for _ in {1..1800}; do
		if eval "$1"; then return; fi
		sleep 0.1
	done
	echo "timed out waiting for: $1" >&2
	false
}

node=$(hostname -s)
[[ $(getent ahostsv4 "$(hostname)") == 127.* ]] || { echo "the host name must resolve to loopback, where the daemons listen" >&2 && exit 1; }
cat >slurm.conf <<CONF
ClusterName=test
SlurmctldHost=$node(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$scratch/munge.socket
StateSaveLocation=$scratch/state
SlurmdSpoolDir=$scratch/spool
SlurmctldPidFile=$scratch/slurmctld.pid
SlurmdPidFile=$scratch/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
MailProg=/bin/true
NodeName=$node NodeAddr=127.0.0.1 CPUs=2
PartitionName=all Nodes=ALL Default=YES
CONF
mkdir state spool
mungekey --create --keyfile munge.key
munged --foreground --key-file "$scratch/munge.key" --socket "$scratch/munge.socket" --pid-file "$scratch/munge.pid" \
	--seed-file "$scratch/munge.seed" >munge.log 2>&1 &
daemons+=($!)
await '[ -S munge.socket ]'
slurmctld -D >slurmctld.log 2>&1 &
daemons+=($!)
slurmd -D >slurmd.log 2>&1 &
daemons+=($!)
await 'sinfo --noheader --format %t 2>/dev/null | grep -qx idle'

mrfopt generate potts --nodes 20 --count 4001 -o frames.jsonl

# Shard 1 is cancelled and shard 2 killed, each once it has saved some results.
job=$(sbatch --parsable --array=1-4 "$recipe/solve.sh" frames.jsonl parts 4)
await '[ -s parts/1-of-4.jsonl.partial ] && [ -s parts/2-of-4.jsonl.partial ]'
sleep 0.2
scancel "${job}_1"
scancel --full --signal KILL "${job}_2"
await '! squeue --noheader | grep -q .'
if "$recipe/merge.sh" parts 4 results.jsonl; then echo "unfinished shards were merged" >&2 && false; fi

job=$(sbatch --parsable --array=1-4 "$recipe/solve.sh" frames.jsonl parts 4)
sbatch --quiet --dependency "afterok:$job" "$recipe/merge.sh" parts 4 results.jsonl
await '[ -e results.jsonl ]'
[ "$(cat slurm-"$job"_*.out | grep -c 'from an earlier run')" = 4 ]
[ "$(cat slurm-"$job"_*.out | grep -c '(1000 from an earlier run')" = 2 ]
grep -h problems slurm-"$job"_*.out

untimed() { sed 's/,"seconds":[^,}]*//'; }
cmp <(untimed <results.jsonl) <(mrfopt solve frames.jsonl --json | untimed)
echo "ok    $(sinfo --version): $(wc -l <results.jsonl) merged results equal those of one process"
