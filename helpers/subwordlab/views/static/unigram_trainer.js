// Unigram's training, as lab 05b teaches it. Nothing here draws.
// A piece is its index in the seed, and a model is an array of probabilities, with 0 for a dropped piece.

const HEAD_START = 0.1; // what each count starts at
const EM_STEPS = 5; // in each round
const LONGEST_WORD = 24; // so that a product of plain probabilities cannot underflow

const total = (numbers) => numbers.reduce((sum, number) => sum + number, 0);

function normalised(numbers) {
  const sum = total(numbers);
  return numbers.map((number) => number / sum);
}

/** The words, with each that is too long cut into parts that are not. */
const inParts = (words) => summed(words.flatMap(([word, count]) =>
  (word.match(new RegExp(`.{1,${LONGEST_WORD}}`, "gsu")) ?? []).map((part) => [part, count])));

/** Each substring of a word, with the points that it joins, in the order of their ends. */
function substrings(word) {
  const characters = [...word];
  return characters.flatMap((_, last) => Array.from({ length: last + 1 }, (_, start) =>
    ({ start, end: last + 1, text: characters.slice(start, last + 1).join("") })));
}

class UnigramTrainer {
  /** The seed is every character, and then every substring that occurs in two different words. */
  constructor(words, headStart = HEAD_START) {
    const found = words.map(([word]) => substrings(word));
    const holders = summed(found.flatMap((parts) => [...new Set(parts.map(({ text }) => text))].map((text) => [text, 1])));
    const alphabet = alphabetOf(words);
    this.headStart = headStart;
    this.characters = alphabet.length;
    this.pieces = [...alphabet, ...holders.filter(([text, held]) => held > 1 && [...text].length > 1).map(([text]) => text)];
    const ids = new Map(this.pieces.map((piece, id) => [piece, id]));
    this.lattices = words.map(([word, count], i) => ({
      count,
      length: [...word].length,
      arcs: found[i].filter(({ text }) => ids.has(text)).map(({ start, end, text }) => ({ start, end, piece: ids.get(text) })),
    }));
  }

  forwardSums({ length, arcs }, probs) {
    const alpha = Array(length + 1).fill(0);
    alpha[0] = 1;
    for (const { start, end, piece } of arcs) alpha[end] += alpha[start] * probs[piece];
    return alpha;
  }

  backwardSums({ length, arcs }, probs) {
    const beta = Array(length + 1).fill(0);
    beta[length] = 1;
    for (const { start, end, piece } of [...arcs].reverse()) beta[start] += probs[piece] * beta[end];
    return beta;
  }

  logLikelihood(probs) {
    return total(this.lattices.map((lattice) => lattice.count * Math.log(this.forwardSums(lattice, probs).at(-1))));
  }

  /** The E step. */
  expectedCounts(probs) {
    const counts = probs.map(() => 0);
    for (const lattice of this.lattices) {
      const [alpha, beta] = [this.forwardSums(lattice, probs), this.backwardSums(lattice, probs)];
      for (const { start, end, piece } of lattice.arcs) counts[piece] += lattice.count * alpha[start] * probs[piece] * beta[end] / alpha.at(-1);
    }
    return counts;
  }

  /** How far the log-likelihood falls without a piece. It is rounded, so that equal losses tie in every browser. */
  loss(piece, probs, likelihood) {
    const without = probs.slice();
    without[piece] = 0;
    const rest = 1 - probs[piece];
    for (let other = 0; other < without.length; other++) without[other] /= rest;
    return Math.round((likelihood - this.logLikelihood(without)) * 1e9) / 1e9;
  }

  /** A word's `most` likeliest cuts, each with its share of the word's probability. */
  cuts(index, probs, most) {
    const lattice = this.lattices[index];
    const paths = Array.from({ length: lattice.length + 1 }, (_, point) => (point ? [] : [{ pieces: [], p: 1 }]));
    for (const { start, end, piece } of lattice.arcs.filter(({ piece }) => probs[piece] > 0)) {
      const longer = paths[start].map(({ pieces, p }) => ({ pieces: [...pieces, piece], p: p * probs[piece] }));
      paths[end] = [...paths[end], ...longer].sort((a, b) => b.p - a.p).slice(0, most);
    }
    const whole = this.forwardSums(lattice, probs).at(-1);
    return paths.at(-1).map(({ pieces, p }) => ({ pieces, share: p / whole }));
  }

  /**
   * Yield every step, until only characters are left, and null now and then to let the page breathe.
   * A step has a `stage`, its `probs` and their `likelihood`, the model's `size` and its `round`. A round has the
   * longer pieces `ranked` by their `losses`, the highest first, and the set of those that it has `dropped`.
   */
  *steps() {
    let probs = normalised(this.pieces.map(() => 1));
    let longer = [...this.pieces.keys()].slice(this.characters);
    for (let number = 1; ; number++) {
      const [round, steps] = [{ number, ranked: longer, losses: new Map(), dropped: new Set() }, []];
      const record = (stage, more) => steps.push({ stage, round, probs, likelihood: this.logLikelihood(probs), size: this.characters + longer.length, ...more });
      const kept = new Set(longer);
      if (number === 1) record("seed");
      for (let turn = 1; turn <= EM_STEPS; turn++) {
        const [before, counts] = [probs, this.expectedCounts(probs)];
        record("expect", { turn, counts });
        probs = normalised(counts.map((count, piece) => (piece < this.characters || kept.has(piece) ? count + this.headStart : 0)));
        record("maximise", { turn, counts, before });
      }
      if (!longer.length) return yield* steps;
      for (const piece of longer) {
        round.losses.set(piece, this.loss(piece, probs, steps.at(-1).likelihood));
        yield null;
      }
      round.ranked = [...longer].sort((a, b) => round.losses.get(b) - round.losses.get(a));
      round.dropped = new Set(round.ranked.slice(-Math.max(1, Math.floor(longer.length / 4))));
      record("weigh");
      longer = longer.filter((piece) => !round.dropped.has(piece));
      probs = normalised(probs.map((p, piece) => (round.dropped.has(piece) ? 0 : p)));
      record("prune");
      yield* steps;
    }
  }
}
