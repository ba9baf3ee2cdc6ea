// Line up several tokenizers' tokens on the same characters. Positions count code points,
// and -1 is the space that a tokenizer adds before the text.

/** For each position, where its grapheme starts and ends. */
function graphemeBounds(text) {
  const bounds = new Map([[-1, [-1, 0]]]);
  let start = 0;
  for (const grapheme of graphemesOf(text)) {
    const end = start + [...grapheme].length;
    for (let i = start; i < end; i++) bounds.set(i, [start, end]);
    start = end;
  }
  return bounds;
}

/** Group tokens into cells of whole graphemes. `cuts` holds the start of each grapheme that is cut. */
function cellsOf(tokens, bounds) {
  const cells = [];
  for (const token of tokens) {
    const [start, least] = bounds.get(token.start) ?? bounds.get(token.start - 1);
    const end = Math.max(least, bounds.get(token.end - 1)?.[1] ?? least);
    const cell = cells.at(-1);
    if (cell && start < cell.end) {
      cell.tokens.push(token);
      cell.cuts.add(start);
      cell.end = Math.max(cell.end, end);
    } else {
      cells.push({ start, end, tokens: [token], cuts: new Set() });
    }
  }
  return cells;
}

const ESCAPED = { "\ufdd0": "▁", "\ufdd1\ufdd2": "\ufdd0", "\ufdd1\ufdd3": "\ufdd1" }; // see ESCAPES in pipeline.py

/** What a cell's tokens spell, and whether that is the text: "same", "respelt" (in NFC), "changed" or "unknown". */
function reading({ start, end, tokens }, characters) {
  const typed = (start < 0 ? " " : "") + characters.slice(Math.max(0, start), end).join("");
  const spelt = new TextDecoder("utf-8", { ignoreBOM: true }).decode(Uint8Array.from(tokens.flatMap((token) => token.bytes)));
  const bare = spelt === typed ? spelt : spelt.replace(/\ufdd0|\ufdd1[\ufdd2\ufdd3]/g, (escape) => ESCAPED[escape]);
  const change = tokens.some((token) => token.kind === "unknown") ? "unknown"
    : bare === typed ? "same" : bare.normalize() === typed.normalize() ? "respelt" : "changed";
  return { typed, spelt: bare, change };
}

/** Cells with no tokens, for the text that no token covers. WordPiece implies a space between two words. */
function droppedCells(cells, characters) {
  const covered = new Set(cells.flatMap(({ start, end }) => Array.from({ length: end - start }, (_, i) => start + i)));
  const dropped = [];
  characters.forEach((character, i) => {
    if (covered.has(i) || (character === " " && /\S/.test(characters[i - 1] ?? "") && /\S/.test(characters[i + 1] ?? ""))) return;
    if (dropped.at(-1)?.end !== i) dropped.push({ start: i, tokens: [], cuts: new Set(), typed: "", change: "dropped" });
    Object.assign(dropped.at(-1), { end: i + 1, typed: dropped.at(-1).typed + character });
  });
  return dropped;
}

/** Each tokenizer's cells, in order. */
function cellsByRow(text, rows) {
  const [bounds, characters] = [graphemeBounds(text), [...text]];
  const inText = ({ start, end }) => bounds.has(start) || (start === end && bounds.has(start - 1));
  return rows.map(({ tokens }, row) => {
    const cells = cellsOf(tokens.filter(inText), bounds).map((cell) => ({ ...cell, ...reading(cell, characters) }));
    return [...cells, ...droppedCells(cells, characters)].map((cell) => ({ ...cell, row })).sort((a, b) => a.start - b.start);
  });
}

/** Cut the text wherever all the tokenizers do. Each block holds every tokenizer's cells there. */
function blocksOf(rows) {
  const cells = rows.flat();
  const blocks = [];
  for (const cell of cells.sort((a, b) => a.start - b.start)) {
    if (!blocks.length || cell.start >= blocks.at(-1).end) blocks.push({ start: cell.start, end: cell.end, cells: [] });
    const block = blocks.at(-1);
    block.cells.push(cell);
    block.end = Math.max(block.end, cell.end);
  }
  for (const block of blocks) {
    const ends = rows.map((_, row) =>
      block.cells.filter((cell) => cell.row === row).flatMap((cell) => cell.tokens.map((token) => token.end)).join());
    block.disputed = new Set(ends).size > 1;
  }
  return blocks;
}
