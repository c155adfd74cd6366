// Uses the site as a reader would, and prints what it saw. Arguments: the browser, its path, and the URL of the group's pages.
const puppeteer = require("puppeteer-core");
const [name, executablePath, group] = process.argv.slice(2);

(async () => {
  // Chromium does not start as root with its sandbox.
  const args = name === "chrome" ? ["--disable-quic", ...(process.getuid() === 0 ? ["--no-sandbox"] : [])] : [];
  const browser = await puppeteer.launch({ browser: name, executablePath, args, defaultViewport: { width: 1280, height: 800 } });
  try {
    await drive(await browser.newPage());
  } finally {
    await browser.close();
  }
})();

async function drive(page) {
  const count = (selector) => page.$$eval(selector, (all) => all.length);
  const settle = () => new Promise((resume) => setTimeout(resume, 400));
  const arrive = async (end) => {
    for (let tries = 0; tries < 300; tries++) {
      const test = (end) => location.href.endsWith(end) && document.readyState === "complete";
      if (await page.evaluate(test, end).catch(() => false)) break;
      await new Promise((resume) => setTimeout(resume, 100));
    }
    await settle();
  };
  const see = async (what, end) => {
    await arrive(end);
    const isInView = await page.evaluate(() => {
      const box = document.querySelector(":target > .row")?.getBoundingClientRect();
      return box?.height > 0 && box.top >= document.querySelector("header").offsetHeight && box.bottom <= innerHeight;
    });
    console.log(`${what}: ${isInView}`);
  };
  const type = async (query) => {
    await page.keyboard.type("/" + query);
    await page.waitForFunction(() => !document.querySelector(".results").textContent.includes("Loading"));
  };
  const search = async (query, end) => {
    await type(query);
    await page.keyboard.press("Enter");
    await see(query, end);
  };

  await page.goto(group + "large_v1.html#spec.f60.f5.f3");
  await see("link", "#spec.f60.f5.f3");
  const before = await page.evaluate(() => scrollY);
  await type("nothing-like-it");
  await settle();
  console.log("typing scrolls: " + ((await page.evaluate(() => scrollY)) !== before));
  console.log(await page.$eval(".results", (node) => node.textContent));
  await page.keyboard.press("Escape");
  await page.evaluate(() => document.activeElement.blur());
  await search("large.spec.f90[0].f2", "#spec.f90.f2");
  await search(".spec.f30.f1.f1", "#spec.f30.f1.f1");
  await page.reload();
  await see("reload", "#spec.f30.f1.f1");
  await page.evaluate(() => history.back());
  await see("back", "#spec.f90.f2");
  await search("backup bucket", "backup_v1.html#spec.target.bucket");
  await page.evaluate(() => history.back());
  await see("back to the page", "#spec.f90.f2");
  console.log("the version's link: " + (await page.$eval(".versions a", (node) => node.hash)));

  // Puppeteer misses Firefox's navigations after a step back.
  await page.evaluate((url) => void (location.href = url), group + "widget_v1.html");
  await arrive("widget_v1.html");
  await page.click(".collapse");
  console.log("open after collapsing: " + (await count("details[open]")));
  await page.click(".expand");
  console.log("closed after expanding: " + (await count("details:not([open])")));
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const first = await background();
  await page.click(".theme");
  console.log("the theme changes: " + ((await background()) !== first));

  await page.setViewport({ width: 390, height: 800 });
  await type("<img");
  console.log("wide results: " + (await page.$eval(".results", (node) => node.offsetWidth > 300)));
  await page.keyboard.press("Enter");
  await settle();
  console.log("markup: " + (await page.$eval(":target b", (node) => node.textContent)));
  console.log("images: " + (await count("img")));
}
