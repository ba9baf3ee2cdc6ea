// <swl-live>: a drawing inside a widget, or its still beside it. The browser draws each when it is attached.

function defineLive(style) {
  if (customElements.get("swl-live")) return;
  const draw = { tokens: drawTokens, vocabulary: drawVocabulary, workbench: drawWorkbench };
  const attached = new Set();

  /** A still shows only while its widget does not. */
  function showStills() {
    const live = new Set([...attached].filter((node) => !node.facts.still).map((node) => node.facts.key));
    for (const node of attached) if (node.facts.still) node.hidden = live.has(node.facts.key);
  }

  // A widget may get its class after its drawing is attached, so look for it when something happens.
  document.addEventListener("input", () => attached.forEach((node) => node.checkText()), true);
  document.addEventListener("focusin", (event) => event.composedPath().filter((node) => node.matches?.(".swl-controls")).forEach(guardKeys));

  customElements.define("swl-live", class extends HTMLElement {
    connectedCallback() {
      if (!this.shadowRoot) {
        const { kind, data, still } = (this.facts = JSON.parse(this.dataset.view));
        this.view = attach(this, style, [
          still && el("p.soft", "This is a still. Run the cell to get its controls."),
          el("p.notice.waiting", "Waiting for the kernel. If it was restarted, run this cell again."),
          el("div.stack.drawing", draw[kind](data)),
        ]);
      }
      this.checkText();
      attached.add(this);
      showStills();
    }

    disconnectedCallback() {
      attached.delete(this);
      showStills();
    }

    /** The drawing is stale from a keystroke until the kernel sends the next, which a dead one never does. */
    checkText() {
      const { echo } = this.facts;
      const text = echo && this.closest(".swl-controls")?.querySelector(echo.box)?.value.replace(/\p{Cs}/gu, "\ufffd");
      if (text !== undefined) this.view.classList.toggle("stale", !text.startsWith(echo.start) || [...text].length !== echo.length);
    }
  });
}
