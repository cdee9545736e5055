// Copy and Save for each best program. The text comes from JSON, which keeps every character.

for (const bar of document.querySelectorAll(".best .bar:has(.copy)")) {
  const program = () => JSON.parse(bar.querySelector("script").textContent);
  const status = bar.querySelector("[role=status]");
  bar.querySelector(".copy").onclick = async () => {
    try {
      await navigator.clipboard.writeText(program());
      status.textContent = "Copied.";
    } catch {
      status.textContent = "The browser did not allow it. Use Save.";
    }
  };
  bar.querySelector(".save").onclick = ({ target }) => {
    const href = URL.createObjectURL(new Blob([program()]));
    Object.assign(document.createElement("a"), { href, download: target.dataset.name }).click();
  };
}
