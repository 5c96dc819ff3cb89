// The reader's choice of light or dark. It runs before the page is drawn, so nothing flashes.
"use strict";

/** A browser that blocks storage throws when it is touched. The page then just forgets. */
function kept(storage, key) {
  const attempt = (use) => {
    try {
      return use(window[storage]);
    } catch {
      return null;
    }
  };
  return {
    get: () => attempt((store) => JSON.parse(store.getItem(key))),
    set: (value) => attempt((store) => store.setItem(key, JSON.stringify(value))),
    forget: () => attempt((store) => store.removeItem(key)),
  };
}

(() => {
  const theme = kept("localStorage", "theme");
  const { dataset } = document.documentElement;
  if (theme.get()) dataset.theme = theme.get();

  addEventListener("DOMContentLoaded", () => {
    const lamp = document.getElementById("lamp");
    lamp.hidden = false;
    lamp.onclick = () => {
      const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
      dataset.theme = (dataset.theme ?? system) === "dark" ? "light" : "dark";
      if (dataset.theme === system) theme.forget();
      else theme.set(dataset.theme);
    };
  });
})();
