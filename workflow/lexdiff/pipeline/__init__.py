"""What the Snakemake rules call. Outside `steps`, nothing here imports a heavy library."""
