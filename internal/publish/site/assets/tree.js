// The page of a kind: links to fields, expanding, and copying the example.
"use strict";
(() => {
  if (!document.querySelector(".tree")) return;

  function reveal() {
    const target = document.getElementById(location.hash.slice(1));
    for (let node = target; node; node = node.parentElement) {
      if (node.tagName === "DETAILS") node.open = true;
    }
    target?.scrollIntoView();
  }
  addEventListener("hashchange", reveal);
  // A link to the present address changes no hash, but its field may be closed by now.
  addEventListener("click", (event) => {
    if (event.target.closest("a")?.href === location.href) reveal();
  });
  reveal();

  const onClick = (name, act) => document.querySelector("button." + name).addEventListener("click", act);
  const setAll = (open) => document.querySelectorAll(".tree details").forEach((node) => (node.open = open));
  onClick("expand", () => setAll(true));
  onClick("collapse", () => setAll(false));
  onClick("copy", async ({ target: button }) => {
    const example = document.querySelector(".example");
    try {
      await navigator.clipboard.writeText(example.textContent);
      button.textContent = "Copied";
      setTimeout(() => (button.textContent = "Copy"), 1500);
    } catch {
      getSelection().selectAllChildren(example);
    }
  });
})();
