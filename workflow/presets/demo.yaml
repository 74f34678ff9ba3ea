# The papers' tables on demo data, in a few minutes. Without gensim, 2 MB are downloaded.
results: results/demo
tables: [table1, table2, controls, attributes_table2, attributes_table3, attributes_table4, attributes_controls]
note: >-
  This is a demonstration. The corpus is 106 articles and the ratings are model-labelled, so no
  figure here measures anything.
seeds: [0]
stopwords: english

corpora:
  demo-wikipedia: {source: enwiki-sample, tokenizer: text}
  demo-news: {source: lee-news, tokenizer: text}
datasets:
  demo: {path: "bundled:data/demo/pairs.csv", corpus: demo-wikipedia, split: null, format: auto}

word2vec: {engine: lexdiff, model: skipgram, epochs: 5, negative: 5, sample: 0.001, min_count: 5, alpha: 0.025, threads: 1}
encoders:
  demo-word2vec: {kind: word2vec, dimensions: 300, window: 8}
  demo-glove-small: {kind: glove, dimensions: 50, window: 10, epochs: 10, min_count: 5}
  demo-skip-thoughts-small:
    {kind: skip-thoughts, corpus: demo-wikipedia, tokens: 100000, vocabulary: 5000, embedding: 32, hidden: 32}
  demo-context2vec-small:
    {kind: context2vec, corpus: demo-wikipedia, tokens: 300000, vocabulary: 5000, embedding: 32, hidden: 32}

table1: {datasets: [demo], dimensions: [50, 100, 300], windows: [2, 5, 8]}
table2:
  datasets: [demo]
  encoders: [demo-word2vec, demo-glove-small, demo-skip-thoughts-small, demo-context2vec-small]
  pooling: pooled
ridge: {alpha: 1.0, folds: 10, standardize: false}

attributes:
  triples:
    train: "bundled:data/demo/triples_train.csv"
    validation: "bundled:data/demo/triples_validation.csv"
    test: "bundled:data/demo/triples_test.csv"
  glossary: "bundled:data/demo/glossary.csv"
  corpus: demo-wikipedia
  word2vec: {dimensions: 300, window: 5, epochs: 3, negative: 5, sample: 0.0001, min_count: 5}
  models: [cbow, skipgram]
  vectors: [cct, ttc, ccc, ttt]
  final_model: cbow
  final_vectors: cct
  matching: substring
  forest: {trees: 100, seeds: [0, 1, 2, 3, 4]}

change:
  demo: {corpora: {encyclopedia: demo-wikipedia, news: demo-news}, words: [test, fire, state, year], limit: 40, model: demo-word2vec}
