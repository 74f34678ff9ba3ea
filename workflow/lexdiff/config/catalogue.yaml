# Public data by name. files.tsv lists each source's files, sizes and checksums.

# Corpora
enwiki-2015:
  url: https://raw.githubusercontent.com/jason-feng/wikiVisual/1c0fac92f29f17c1603bfffbe864e0dfdff66897/
  terms: CC BY-SA 3.0
  citation: English Wikipedia contributors, spring 2015; the 30,729 oldest articles, in a third party's extraction.
enwiki-sample:
  url: https://raw.githubusercontent.com/piskvorky/gensim/ee2642b4fa26e689ba4595067504668bc7a89016/gensim/test/test_data/
  package: gensim/test/test_data
  folder: gensim_samples
  terms: CC BY-SA 3.0
  citation: English Wikipedia contributors; the 106 articles in gensim's test data.
lee-news:
  url: https://raw.githubusercontent.com/piskvorky/gensim/ee2642b4fa26e689ba4595067504668bc7a89016/gensim/test/test_data/
  package: gensim/test/test_data
  folder: gensim_samples
  terms: none stated
  citation: Lee, Pincombe & Welsh 2005; 300 Australian news items.
enwiki-20150901:
  bring: >-
    King & Cook's Wikipedia dump. Get its pages-articles XML from
    https://archive.org/details/enwiki-20150901 (we know neither its file name nor its checksum)
  terms: CC BY-SA 3.0
  citation: English Wikipedia contributors, 1 September 2015.
enwiki-20171001:
  url: https://github.com/RaRe-Technologies/gensim-data/releases/download/wiki-english-20171001/
  join: wiki-english-20171001.jsonl.gz
  tokens: 2600000000
  terms: CC BY-SA 3.0
  citation: English Wikipedia contributors, 1 October 2017, as published by gensim-data.
enwiki-2023-shard:
  url: https://huggingface.co/datasets/wikimedia/wikipedia/resolve/b04c8d1ceb2f5cd4588862100d08de323dccfbaa/20231101.en/
  terms: CC BY-SA
  citation: English Wikipedia contributors, 1 November 2023; the first of 41 shards.
text8:
  url: https://mattmahoney.net/dc/
  terms: Wikipedia's
  citation: Mahoney, text8.
tweeteval:
  url: https://raw.githubusercontent.com/cardiffnlp/tweeteval/4fbd22cd78421f05b1ecdb4fc5725bc7a7bd8f66/
  terms: none of its own; Twitter's may apply
  citation: Barbieri et al. 2020, TweetEval, without its hate and offensive parts.
twitter-stream:
  url: https://archive.org/download/
  tokens: 1300000000
  terms: Twitter's may apply
  citation: Archive Team, Twitter stream of November and December 2014 and March 2015.

# Usage pairs
usim2:
  url: https://raw.githubusercontent.com/qianchu/adjust_cwe/7898aad2836cdca7533d4a9f91789aca6b8879b8/eval_data/usim/
  format: usim-lines
  terms: none stated
  citation: Erk, McCarthy & Gaylord 2013, USim round 2, in Qianchu Liu's conversion.
tempowic:
  url: https://raw.githubusercontent.com/cardiffnlp/TempoWiC/c83ccbe56f425b0ad492d76476eef42946c1efd7/
  format: tempowic
  parts: [train, validation]
  terms: none stated
  citation: Loureiro et al. 2022, TempoWiC, training and validation parts.
