#!/usr/bin/env bash
# For slurm_test.c, in a cluster. The last input in ./list is a named pipe, which holds its task up
# until it is killed. Each run's messages and status go to runN.err.
set -euo pipefail

run() {
	local status=0
	fastreport slurm @list -o all.pb.gz --fan-in 2 -- --partition=tests --cpus-per-task=1 \
		2>"run$1.err" || status=$?
	echo "status $status" >>"run$1.err"
}

parts() {
	find all.pb.gz.parts -name '*.pb.gz' -printf '%i %T@ %f\n' | sort
}

run 1 &
# A task has begun once it has a log.
until [[ -e all.pb.gz.parts/jobs && $(parts | wc -l) == 3 ]] &&
	[[ $(find all.pb.gz.parts -name '*.log' | wc -l) == 4 ]]; do
	kill -0 $!
	sleep 0.2
done
scancel --full --signal=KILL "$(head -n 1 all.pb.gz.parts/jobs)_3"
wait
[[ ! -e all.pb.gz ]]
parts >parts.before

cat pipe.contents >z.data &
run 2
parts >parts.after
