// A table or a formula takes the first of its forms that fits. Only a table with merged cells scrolls sideways.
{
  const FORMS = { "swl-table": ["plain", "tight", "turned", "cards"], "swl-formula": ["plain", "tight", "tighter"] };
  const widths = new WeakMap();
  const fit = (box) => {
    if (widths.get(box) === box.clientWidth) return;
    widths.set(box, box.clientWidth);
    FORMS[box.classList[0]].find((form) => {
      box.dataset.form = form;
      return box.scrollWidth <= box.clientWidth;
    });
  };
  const observer = new ResizeObserver((entries) => requestAnimationFrame(() => entries.forEach(({ target }) => fit(target))));
  for (const box of document.querySelectorAll(".swl-table:not(:has([rowspan], [colspan])), .swl-formula")) {
    fit(box);
    observer.observe(box);
  }
}
