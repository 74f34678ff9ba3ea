# snakemake --workflow-profile slurm
executor: slurm
jobs: 100
cores: 256                     # the most threads that one job may ask for
local-cores: 4                 # downloads run where Snakemake does
retries: 2                     # each with more memory and time, from the last checkpoint
keep-going: true
rerun-incomplete: true
show-failed-logs: true
latency-wait: 60
scheduler: greedy
slurm-status-command: squeue   # works without Slurm's accounting; use sacct if you have it

# default-resources:
#   slurm_account: my-account
#   slurm_partition: my-partition
# set-resources:                # the torch rules use a GPU if their job has one
#   train_context2vec: {gpu: 1}
#   train_skip_thoughts: {gpu: 1}
#   train_adapter: {gpu: 1}
#   gather_evidence: {gpu: 1}
