# What the manual's commands call besides Tarn, where the real thing needs a cluster, would change the
# machine, or takes many minutes. SOURCE is the source folder, and BUILD the build in it.
# shellcheck shell=bash

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1

# Other targets are checks and benchmarks in their own right, so make only works out their commands.
make() {
    case " $* " in
    *" install "*) command make -C "$SOURCE" BUILD="$BUILD" "$@" ;;
    " demo ") command make -C "$SOURCE" --dry-run demo | grep '^build/tarn ' | bash -e ;;
    *) command make -C "$SOURCE" BUILD="$BUILD" --dry-run "$@" ;;
    esac
}

# tests/install/clean-root.sh installs the package for real.
sudo() {
    [[ $1 == apt ]] || "$@"
}

hdfs() {
    case "$1 $2" in
    "fsck /warehouse") cat scenarios/what-if/fsck.txt ;;
    "dfsadmin -printTopology") echo "Rack: /r1" && printf '   192.0.2.%s:9866\n' {11..16} ;;
    "dfsadmin -report") echo "Live datanodes (6):" && printf '\nName: 192.0.2.%s:9866\n' {11..16} ;;
    *) return 1 ;;
    esac
}

aws() {
    echo "2026-01-05 09:00:00  200000000 warehouse/sales/part-0.parquet"
}

# Runs each task of an array in turn, and prints a job's id.
sbatch() {
    local task
    [[ $* =~ --array=1-([0-9]+) ]] || true
    for task in $(seq "${BASH_REMATCH[1]:-1}"); do
        SLURM_ARRAY_TASK_ID=$task sh -c "${*: -1}" >&2 || return
    done
    echo 1
}

# Without its first option, --mpi=pmix, it takes what mpirun does.
srun() {
    mpirun "${@:2}"
}
