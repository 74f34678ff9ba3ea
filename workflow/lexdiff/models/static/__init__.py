"""word2vec and GloVe: training in Numba, vector files, and the averaging encoder."""
