// What in an article scrolls sideways, is cut off at the side, is too small to read, or breaks inside a name or a flag.
() => {
  const faults = [];
  const scale = (node) => (node instanceof SVGElement ? Math.hypot(node.getScreenCTM().a, node.getScreenCTM().b) : 1);
  const look = (root, place) => {
    for (const node of root.querySelectorAll("*")) {
      if (!node.checkVisibility() || node.closest("defs, title, desc")) continue;
      const [style, box] = [getComputedStyle(node), node.getBoundingClientRect()];
      const name = `${place}${node.localName}.${node.getAttribute("class") ?? ""} "${node.textContent.trim().slice(0, 30)}"`;
      const shortened = style.textOverflow === "ellipsis" || style.color === "rgba(0, 0, 0, 0)";
      if (style.overflowX !== "visible" && node.scrollWidth > node.clientWidth + 1 && node.clientWidth > 1 && !shortened) faults.push(`scrolls: ${name}`);
      const hasText = [...node.childNodes].some((child) => child.nodeType === Node.TEXT_NODE && child.data.trim());
      const isShape = node.ownerSVGElement && !hasText; // hatching runs past its bar, which clips it
      if (box.width && !isShape && (box.right > innerWidth + 1 || box.left < -1)) faults.push(`outside: ${name}`);
      const size = hasText && box.width && parseFloat(style.fontSize) * scale(node);
      if (size && size < 9.5 && !node.matches(".space")) faults.push(`${size.toFixed(1)} px: ${name}`);
      if (node.shadowRoot) look(node.shadowRoot, `${node.classList[1]} `);
    }
  };
  look(document.querySelector("article"), "");
  for (const code of document.querySelectorAll("article .highlight, article :is(p, li) > code")) {
    const texts = document.createTreeWalker(code, NodeFilter.SHOW_TEXT);
    for (let text; (text = texts.nextNode()); ) {
      for (const { 0: word, index } of text.data.matchAll(/(?<![\w-])(--[a-z-]+|[a-z]{2,16}\b|" ")/gi)) {
        const range = new Range();
        range.setStart(text, index);
        range.setEnd(text, index + word.length);
        if (new Set([...range.getClientRects()].filter((box) => box.width).map((box) => box.top)).size > 1) faults.push(`broken: ${word}`);
      }
    }
  }
  if (document.documentElement.scrollWidth > innerWidth) faults.push("the page scrolls");
  return faults;
}
