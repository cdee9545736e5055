// Unpacks folded messages, a page at a time. Their HTML was escaped when the report was written.

const FOLD_PAGE = 40;
const unpacked = new WeakMap();

function unpack(fold) {
  if (!unpacked.has(fold)) {
    const packed = atob(fold.querySelector(":scope > script").textContent);
    const bytes = new Blob([Uint8Array.from(packed, (byte) => byte.charCodeAt(0))]).stream();
    unpacked.set(fold, new Response(bytes.pipeThrough(new DecompressionStream("gzip"))).json());
  }
  return unpacked.get(fold);
}

function messageId(inside, number) {
  return `${inside.closest(".conversation").dataset.id}-m${number}`;
}

async function showPage(fold, start) {
  fold.dataset.start = start;
  const { cards, contents } = await unpack(fold);
  const page = cards.slice(start, start + FOLD_PAGE).map((card) => {
    const message = document.createElement("article");
    message.className = "message";
    message.id = messageId(fold, card.numbers[0]);
    message.dataset.role = card.role;
    message.innerHTML = card.heading + contents[card.contents];
    return message;
  });
  fold.querySelector(".page").replaceChildren(...page);
  fold.querySelector(".earlier").hidden = start === 0;
  fold.querySelector(".later").hidden = start + FOLD_PAGE >= cards.length;
  return page;
}

// The element with this id, even if it is a message that is still packed.
async function find(id) {
  const [, conversation, number] = id.match(/^(c\d+)-m(\d+)$/) ?? [];
  for (const fold of document.querySelectorAll(`[data-id="${conversation}"] .fold`)) {
    if (document.getElementById(id) || +number < fold.dataset.first || +number > fold.dataset.last) continue;
    const index = (await unpack(fold)).cards.findIndex((card) => card.numbers.includes(+number));
    if (index >= 0) await showPage(fold, index - (index % FOLD_PAGE));
  }
  return document.getElementById(id);
}

for (const fold of document.querySelectorAll(".fold")) {
  const turn = (pages) => showPage(fold, +fold.dataset.start + pages * FOLD_PAGE);
  fold.ontoggle = () => fold.dataset.start ?? showPage(fold, 0);
  fold.querySelector(".earlier").onclick = async () => arriveAt((await turn(-1)).at(-1));
  fold.querySelector(".later").onclick = async () => arriveAt((await turn(1))[0]);
}
