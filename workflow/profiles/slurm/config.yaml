# Run it from a node that has the internet, where the encoder is fetched. Compute nodes must share
# that node's Hugging Face cache: ~/.cache/huggingface, or what HF_HOME names.
executor: slurm
jobs: 100
keep-going: true
latency-wait: 60
retries: 1
# Otherwise the job's command passes through one more shell, which mangles quotes in slides' names.
slurm-pass-command-as-script: true

default-resources:
  mem_mb: 8000 * attempt
  runtime: 240 * attempt
  # slurm_account: my-account
  # slurm_partition: my-partition

set-threads:
  extract: 16

# For a GPU:
# set-resources:
#   extract:
#     gpu: 1
