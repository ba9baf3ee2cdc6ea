// The explorer's controls, for a page with no kernel. In a notebook, _widget.py does this job.

const MATCHES_SHOWN = 24;

/** The pieces that hold `query`, shortest first, or for `#123` the piece with that id. */
function search(encoder, query) {
  const { vocab } = encoder.model;
  const wanted = encoder.spell(query.normalize("NFC").replaceAll("▁", " "));
  const holds = /^#\d+$/.test(query) ? (id) => `#${id}` === query : (id) => vocab[id].includes(wanted) && !encoder.byteOf.has(id);
  const found = [...vocab.keys()].filter(holds).map((id) => encoder.describe(id));
  return { total: found.length, tokens: found.sort((a, b) => a.bytes.length - b.bytes.length).slice(0, MATCHES_SHOWN) };
}

/** The buttons. `follow(text)` presses a language only while the box holds its sample. */
function samplePicker({ groups, group, index, first }, show) {
  let rank = 0;
  const pick = (wanted, nextRank = 0) => {
    [index, rank] = [wanted % groups[group].texts.length, nextRank];
    show(groups[group].texts[index]);
  };
  const languages = groups.map(({ label }, i) => el("button", { onclick: () => {
    group = i;
    pick(index); // in parallel text, the same sentence
  } }, label));
  const another = () => pick(index + 1 + Math.floor(Math.random() * (groups[group].texts.length - 1)));
  const disputed = () => pick(groups[group].disputed[rank % groups[group].texts.length], rank + 1);
  const follow = (text) => languages.forEach((button, i) => (button.ariaPressed = i === group && text === groups[i].texts[index]));
  return Object.assign(el("div.row.picker",
    groups.length > 1 && el("div.row", { role: "group", "aria-label": "Language of the samples" }, languages),
    el("div.row",
      el("button", { onclick: another }, "Another sentence"),
      first.rows.length > 1 && el("button", { onclick: disputed }, "Most disagreement"))), { follow });
}

function drawExplorer(data) {
  const all = data.first.rows.map((row, i) => ({ ...row, beyond: data.models[i].beyond }));
  const able = all.flatMap((row, i) => (row.beyond ? [] : [{ ...row, encoder: encoderFor(data.models[i]) }]));
  const excuses = () => all.filter((row) => row.beyond).map(({ name, beyond }) =>
    el("p.notice", `${name} is left out, because this page cannot apply ${beyond}. Run the explorer in a notebook to see it.`));
  const [output, found] = [el("div.stack"), el("div.stack")];
  const picker = samplePicker(data, (text) => box.set(text));
  const others = all.filter((row) => row.beyond).map((row) => row.name).join(", ");
  const box = textBox(`Type any text, or pick a sample${others && `. Only the opening text is shown for ${others}`}`, data.text, (typed) => {
    picker.follow(typed);
    if (typed === data.text) return fill(output, drawTokens(data.first)); // Python has encoded this one
    const text = drawnPart(typed);
    const rows = able.map(({ encoder, ...row }) => ({ ...row, counts: encoder.counts(typed), tokens: encoder.encode(text) }));
    fill(output, excuses(), rows.length > 0 && drawTokens({ text, length: [...typed].length, rows }));
  });
  const query = el("input.search", { type: "search", spellcheck: false, autocapitalize: "off",
    placeholder: "Search the vocabularies: a piece, or #id", "aria-label": "Search the vocabularies" });
  query.oninput = () => fill(found, query.value &&
    [excuses(), drawVocabulary({ rows: able.map(({ name, encoder }) => ({ name, ...search(encoder, query.value) })) })]);
  return [box, picker, output, query, found];
}
