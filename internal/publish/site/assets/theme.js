// Runs before the first paint, so that a chosen theme does not flash.
"use strict";
(() => {
  const root = document.documentElement;
  const key = "crdsmith-theme";
  root.classList.add("js");
  try {
    root.dataset.theme = localStorage.getItem(key) ?? "";
  } catch {
    // Some browsers give files no storage. The system's theme then holds.
  }
  document.addEventListener("click", (event) => {
    if (!event.target.matches("button.theme")) return;
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    root.dataset.theme = (root.dataset.theme || system) === "dark" ? "light" : "dark";
    try {
      localStorage.setItem(key, root.dataset.theme);
    } catch {
      // The choice lasts for this page.
    }
  });
})();
