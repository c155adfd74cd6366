// Uses the page as a reader would, and writes what it saw into an <output>.
addEventListener("load", async () => {
  const seen = [];
  const one = (selector) => document.querySelector(selector);
  const count = (selector) => document.querySelectorAll(selector).length;
  const background = () => getComputedStyle(document.body).backgroundColor;

  seen.push("the link opens its field: " + !one(":target").closest("details:not([open])"));
  one(".collapse").click();
  seen.push("open after collapsing: " + count("details[open]"));
  one(".expand").click();
  seen.push("closed after expanding: " + count("details:not([open])"));
  const before = background();
  one(".theme").click();
  seen.push("the theme changes: " + (background() !== before));

  const input = one("input");
  for (const query of ["backup bucket", "nothing-like-it", "<img"]) {
    input.value = query;
    input.dispatchEvent(new Event("input"));
    while (one(".results").hidden) await new Promise((resume) => setTimeout(resume, 20));
    const first = one(".results a");
    seen.push(query + ": " + (first ? first.firstChild.textContent + " -> " + first.href.split("/").at(-1) : one(".results").textContent));
  }
  const moved = new Promise((resume) => addEventListener("hashchange", resume));
  input.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true }));
  await moved;
  seen.push("enter leads to: " + one(":target b").textContent);
  seen.push("images: " + count("img"));

  document.body.appendChild(document.createElement("output")).textContent = seen.join("\n");
});
