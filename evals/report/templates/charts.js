// Lets a finger or the arrow keys pick a timeline's marks, which are links.

const FINGER_REACH = 24;

// Marks are too small and too close to each have a finger's room, so the nearest one is meant.
function markNear({ target, detail: clicks, clientX: x, clientY: y }) {
  let [nearest, least] = [null, FINGER_REACH];
  for (const mark of (clicks && target.closest(".chart")?.querySelectorAll("a")) || []) {
    const box = mark.getBoundingClientRect();
    const across = Math.max(box.left - x, x - box.right, 0) + FINGER_REACH / 2;
    // A bar yields to a mark that lies on it.
    const aside = Math.min(Math.abs(box.left + box.height / 2 - x), across);
    const distance = Math.hypot(aside, box.top + box.height / 2 - y);
    if (distance <= least) [nearest, least] = [mark, distance];
  }
  return nearest;
}

// A chart is one stop for Tab, however many marks it has.
for (const chart of document.querySelectorAll(".chart")) {
  const number = (mark) => +mark.getAttribute("href").match(/-m(\d+)/)[1];
  const marks = [...chart.querySelectorAll("a")].sort((a, b) => number(a) - number(b));
  const offer = (one) => marks.forEach((mark) => (mark.tabIndex = mark === one ? 0 : -1));
  offer(marks[0]);
  chart.addEventListener("focusin", ({ target }) => offer(target));
  chart.onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step || event.altKey || event.metaKey) return;
    event.preventDefault();
    marks[marks.indexOf(event.target) + step]?.focus();
  };
}