original:
  bring: >-
    USim round 1. Ask its authors (https://www.katrinerk.com/graded-sense-and-usage-annotation)
    for the GradedMeaningAnnotation folder
  format: usim
  terms: ask its authors
  citation: Erk, McCarthy & Gaylord 2009, Investigations on word senses and word usages.
twitter:
  bring: >-
    The usage pairs of Gella, Cook & Han 2013. Ask those authors for them, and save them as one
    pairs file (docs/your-data.md)
  format: pairs
  terms: ask its authors
  citation: Gella, Cook & Han 2013, Unsupervised word usage similarity in social media texts.
lexsub:
  url: https://raw.githubusercontent.com/orenmel/lexsub/4197fccf489670fdc4e5510971f4288b9d0b1625/datasets/
  terms: none stated
  citation: McCarthy & Navigli 2007, the sentences of SemEval-2007 task 10.
rawc:
  url: https://raw.githubusercontent.com/seantrott/raw-c/235ba238726969cc950b4ca8ed47e4298e4b29f8/
  format: rawc
  terms: none stated
  citation: Trott & Bergen 2021, RAW-C.
wic:
  url: https://raw.githubusercontent.com/pilehvar/pilehvar.github.io/0253ea205a618ef3b150aa2f9c739e6e50488114/wic/package/
  format: wic
  terms: CC BY-NC 4.0
  citation: Pilehvar & Camacho-Collados 2019, WiC.
mcl-wic:
  url: https://raw.githubusercontent.com/SapienzaNLP/mcl-wic/30d05d85a9902081bec8ca2eb2ba552e7570b1e7/
  folder: mcl_wic
  format: mcl-wic
  terms: CC BY-NC 4.0
  citation: Martelli et al. 2021, MCL-WiC, English part.
dwug-en:
  url: https://raw.githubusercontent.com/jecGrimm/HLV_KG/24d34e3b8c3caf50da7b838fa630da2ce0ba54e2/dwug_en/
  folder: dwug_en
  format: dwug
  terms: CC BY-ND 4.0, as reported by others
  citation: Schlechtweg et al., DWUG EN 3.0.0 (https://zenodo.org/records/14028531), in a third party's copy.
comedi:
  url: https://raw.githubusercontent.com/RyanLiut/CoMeDi_Solution/a65d02b8ec12029493062fc992bf2afc42735906/
  format: dwug
  terms: those of its datasets, mostly CC BY-ND
  citation: Schlechtweg et al. 2025, CoMeDi subtask 1, in a participant's copy.
am2ico:
  url: https://raw.githubusercontent.com/cambridgeltl/AM2iCo/2003865050bc9a9e84f2bcb4979f03734bddab28/
  format: am2ico
  terms: CC BY 4.0
  citation: Liu et al. 2021, AM2iCo, development and test parts.
semcor:
  url: https://raw.githubusercontent.com/letuananh/pysemcor/cd620fccfa64549ae9130bca3d9370a5764d97e5/data/3rada/
  format: semcor
  terms: WordNet licence
  citation: Miller et al. 1993, SemCor 3.0, the two parts in which all words are tagged.
noad:
  url: https://raw.githubusercontent.com/google-research-datasets/word_sense_disambigation_corpora/894bf257296d1994df55c17fde0b09192644c74f/
  format: noad
  terms: CC BY 4.0, and the licences of MASC and SemCor
  citation: Yuan et al. 2016, MASC and SemCor with New Oxford American Dictionary senses.
swewic:
  url: https://raw.githubusercontent.com/spraakbanken/SuperLim-2/aa2742338c6dacac3ca87ddc23f0a8535f297abb/swewic/
  format: swewic
  terms: CC BY-SA 3.0
  citation: Berdicevskis et al. 2023, SuperLim 2, the training part of SweWiC.

# Uses, with gold senses and change
dwug-en-senses:
  url: https://raw.githubusercontent.com/jecGrimm/HLV_KG/24d34e3b8c3caf50da7b838fa630da2ce0ba54e2/dwug_en/
  folder: dwug_en
  terms: CC BY-ND 4.0, as reported by others
  citation: Schlechtweg et al., DWUG EN 3.0.0, its uses with their senses and change.
dwug-de:
  url: https://raw.githubusercontent.com/fdzr/wsi-lscd-experiments/194ed3712cf5b99297f0f0e83e73394cbd4ef2ee/base-code/dwug_de/
  folder: dwug_de
  terms: CC BY-ND 4.0, as reported by others
  citation: Schlechtweg et al., DWUG DE 2.3.0, in a third party's copy.
nordiachange:
  url: https://raw.githubusercontent.com/ltgoslo/nor_dia_change/6c3d6c96ecd3959230c55aa61c9da9685e3c2062/
  terms: CC BY 4.0
  citation: Kutuzov et al. 2022, NorDiaChange.

# Attributes and lexicons
semeval2018-task10:
  url: https://raw.githubusercontent.com/dpaperno/DiscriminAtt/c7857dd48c6c4659eeb2b55d2e484ac99430cbf6/
  folder: semeval2018_task10
  terms: BSD-2-Clause
  citation: Krebs, Lenci & Paperno 2018, SemEval-2018 task 10.
wordnet:
  url: https://raw.githubusercontent.com/nltk/nltk_data/5db857e6f7df11eabb5e5665836db9ec8df07e28/packages/corpora/
  format: wordnet
  terms: WordNet licence
  citation: Fellbaum 1998, WordNet; version 3.0 as NLTK ships it.
stopwords:
  url: https://raw.githubusercontent.com/nltk/nltk_data/5db857e6f7df11eabb5e5665836db9ec8df07e28/packages/corpora/
  terms: none stated
  citation: NLTK's English stop list, 179 words.
stopwords-by-language:
  url: https://raw.githubusercontent.com/nltk/nltk_data/5db857e6f7df11eabb5e5665836db9ec8df07e28/packages/corpora/
  folder: stopwords
  terms: none stated
  citation: NLTK's stop lists.

# Published models
glove-6b:
  url: https://github.com/RaRe-Technologies/gensim-data/releases/download/glove-wiki-gigaword-300/
  terms: see https://nlp.stanford.edu/projects/glove/
  citation: Pennington, Socher & Manning 2014, GloVe; 6B tokens, 300 dimensions.
glove-twitter:
  url: https://github.com/RaRe-Technologies/gensim-data/releases/download/glove-twitter-200/
  terms: see https://nlp.stanford.edu/projects/glove/
  citation: Pennington, Socher & Manning 2014, GloVe; Twitter, 200 dimensions.
skip-thoughts:
  url: http://www.cs.toronto.edu/~rkiros/models/
  terms: see https://github.com/ryankiros/skip-thoughts
  citation: Kiros et al. 2015, Skip-thought vectors.
context2vec:
  bring: >-
    The ukWaC model of context2vec, whose download is dead. Ask at
    https://github.com/orenmel/context2vec for context2vec.ukwac.model.package.tar.gz, and unpack it
  terms: see https://github.com/orenmel/context2vec
  citation: Melamud, Goldberger & Dagan 2016, context2vec.
