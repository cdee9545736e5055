// Searches every message, folded or not, and steps through the matches.

const searchForm = document.querySelector("[role=search]");
const searchBox = searchForm.elements.search;
let searchable, searched, match;

// Each message's id and text, in the page's order.
async function readMessages() {
  const messages = [];
  const parser = document.createElement("template");
  for (const item of document.querySelectorAll(".conversation > :is(.message, .fold)")) {
    if (item.matches(".message")) {
      messages.push({ id: item.id, text: item.querySelector(".contents").textContent });
      continue;
    }
    const { cards, contents } = await unpack(item);
    const texts = contents.map((html) => {
      parser.innerHTML = html;
      return parser.content.firstElementChild.textContent;
    });
    for (const card of cards) {
      messages.push({ id: messageId(item, card.numbers[0]), text: texts[card.contents] });
    }
  }
  return messages;
}

// A folded message still has the Markdown for bold and code, so a phrase is found with or without.
function patternFor(words) {
  const bare = words.replace(/(\*\*|`)(\S(?:.*?\S)?)\1/g, "$2").replace(/\s+/g, " ");
  const literal = (letter) => (letter === " " ? "\\s+" : letter.replace(/[\\^$.*+?()[\]{}|]/, "\\$&"));
  return new RegExp([...bare].map(literal).join("(?:\\*\\*|`){0,3}"), "gi");
}

async function search(words) {
  const pattern = patternFor(words);
  const counts = new Map(); // A loop has few texts, and each is searched once.
  const hits = [];
  let total = 0;
  for (const { id, text } of await (searchable ??= readMessages())) {
    if (!counts.has(text)) counts.set(text, text.match(pattern)?.length ?? 0);
    if (counts.get(text)) hits.push({ id, first: total });
    total += counts.get(text);
  }
  return { pattern, hits, total, at: null };
}

// A match may span the elements that colour code.
function rangesIn(element, pattern) {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  let node = walker.nextNode();
  let passed = 0;
  const position = (offset, isEnd) => {
    while (offset - isEnd >= passed + node.length) {
      passed += node.length;
      node = walker.nextNode();
    }
    return [node, offset - passed];
  };
  return [...element.textContent.matchAll(pattern)].map(({ index, 0: text }) => {
    const range = new Range();
    range.setStart(...position(index, false));
    range.setEnd(...position(index + text.length, true));
    return range;
  });
}

// A long message scrolls inside its own box, and then the page does.
function scrollToRange(range) {
  const below = (top) => range.getBoundingClientRect().top - top;
  const box = range.startContainer.parentElement.closest(".body, .diff");
  box?.scrollBy(0, below(box.getBoundingClientRect().top + box.clientHeight / 2));
  scrollBy(0, below(innerHeight / 2));
}

async function count() {
  const words = searchBox.value.trim();
  const mine = (searched = words && search(words));
  match = null;
  CSS.highlights?.clear();
  const { hits, total } = await mine;
  if (mine !== searched) return;
  const counted = (number, one, many) => `${number.toLocaleString("en")} ${number === 1 ? one : many}`;
  searchForm.querySelector("output").value = total
    ? `${counted(total, "match", "matches")} in ${counted(hits.length, "message", "messages")}`
    : words && "No matches";
}

async function step(by) {
  const found = await searched;
  if (!found?.total) return;
  const at = (found.at = ((found.at ?? (by > 0 ? -1 : 0)) + by + found.total) % found.total);
  const hit = found.hits.findLast(({ first }) => first <= at);
  const message = await find(hit.id);
  const ranges = rangesIn(message.querySelector(".contents"), found.pattern);
  const range = (match = ranges[at - hit.first]);
  choose(message);
  openAround(range.startContainer.parentElement);
  scrollToRange(range);
  searchForm.querySelector("output").value =
    `Match ${(at + 1).toLocaleString("en")} of ${found.total.toLocaleString("en")}`;
  CSS.highlights?.set("others", new Highlight(...ranges)).set("current", new Highlight(range));
}

searchBox.oninput = count;
searchForm.elements.previous.onclick = () => step(-1);
searchForm.onsubmit = (event) => {
  event.preventDefault();
  step(1);
};
searchBox.onkeydown = (event) => {
  // The focus stays in the box for the next Enter, until Tab takes it on from the match.
  if (event.key === "Tab" && !event.shiftKey && match) focusOn(match.endContainer.parentElement);
  if (event.key !== "Enter" || !event.shiftKey) return;
  event.preventDefault();
  step(-1);
};
