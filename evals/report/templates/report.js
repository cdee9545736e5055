"use strict";
// Draws each chart when it is first on show, unpacks folded messages, and follows links into both.

const FOLD_PAGE = 40;
const unpacked = new WeakMap();

function drawCharts() {
  for (const chart of document.querySelectorAll(".chart:not(.js-plotly-plot)")) {
    if (chart.closest("details:not([open])")) continue;
    const { data, layout } = JSON.parse(chart.firstElementChild.textContent);
    Plotly.newPlot(chart, data, layout, { displayModeBar: false, responsive: true });
    if (chart.dataset.links) {
      chart.on("plotly_click", ({ points }) => go(`#${chart.dataset.links}-m${points[0].x}`));
    }
  }
}

function foldedMessages(conversation) {
  if (!unpacked.has(conversation)) {
    const packed = atob(conversation.querySelector(".folded").textContent);
    const bytes = new Blob([Uint8Array.from(packed, (byte) => byte.charCodeAt(0))]).stream();
    const json = new Response(bytes.pipeThrough(new DecompressionStream("gzip"))).json();
    unpacked.set(conversation, json);
  }
  return unpacked.get(conversation);
}

// Text only ever enters the page as a text node.
function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

async function showPage(fold, from) {
  fold.dataset.filled = "yes";
  const conversation = fold.closest(".conversation");
  const { messages, texts } = await foldedMessages(conversation);
  const anchor = (number) => `${conversation.dataset.id}-m${number}`;
  const inside = messages.filter(([n]) => n >= +fold.dataset.first && n <= +fold.dataset.last);
  const start = Math.max(inside.findIndex(([number]) => number >= from), 0);
  const pager = (text, [number]) =>
    Object.assign(element("a", "pager", text), { href: `#${anchor(number)}` });
  const page = inside.slice(start, start + FOLD_PAGE).map(([number, role, result, text]) => {
    const about = element("span", "quiet", ` ${number} ${result && "· " + result}`);
    const speaker = element("div", "speaker", element("b", "", role), about);
    const message = element("article", "message", speaker, element("div", "body plain", texts[text]));
    message.id = anchor(number);
    message.dataset.role = role;
    return message;
  });
  if (start > 0) page.unshift(pager("Earlier messages", inside[Math.max(start - FOLD_PAGE, 0)]));
  if (inside[start + FOLD_PAGE]) page.push(pager("Later messages", inside[start + FOLD_PAGE]));
  fold.lastElementChild.replaceChildren(...page);
}

async function reveal() {
  const [id, conversation, number] = location.hash.match(/(c\d+)(?:-m(\d+))?$/) ?? [];
  if (!id) return;
  if (!document.getElementById(id)) {
    const fold = [...document.querySelectorAll(`[data-id="${conversation}"] .fold`)].find(
      ({ dataset }) => +dataset.first <= +number && +number <= +dataset.last,
    );
    if (fold) await showPage(fold, +number);
  }
  const target = document.getElementById(id);
  for (let box = target?.closest("details"); box; box = box.parentElement.closest("details")) {
    box.open = true;
  }
  document.querySelector(".chosen")?.classList.remove("chosen");
  target?.classList.add("chosen");
  target?.scrollIntoView();
}

function go(hash) {
  if (location.hash === hash) reveal();
  else location.hash = hash;
}

document.addEventListener(
  "toggle",
  ({ target }) => {
    if (target.matches(".run[open]")) drawCharts();
    if (target.matches(".fold[open]:not([data-filled])")) showPage(target, 0);
  },
  true,
);
addEventListener("hashchange", reveal);
drawCharts();
reveal();
