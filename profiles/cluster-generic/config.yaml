# snakemake --workflow-profile cluster-generic
# The commands are Slurm's. Replace them with your scheduler's.
executor: cluster-generic
cluster-generic-submit-cmd: >-
  mkdir -p logs/cluster && sbatch --parsable --no-requeue --job-name={rule} --cpus-per-task={threads}
  --mem={resources.mem_mb} --time={resources.runtime} --output=logs/cluster/%j.log
  $(test {resources.gpu} = 0 || echo --gpus={resources.gpu})
# Without this, Snakemake would wait for ever on a job that the scheduler killed. A job has failed
# only if Slurm says so: on any other answer, or none, a live job would be submitted again.
cluster-generic-status-cmd: >-
  sh -c 'state=$(squeue --noheader --states=all --format=%T --jobs="$0" 2>&1);
  case $state in *"Invalid job id"*)
  state=$(sacct --noheader --allocations --format=State%20 --jobs="$0" 2>/dev/null | grep . || echo FAILED);; esac;
  case $state in *COMPLETED*) echo success;;
  *FAILED*|*BOOT_FAIL*|*NODE_FAIL*|*CANCELLED*|*DEADLINE*|*OUT_OF_MEMORY*|*PREEMPTED*|*TIMEOUT*) echo failed;;
  *) echo running;; esac'
cluster-generic-cancel-cmd: scancel
jobs: 100
cores: 256                     # the most threads that one job may ask for
local-cores: 4                 # downloads run where Snakemake does
retries: 2                     # each with more memory and time, from the last checkpoint
keep-going: true
rerun-incomplete: true
show-failed-logs: true
latency-wait: 60
scheduler: greedy
default-resources: {gpu: 0}

# set-resources:                # the torch rules use a GPU if their job has one
#   train_context2vec: {gpu: 1}
