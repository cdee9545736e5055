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

function arriveAt(element) {
  if (!element) return;
  choose(element);
  element.tabIndex = -1;
  element.focus({ preventScroll: true });
  element.scrollIntoView();
}

// A place is kept relative to an element, since a fold that opens above it moves it down the page.
async function go(id, from) {
  const near = from.closest("[id]");
  const link = [...near.querySelectorAll("a")].indexOf(from);
  history.scrollRestoration = "manual";
  history.replaceState({ near: near.id, top: near.getBoundingClientRect().top, link }, "");
  history.pushState(null, "", `#${id}`);
  arriveAt(await find(id));
}

async function restore() {
  const place = history.state;
  const element = await find(place?.near ?? location.hash.slice(1));
  if (!place || !element) return arriveAt(element);
  openAround(element);
  element.querySelectorAll("a")[place.link]?.focus({ preventScroll: true });
  scrollBy(0, element.getBoundingClientRect().top - place.top);
}

addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(link.hash.slice(1), link);
});
addEventListener("popstate", restore);
restore();
