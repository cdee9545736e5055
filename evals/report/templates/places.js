// Follows links into closed runs and folds, and brings Back to the place that was left.

function openAround(element) {
  for (let box = element.closest("details"); box; box = box.parentElement.closest("details")) {
    box.open = true;
  }
}

function choose(element) {
  openAround(element);
  document.querySelector(".chosen")?.classList.remove("chosen");
  element.classList.add("chosen");
}

// A long message may fill the screen, so the `part` of it that was asked for has the last word.
function arriveAt(element, part = "") {
  if (!element) return;
  const note = element.querySelector(`[data-part="${CSS.escape(part)}"]`);
  choose(element);
  if (note) openAround(note);
  focusOn(element);
  element.scrollIntoView();
  note?.scrollIntoView({ block: "nearest" });
}

function focusOn(element) {
  if (element.tabIndex < 0) element.tabIndex = -1;
  element.focus({ preventScroll: true });
}

// A place is kept relative to an element, since a fold that opens above it moves it down the page.
async function follow(link) {
  const near = link.closest("[id]");
  const index = [...near.querySelectorAll("a")].indexOf(link);
  history.scrollRestoration = "manual";
  history.replaceState({ near: near.id, top: near.getBoundingClientRect().top, index }, "");
  history.pushState(null, "", link.getAttribute("href"));
  await restore();
}

async function restore() {
  const place = history.state;
  const [id, part] = location.hash.slice(1).split("/");
  const element = await find(place?.near ?? id);
  if (!place || !element) return arriveAt(element, part);
  openAround(element);
  element.querySelectorAll("a")[place.index]?.focus({ preventScroll: true });
  scrollBy(0, element.getBoundingClientRect().top - place.top);
}

addEventListener("click", (event) => {
  const link = markNear(event) ?? event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  follow(link);
});
addEventListener("popstate", restore);
restore();
