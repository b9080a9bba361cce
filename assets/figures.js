// Used by the pages and by the report.

document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-image]");
  const figure = button?.closest(".card").querySelector(".js-plotly-plot");
  if (!figure) return;
  const format = button.dataset.image;
  Plotly.downloadImage(figure, {
    format,
    filename: button.dataset.name,
    width: figure.clientWidth,
    height: figure.clientHeight,
    scale: format === "png" ? 4 : 1,
  });
});

// A report carries its figures as data. One at a time, so that the first shows at once.
(async () => {
  for (const data of document.querySelectorAll("script.figure")) {
    await Plotly.newPlot(data.previousElementSibling, JSON.parse(data.textContent));
    await new Promise((resume) => setTimeout(resume));
  }
  document.body.dataset.drawn = "all";
})();
