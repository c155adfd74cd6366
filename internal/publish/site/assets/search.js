// Search over all kinds and field paths. Its data loads on first use.
"use strict";
(() => {
  const limit = 50;
  const root = document.body.dataset.root;
  const box = document.querySelector(".search");
  const input = box.querySelector("input");
  const results = box.querySelector(".results");
  let entries, script, hasFailed, isEnterWaiting;

  function load() {
    if (script) return;
    script = document.createElement("script");
    script.src = root + "assets/search-data.js";
    script.onload = () => {
      entries = window.crdsmithPages.flatMap(entriesOf);
      show();
      if (isEnterWaiting) results.querySelector("a")?.click();
    };
    script.onerror = () => {
      hasFailed = true;
      show();
      script = hasFailed = undefined; // the next key tries again
    };
    document.head.append(script);
  }

  const nameOf = (anchor) => (anchor === "~" ? '""' : decodeURIComponent(anchor.replaceAll("~", "%")));

  function entriesOf(page) {
    const here = new URL(root + page.path, location.href).pathname === location.pathname;
    const context = [page.kind, page.apiVersion, ...page.aliases].join(" ").toLowerCase();
    const shared = { page, here, context, names: [page.kind, ...page.aliases].map((name) => name.toLowerCase()) };
    const fields = [];
    page.fields.forEach((anchor, i) => {
      const parent = fields[page.parents[i]];
      const name = nameOf(anchor);
      const label = parent ? parent.label + "." + name : name;
      const depth = parent ? parent.depth + 1 : 1;
      fields.push({ shared, label, depth, name: name.toLowerCase(), path: label.toLowerCase(), anchor: parent ? parent.anchor + "." + anchor : anchor });
    });
    return [{ shared, label: page.kind, depth: 0, name: page.kind.toLowerCase(), path: context }, ...fields];
  }

  // A path may be written as kubectl explain, JSONPath or an error message has it.
  function wordsOf(query) {
    const words = query.toLowerCase().replace(/\[[^\]]*\]/g, "").split(/\s+/);
    return words.map((word) => word.replace(/^[{$]*\.|[.}]+$/g, "")).filter(Boolean);
  }

  // Lower is better: whole names, then the kind that is named, then this page, then shallow fields.
  function rank({ name, path, depth, shared }, typed) {
    const words = typed.flatMap((word) => {
      const [first, ...rest] = word.split(".");
      return depth > 0 && rest.length > 0 && shared.names.includes(first) && !path.includes(word) ? [first, rest.join(".")] : [word];
    });
    if (!words.every((word) => path.includes(word) || shared.context.includes(word))) return null;
    if (!words.some((word) => path.includes(word))) return null;
    const last = words.at(-1);
    const isWhole = depth === 0 ? shared.names.includes(last) : path === last || path.endsWith("." + last);
    const fit = isWhole ? 0 : name.includes(last.split(".").at(-1)) ? 1 : 2;
    const isNamed = words.some((word) => shared.names.includes(word));
    return fit * 10000 + (isNamed ? 0 : 1000) + (shared.here || depth === 0 ? 0 : 100) + depth;
  }

  function element(tag, text) {
    const node = document.createElement(tag);
    node.textContent = text;
    return node;
  }

  function link({ shared: { page }, label, anchor }) {
    const node = element("a", "");
    node.href = root + page.path + (anchor ? "#" + anchor : "");
    node.append(element("b", label), element("small", (anchor ? page.kind + " · " : "") + page.apiVersion));
    return node;
  }

  function show() {
    load();
    const words = wordsOf(input.value);
    results.hidden = words.length === 0;
    if (results.hidden) return results.replaceChildren();
    if (!entries) return results.replaceChildren(element("p", hasFailed ? "Search cannot load assets/search-data.js." : "Loading…"));
    const found = [];
    for (const entry of entries) {
      const order = rank(entry, words);
      if (order !== null) found.push({ entry, order });
    }
    found.sort((a, b) => a.order - b.order);
    results.replaceChildren(...found.slice(0, limit).map(({ entry }) => link(entry)));
    if (found.length === 0) results.append(element("p", "No kind or field matches."));
    if (found.length > limit) results.append(element("p", `${found.length - limit} more. Add a word to narrow the search.`));
  }

  input.addEventListener("focus", show);
  input.addEventListener("input", () => {
    isEnterWaiting = false;
    show();
  });
  // A search ends with its choice, so the next one starts empty.
  results.addEventListener("click", (event) => {
    if (!event.target.closest("a")) return;
    input.value = "";
    document.activeElement.blur();
  });
  box.addEventListener("keydown", (event) => {
    const stops = [input, ...(results.hidden ? [] : results.querySelectorAll("a"))];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      stops[stops.indexOf(event.target) + step]?.focus({ preventScroll: stops.indexOf(event.target) + step === 0 });
    } else if (event.key === "Enter" && event.target === input) {
      isEnterWaiting = !entries;
      stops[1]?.click();
    } else if (event.key === "Escape") {
      input.focus({ preventScroll: true });
      input.select();
      results.hidden = true;
    }
  });
  document.addEventListener("click", (event) => {
    if (event.target !== input) results.hidden = true;
  });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === input || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    input.focus({ preventScroll: true });
    input.select();
  });
})();
