# lexdiff's settings. After an edit, only the jobs that depend on it are rerun.
# Mappings declare entries; lists select them. docs/configuration.md has every key.

results: results
tables:                         # the default targets, and the content of the report
  [table1, table2, controls, usim_best,
   attributes_table2, attributes_table3, attributes_table4, attributes_controls, attributes_best]
  # The target `every_table` also builds parts_of_speech, usim_development, attributes_diagnosis,
  # attributes_curve, attributes_cases and the benchmarks.
# mirror: /data/lexdiff-mirror  # a directory or URL to try first; or set LEXDIFF_MIRROR

seeds: [0]                      # with several, a cell is their mean
stopwords: auto                 # or english, german, nltk, none, or a file

corpora:
  wikipedia: {source: enwiki-2015, tokenizer: text}
  tweets: {source: tweeteval, tokenizer: tweet}
  # mine: {path: texts/*.txt}

datasets:
  usim2: {source: usim2, corpus: wikipedia}
  tempowic: {source: tempowic, corpus: tweets}
  rawc: {source: rawc, corpus: wikipedia}
  dwug-test: {source: dwug-en, split: test, corpus: wikipedia}
  dwug-dev: {source: dwug-en, split: dev, corpus: wikipedia}
  dwug-train: {source: dwug-en, split: train}
  wic-dev: {source: wic, split: dev, corpus: wikipedia}
  wic-train: {source: wic, split: train}
  mcl-wic-train: {source: mcl-wic, split: train}
  wordnet-examples: {source: wordnet}
  wic-test: {source: wic, split: test}
  semcor-1: {source: semcor, part: brown1}
  semcor-2: {source: semcor, part: brown2}
  am2ico: {source: am2ico, part: [dev, test]}
  noad: {source: noad}
  swewic: {source: swewic}
  comedi-train: {source: comedi, part: train}
  comedi-english: {source: comedi, part: train/english}
  comedi-european: {source: comedi, part: [train/english, train/german, train/spanish, train/swedish]}
  comedi-chinese: {source: comedi, part: train/chinese}
  comedi-dev: {source: comedi, part: dev}
  comedi-test: {source: comedi, part: test_hidden1}
  # my-pairs: {path: pairs.csv, corpus: mine}

word2vec: {engine: lexdiff, model: skipgram, epochs: 5, negative: 5, sample: 0.001, min_count: 5}

encoders:
  word2vec: {kind: word2vec, dimensions: 300, window: 8}
  glove-small: {kind: glove, dimensions: 300, window: 10, epochs: 10, min_count: 10}
  skip-thoughts-small:
    {kind: skip-thoughts, corpus: wikipedia, tokens: 8000000, embedding: 96, hidden: 128}
  context2vec-small:
    {kind: context2vec, corpus: wikipedia, tokens: 15000000, embedding: 96, hidden: 128}
  roberta-base:
    kind: transformer
    name: FacebookAI/roberta-base
    revision: e2da8e2f811d1448a5b465c236feacd80ffbac7b
    int8: true
  deberta-frozen:
    kind: transformer
    name: cross-encoder/nli-deberta-v3-base
    revision: 6c749ce3425cd33b46d187e45b92bbf96ee12ec7
    layers: [5, 6, 7]
    context: 32
  cbow: {kind: word2vec, model: cbow, dimensions: 300, window: 8}                 # footnote 3
  word2vec-matched: {kind: word2vec, corpus: wikipedia, dimensions: 128, window: 8}  # footnote 8

# King & Cook 2017
table1: {datasets: [usim2, tempowic], dimensions: [50, 100, 300], windows: [2, 5, 8]}
table2:
  datasets: [usim2, tempowic]
  encoders: [word2vec, glove-small, skip-thoughts-small, context2vec-small, cbow, word2vec-matched]
  pooling: pooled               # or mean, for the mean of the folds' rhos
ridge: {alpha: 1.0, folds: 10}

# Mao et al. 2018
attributes:
  source: semeval2018-task10
  corpus: wikipedia
  word2vec: {dimensions: 300, window: 5, epochs: 3, sample: 0.0001, min_count: 5}
  matching: substring           # or word
  forest: {trees: 100, seeds: [0, 1, 2, 3, 4]}

# Beyond the papers
usim_best:
  datasets: [usim2, rawc, tempowic, dwug-test]
  development: [wic-dev, dwug-dev]
  encoders: [word2vec, lexdiff, lexdiff-large, lexdiff-en]   # lexdiff* are the ready models

# change:                       # each study writes results/change/NAME.csv and NAME.html
#   genres: {corpora: {wiki: wikipedia, twitter: tweets}, words: [cell, troll, stream]}
#   discovered: {corpora: {wiki: wikipedia, twitter: tweets}}   # with no words, it finds them

benchmarks: {models: [lexdiff]}   # for results/benchmarks.csv, which is not a default target

# How the ready models are trained. `snakemake results/models/NAME` rebuilds one.
ready:
  lexdiff:
    adapter:
      name: MoritzLaurer/mDeBERTa-v3-base-mnli-xnli
      revision: 8adb042d524ecd5c26d3e3ba0e3fbcf7e2d0864c
      layers: [6, 7, 8]
      tuned_layers: 6
      train: [semcor-1, semcor-2, wordnet-examples, am2ico]
      pieces: 900000
    context: 56
    as_lemma: true
    without_lemmas_of: [usim2, rawc, tempowic, dwug-test, dwug-dev]
    without_sentences_of: [wic-dev, wic-test]
    scale: comedi-train
    senses: dwug-en-senses
  lexdiff-large:
    adapter:
      name: FacebookAI/xlm-roberta-large
      revision: c23d21b0620b635a76227c604d44e43a9f0ee389
      layers: [16, 17, 18]
      tuned_layers: 8
      rank: 16
      as_lemma: true
      train: [noad, wordnet-examples, swewic, comedi-european, comedi-chinese]
      weights: {noad: 2, comedi-european: 2.5, comedi-chinese: 0.5}
      pieces: 1000000
    context: 48
    without_lemmas_of: &held-out
      [usim2, rawc, tempowic, dwug-test, dwug-dev, wic-dev, wic-test, comedi-dev, comedi-test]
    without_graph_lemmas_of: [dwug-de, nordiachange]
    scale: comedi-dev
    senses: dwug-en-senses
  lexdiff-en:
    adapter:
      name: MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli
      revision: b3546ea6b0346eb6f8d5d68b13c7dc6d0376b3d7
      layers: [12, 13, 14]
      tuned_layers: 6
      rank: 16
      context: 40
      train: [noad, wordnet-examples, comedi-english]
      weights: {noad: 2, wordnet-examples: 1.5, comedi-english: 0.5}
      pieces: 600000
      rate: 0.0004
    context: 56
    without_lemmas_of: *held-out
    without_graph_lemmas_of: [dwug-de, nordiachange]
    scale: dwug-dev
    senses: dwug-en-senses

attributes_best:
  evidence:
    wordnet: {kind: wordnet}
    sentences:
      kind: sentences
      model: {name: sentence-transformers/all-mpnet-base-v2, revision: e8c3b32edf5434bc2275fc9bab85f82640a19130}
    entailment-state:
      kind: entailment-state
      model: {name: MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli, revision: b3546ea6b0346eb6f8d5d68b13c7dc6d0376b3d7}
  use: [entailment-state, sentences, wordnet]
