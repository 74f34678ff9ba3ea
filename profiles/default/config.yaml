# Snakemake applies this by itself. It must not set `cores`, as it would override --profile.
keep-going: true          # a missing source stops its own targets only
rerun-incomplete: true    # go on after Ctrl-C
scheduler: greedy         # starts jobs sooner than the default solver
