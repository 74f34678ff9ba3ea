# The papers' own data, scale and checkpoints. Four sources must be brought: see docs/data.md.
results: results/paper

corpora:
  wikipedia-2015: {source: enwiki-20150901, tokenizer: text}
  wikipedia-2017: {source: enwiki-20171001, tokenizer: text}
  twitter-stream: {source: twitter-stream, tokenizer: tweet}
datasets:
  original: {source: original, corpus: wikipedia-2015, split: null, format: auto}
  twitter: {source: twitter, corpus: twitter-stream, split: null, format: auto}

encoders:
  word2vec: {kind: word2vec, dimensions: 300, window: 8, model: null, corpus: null}
  glove-6b: {kind: vectors, source: glove-6b, tokenizer: text}
  glove-twitter: {kind: vectors, source: glove-twitter, tokenizer: glove-tweet}
  glove: {kind: by-dataset, encoders: {original: glove-6b, twitter: glove-twitter}}
  skip-thoughts: {kind: skip-thoughts, source: skip-thoughts}
  context2vec: {kind: context2vec, source: context2vec}

table1: {datasets: [original, twitter], dimensions: [50, 100, 300], windows: [2, 5, 8]}
table2: {datasets: [original, twitter], encoders: [word2vec, glove, skip-thoughts, context2vec], pooling: pooled}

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
