// A view's heavy data, such as a model, is read only when it is needed. In a notebook it stands in
// the page. The book keeps it in a file that pages share: a script, since file:// allows no fetch.

function readHeavy(source) {
  if (!source.dataset.src) return JSON.parse(source.textContent);
  return new Promise((resolve, reject) => {
    const script = el("script", { src: source.dataset.src, onload: () => resolve(script.data), onerror: reject });
    document.head.append(script);
  });
}

/** `show(output, draw)` fills `output` with `draw(prepare(data))`, now or when the data has come. */
function lazily(sources, prepare) {
  const waiting = new Map();
  let ready, arriving;
  const put = (output, content) => {
    waiting.delete(output);
    output.ariaBusy = null;
    fill(output, content);
  };
  const load = () => (arriving ??= Promise.all(sources.map(readHeavy)).then(prepare).then((prepared) => {
    ready = prepared;
    waiting.forEach((draw, output) => put(output, draw(ready)));
  }, () => {
    arriving = undefined;
    waiting.forEach((_, output) => put(output, el("p.notice", "This view's data did not load. Check your connection, and type again.")));
  }));
  const show = (output, draw) => {
    if (ready) return put(output, draw(ready));
    waiting.set(output, draw);
    output.ariaBusy = true;
    load();
  };
  return { show, put, load };
}
