// Light or dark: as the reader's system is, until they choose. It runs before the page is drawn.
{
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  const kept = (use) => {
    try {
      return use(localStorage);
    } catch {} // with storage forbidden, the choice lasts for this page
  };
  const follow = () => (root.dataset.theme = kept((store) => store.getItem("swl-theme")) ?? (system.matches ? "dark" : "light"));
  follow();
  system.addEventListener("change", follow);
  addEventListener("click", ({ target }) => {
    if (!target.closest("#switch-theme")) return;
    root.dataset.theme = root.dataset.theme === "dark" ? "light" : "dark";
    kept((store) => store.setItem("swl-theme", root.dataset.theme));
  });
}
