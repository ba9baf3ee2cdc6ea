// What every view shares. Text enters the page only as text nodes, never as markup.

/** Draw each view of this kind that is not drawn yet, in a shadow root: there the page's styles and MathJax cannot reach it. */
function mount(kind, style, draw) {
  for (const host of document.querySelectorAll(`.swl-view.swl-${kind}`)) {
    const [source, ...heavy] = host.querySelectorAll('script[type="application/json"]');
    if (source && !host.shadowRoot) attach(host, style, draw(JSON.parse(source.textContent), heavy));
  }
}

function attach(host, style, content) {
  const view = el("div.view", content);
  host.attachShadow({ mode: "open" }).append(el("style", style), view);
  guardKeys(host);
  return view;
}

/** Keys pressed in a view are not JupyterLab's or the book's shortcuts, except those that save and run. */
function guardKeys(host) {
  if (host.dataset.lmSuppressShortcuts) return;
  host.dataset.lmSuppressShortcuts = "true";
  const saves = (event) => (event.ctrlKey || event.metaKey) && event.keyCode === 83;
  const runs = (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);
  host.addEventListener("keydown", (event) => saves(event) || runs(event) || event.stopPropagation());
  host.addEventListener("keydown", (event) => {
    const cell = host.closest(".jp-Cell");
    if (!cell || !(saves(event) || runs(event))) return;
    // JupyterLab ignores these keys while a text box in an output has the focus, so its cell takes them.
    event.preventDefault();
    event.stopPropagation();
    const typing = event.composedPath()[0];
    cell.focus({ preventScroll: true });
    const { key, code, keyCode, ctrlKey, metaKey, shiftKey, altKey } = event;
    cell.dispatchEvent(new KeyboardEvent("keydown", { key, code, keyCode, ctrlKey, metaKey, shiftKey, altKey, bubbles: true, cancelable: true }));
    if (saves(event)) typing.focus({ preventScroll: true });
  }, { capture: true });
}

/** el("tag.class.class", {attribute: value, onevent: handler}, ...children) */
function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = tag.startsWith("svg:")
    ? document.createElementNS("http://www.w3.org/2000/svg", tag.slice(4))
    : document.createElement(tag);
  node.classList.add(...classes.filter(Boolean));
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  return fill(node, children);
}

/** Replace a node's children. Lists are flattened; false, null and undefined are left out. */
function fill(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity)) if (child || child === 0) node.append(child);
  return node;
}

const segmenter = new Intl.Segmenter("und", { granularity: "grapheme" });
const graphemesOf = (text) => Array.from(segmenter.segment(text), (part) => part.segment);
const utf8 = (text) => [...new TextEncoder().encode(text)];
const hex = (number, width = 2) => number.toString(16).toUpperCase().padStart(width, "0");
const commas = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${commas(number)} ${noun}${number === 1 ? "" : "s"}`;
const signed = (number) => number.toFixed(2).replace("-", "−");

const SIGNS = new Map([["\n", "↵"], ["\t", "⇥"], ["\r", "␍"], ["\u200c", "‹ZWNJ›"], ["\u200d", "‹ZWJ›"]]);

/** Make a piece of text visible: a circle before a lone mark, and a sign for what has no ink. */
function visible(text) {
  const inkless = /[\p{L}\p{N}\p{P}\p{S}\p{M}]/u.test(text)
    ? /(?![ \u200c\u200d\u{e0020}-\u{e007f}])[\p{Cc}\p{Cf}\p{Z}]/gu // joiners shape what is around them
    : /(?! )[\p{Cc}\p{Cf}\p{Z}]/gu;
  return text
    .replace(inkless, (c) => SIGNS.get(c) ?? `‹${hex(c.codePointAt(0), 4)}›`)
    .replace(/^([ ▁]?)(?=\p{M})/u, "$1◌");
}

/** The same as nodes, with each space as a faint ▁. */
function inked(text, tag = "span") {
  return visible(text).split(/([ ▁])/).map((part, i) => (i % 2 ? el(`${tag}.space`, "▁") : inOneFont(part, tag)));
}

const inOneFont = (text, tag = "span") => (/^◌\p{sc=Bengali}/u.test(text) ? el(`${tag}.sign`, text) : text);

/** A token as the characters that it stands for, or as its bytes if they make no whole ones. */
function tokenLabel({ kind, piece, bytes }) {
  if (kind === "unknown") return piece;
  try {
    return inked(new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(Uint8Array.from(bytes)));
  } catch {
    return el("span.hex", bytes.map((byte) => hex(byte)).join(" "));
  }
}

/** A labelled box that calls `changed` with its text, now and after each edit. */
function textBox(label, value, changed, rows = 1) {
  const box = el("textarea", { rows, spellcheck: false, dir: "auto", autocapitalize: "off" });
  // Half of a surrogate pair is no character; it becomes U+FFFD, in plain sight.
  const report = (text) => changed(text.replace(/\p{Cs}/gu, "\ufffd"));
  const set = (text) => report((box.value = text));
  box.addEventListener("input", () => report(box.value));
  set(value);
  return Object.assign(el("label.field", el("span.caption", label), box), { set });
}

const shortfall = (drawn, length) => length > drawn &&
  el("p.notice", `Only the first ${commas(drawn)} of ${commas(length)} characters are drawn.`);

/** The first `limit` characters of a text, and a notice if there were more. */
function clipped(text, limit) {
  const characters = [...text];
  return [characters.slice(0, limit).join(""), shortfall(limit, characters.length)];
}

const figure = (number, caption) => el("div.figure", el("b", commas(number)), el("span", caption));
const bar = (share) => el("span.bar", el("i", { style: `width:${100 * share}%` }));
