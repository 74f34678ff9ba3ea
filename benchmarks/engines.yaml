# Do shared negatives hurt context vectors? Compare this with the default config's three seeds:
#   snakemake --cores 2 attributes_table2 --configfile benchmarks/engines.yaml
results: results/gensim
seeds: [0, 1, 2]
word2vec: {engine: gensim}
attributes: {models: [cbow], vectors: [cct, ttc], forest: {seeds: [0]}}
