// BPE's training, with the merges of Hugging Face's BpeTrainer. Nothing here draws.

const PAIRS_RANKED = 8;
const PIECES_KEPT = 60; // of a watched word, at each step

/** Join each occurrence of a pair of ids, from left to right. */
function mergedIds(split, { left, right }, id) {
  const result = [];
  for (let i = 0; i < split.length; i++) {
    const joins = split[i] === left && split[i + 1] === right;
    result.push(joins ? id : split[i]);
    if (joins) i++;
  }
  return result;
}

/** The most frequent pairs, those with the lowest ids first among equals, and how many tie for first place. */
function rankedPairs(pairs) {
  const order = (a, b) => b.count - a.count || a.left - b.left || a.right - b.right;
  let [best, tied] = [[], 0];
  for (const pair of pairs.values()) {
    if (!best.length || pair.count > best[0].count) tied = 1;
    else if (pair.count === best[0].count) tied++;
    if (best.length < PAIRS_RANKED || order(pair, best.at(-1)) < 0) best = [...best, pair].sort(order).slice(0, PAIRS_RANKED);
  }
  return { best, tied };
}

/**
 * Yield the state before each of up to `merges` merges, and after the last. The first of its `pairs`
 * merges next, and its `words` are the first pieces of the words whose indices are `watched`.
 */
function* bpeSteps(words, merges, watched = []) {
  const vocab = alphabetOf(words);
  const ids = new Map(vocab.map((token, id) => [token, id]));
  const splits = words.map(([word]) => Array.from(word, (character) => ids.get(character)));
  const pairs = new Map(); // each has its count, and the words that have held it
  let tokens = 0;

  function tally(index, sign) {
    const [split, count] = [splits[index], sign * words[index][1]];
    tokens += count * split.length;
    for (let i = 1; i < split.length; i++) {
      const key = split[i - 1] * 2 ** 24 + split[i];
      if (!pairs.has(key)) pairs.set(key, { left: split[i - 1], right: split[i], count: 0, holders: new Set() });
      const pair = pairs.get(key);
      pair.count += count;
      pair.holders.add(index);
      if (pair.count <= 0) pairs.delete(key);
    }
  }

  for (const index of words.keys()) tally(index, +1);
  for (let made = 0; ; made++) {
    const { best, tied } = rankedPairs(pairs);
    yield {
      pairs: best.map(({ left, right, count }) => [vocab[left], vocab[right], count]),
      words: watched.map((index) => ({ pieces: splits[index].slice(0, PIECES_KEPT).map((id) => vocab[id]), length: splits[index].length })),
      vocab: vocab.length,
      tied,
      tokens,
    };
    if (!best.length || made === merges) return;
    const token = vocab[best[0].left] + vocab[best[0].right];
    if (!ids.has(token)) ids.set(token, vocab.push(token) - 1);
    for (const index of [...best[0].holders]) {
      tally(index, -1);
      splits[index] = mergedIds(splits[index], best[0], ids.get(token));
      tally(index, +1);
    }
  }
}
