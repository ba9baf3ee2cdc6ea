// The outline follows the reader, and each block of code can be copied.
{
  const outline = document.querySelector(".outline details");
  if (outline) {
    const wide = matchMedia("(min-width: 1100px)");
    const place = () => (outline.open = wide.matches);
    place();
    wide.addEventListener("change", place);
    const links = [...outline.querySelectorAll(":scope > ul > li > ul > li > a")];
    const sections = links.map((link) => document.getElementById(decodeURIComponent(link.hash.slice(1))));
    addEventListener("scroll", () => {
      const here = sections.findLastIndex((section) => section.getBoundingClientRect().top < innerHeight / 3);
      links.forEach((link, i) => (link.ariaCurrent = i === here ? "location" : null));
    }, { passive: true });
  }

  for (const code of navigator.clipboard ? document.querySelectorAll("div.highlight > pre") : []) {
    const button = Object.assign(document.createElement("button"), { className: "copy", textContent: "Copy" });
    button.onclick = () => navigator.clipboard.writeText(code.textContent).then(() => (button.textContent = "Copied"));
    button.onblur = () => (button.textContent = "Copy");
    code.after(button);
  }
}
