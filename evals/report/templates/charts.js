// Draws each chart when it is first on show, and links a timeline's marks to their messages.

function drawCharts() {
  for (const chart of document.querySelectorAll(".chart:not(.js-plotly-plot)")) {
    if (chart.closest("details:not([open])")) continue;
    const { data, layout } = JSON.parse(chart.firstElementChild.textContent);
    // A finger that drags means to scroll the page.
    if (matchMedia("(pointer: coarse)").matches) layout.dragmode = false;
    Plotly.newPlot(chart, data, layout, { displayModeBar: false, responsive: true });
    if (chart.dataset.links) {
      chart.on("plotly_click", ({ points: [mark] }) =>
        go(`${chart.dataset.links}-m${mark.customdata ?? mark.x}`, chart),
      );
    }
  }
}

for (const run of document.querySelectorAll(".run")) run.ontoggle = drawCharts;
drawCharts();
