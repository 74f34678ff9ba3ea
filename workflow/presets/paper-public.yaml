# The papers' scale from public sources alone. Stand-ins go under their own names.
results: results/paper-public

corpora:
  wikipedia-2017: {source: enwiki-20171001, tokenizer: text}
  twitter-stream: {source: twitter-stream, tokenizer: tweet}
datasets:
  usim2: {source: usim2, corpus: wikipedia-2017, split: null, format: auto}
  tempowic: {source: tempowic, corpus: twitter-stream, split: null, format: auto}

encoders:
  word2vec: {kind: word2vec, dimensions: 300, window: 8, model: null, corpus: null}
  glove-6b: {kind: vectors, source: glove-6b, tokenizer: text}
  glove-twitter: {kind: vectors, source: glove-twitter, tokenizer: glove-tweet}
  glove: {kind: by-dataset, encoders: {usim2: glove-6b, tempowic: glove-twitter}}
  skip-thoughts: {kind: skip-thoughts, source: skip-thoughts}
  # The published width, on a tenth of the published amount of text
  context2vec-small:
    kind: context2vec
    corpus: wikipedia-2017
    tokens: 200000000
    vocabulary: 100000
    embedding: 300
    hidden: 600
    batch: 100
    rate: 0.001
    threads: 8

table1: {datasets: [usim2, tempowic], dimensions: [50, 100, 300], windows: [2, 5, 8]}
table2: {datasets: [usim2, tempowic], encoders: [word2vec, glove, skip-thoughts, context2vec-small], pooling: pooled}

tables: [table1, table2, controls, parts_of_speech, attributes_table2, attributes_table3, attributes_table4, attributes_controls]
seeds: [0]
stopwords: english
word2vec: {engine: lexdiff, model: skipgram, epochs: 5, negative: 5, sample: 0.001, min_count: 5, alpha: 0.025, threads: 8}
ridge: {alpha: 1.0, folds: 10, standardize: false}

attributes:
  source: semeval2018-task10
  triples: null
  glossary: null
  corpus: wikipedia-2017        # 11 days after Mao et al.'s dump
  word2vec: {dimensions: 300, window: 5, epochs: 3, negative: 5, sample: 0.0001, min_count: 5}
  models: [cbow, skipgram]
  vectors: [cct, ttc, ccc, ttt]
  final_model: cbow
  final_vectors: cct
  matching: substring
  forest: {trees: 100, seeds: [0, 1, 2, 3, 4]}
