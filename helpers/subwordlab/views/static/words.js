// From what a reader types to what a trainer takes: a list of [word, count], each word once.

const ENTRY = /(?<=^|[\s,])(\S{1,200}?):(?:\s+|(?<!\d:))([0-9০-৯]{1,7})(?:,|(?=\s|$))/gu; // play: 6, but not 10:30

function summed(entries) {
  const counts = new Map();
  for (const [word, count] of entries) counts.set(word, (counts.get(word) ?? 0) + count);
  return [...counts].filter(([, count]) => count > 0);
}

/** A text's chunks, cut as `train` cuts them. */
function chunkCounts(text, pattern) {
  const marked = text.trim() ? `▁${text.normalize("NFC").replaceAll(" ", "▁")}` : "";
  return summed(Array.from(marked.matchAll(new RegExp(pattern, "gu")), ([chunk]) => [chunk, 1]));
}

/** What is mostly entries such as `play: 6` is a list of counts, and `strays` is the rest of it. All else is a text. */
function readWords(text, pattern) {
  const number = (digits) => Number(digits.replace(/[০-৯]/g, (digit) => "০১২৩৪৫৬৭৮৯".indexOf(digit)));
  const entries = Array.from(text.matchAll(ENTRY), ([, word, digits]) => [word, number(digits)]);
  const strays = text.replace(ENTRY, " ").match(/[^\s,]+/g) ?? [];
  const listed = entries.length > 0 && entries.length >= strays.length;
  return listed ? { words: summed(entries), strays } : { words: chunkCounts(text, pattern), strays: [] };
}

/** The indices of the `most` commonest words, in their given order. */
const commonest = (words, most, among = words.keys()) => [...among].sort((i, j) => words[j][1] - words[i][1]).slice(0, most).sort((i, j) => i - j);

const byCodePoint = (a, b) => a.codePointAt(0) - b.codePointAt(0); // a plain sort goes by UTF-16 units
const alphabetOf = (words) => [...new Set(words.flatMap(([word]) => [...word]))].sort(byCodePoint);
