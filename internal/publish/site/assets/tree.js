// The page of a kind: links to fields, expanding, and copying the example.
"use strict";
(() => {
  if (!document.querySelector(".tree")) return;

  // Another version may lack the field. Its nearest parent then stands for it.
  function targetOf(anchor) {
    return document.getElementById(anchor) ?? (anchor.includes(".") ? targetOf(anchor.slice(0, anchor.lastIndexOf("."))) : null);
  }

  function reveal() {
    const target = targetOf(location.hash.slice(1));
    // The browser would restore a position from when other rows were open.
    history.scrollRestoration = target ? "manual" : "auto";
    for (let node = target; node; node = node.parentElement) {
      if (node.tagName === "DETAILS") node.open = true;
    }
    target?.scrollIntoView();
    for (const version of document.querySelectorAll(".versions a")) version.href = version.href.split("#")[0] + location.hash;
  }
  addEventListener("hashchange", reveal);
  addEventListener("pageshow", (event) => event.persisted || reveal());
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
