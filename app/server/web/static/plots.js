// Plots, on pages and in saved files. A plot is drawn when it first comes into view.
"use strict";

const plots = (() => {
  const INK = "#1b2430", GRID = "#edf0f3", LINE = "#8792a0";
  const AXIS = {
    automargin: true, gridcolor: GRID, linecolor: LINE, showline: true, zeroline: false,
    ticks: "outside", ticklen: 3, tickcolor: LINE, title: { standoff: 8, font: { size: 12 } },
  };
  const THEME = {
    layout: {
      font: { family: getComputedStyle(document.body).fontFamily, size: 11, color: INK },
      margin: { l: 48, r: 12, t: 10, b: 10 },
      xaxis: { ...AXIS, autotickangles: [0, -45, -90] },
      yaxis: AXIS,
      hovermode: "closest",
      legend: {
        orientation: "h", x: 0.5, xref: "container", xanchor: "center", y: 0, yref: "container", yanchor: "bottom",
        font: { size: 12 }, title: { side: "top", font: { size: 12 } }, traceorder: "normal",
      },
    },
    data: {
      box: [{ line: { width: 1.2 }, marker: { size: 4 }, pointpos: 0, jitter: 0.6, width: 0.62, whiskerwidth: 0.4 }],
      scatter: [{ line: { color: INK } }],
    },
  };
  const PANEL_WIDTH = 165, PANEL_HEIGHT = 165, MOST_COLUMNS = 5, LEGEND_LINE = 19;
  const plotlyAddress = document.currentScript.dataset.plotly;
  let loading;

  function loadPlotly() {
    return window.Plotly ?? (loading ??= new Promise((onload, onerror) =>
      document.head.append(Object.assign(document.createElement("script"), { src: plotlyAddress, onload, onerror }))));
  }

  // A figure that names a map holds only what it adds to that map.
  function figureOf(plot) {
    const figure = JSON.parse(plot.querySelector("script").textContent);
    if (figure.map === undefined) return figure;
    const maps = [...plot.closest(".report").querySelectorAll("[data-map]")];
    const map = JSON.parse(maps.find((one) => one.dataset.map === figure.map).textContent);
    return { ...map, data: [...map.data, ...figure.data] };
  }

  function panelLayout({ panels, unit, layout }, width) {
    const columns = Math.max(1, Math.min(panels, MOST_COLUMNS, Math.floor(width / PANEL_WIDTH)));
    const rows = Math.ceil(panels / columns);
    return {
      grid: { rows, columns, pattern: "independent", xgap: Math.min(0.4, (44 * columns) / width), ygap: 0.24 },
      height: Math.max(320, rows * PANEL_HEIGHT + 70),
      margin: { ...layout.margin, l: 62 },
      showlegend: panels > 1,
      annotations: [{
        text: unit, textangle: -90, showarrow: false, font: { size: 12 },
        xref: "paper", yref: "paper", x: 0, y: 0.5, xanchor: "left", xshift: -62,
      }],
    };
  }

  // A legend of several lines would take its room from the plot.
  function legendHeight({ data }, width) {
    const widths = data.filter((trace) => trace.name && trace.showlegend !== false).map(({ name }) => 6 * name.length + 50);
    if (widths.reduce((sum, one) => sum + one, 0) < width) return 0;
    return LEGEND_LINE * (Math.ceil(widths.length / Math.max(1, Math.floor(width / Math.max(...widths)))) - 1);
  }

  async function draw(plot) {
    if (!window.Plotly) await loadPlotly();
    const canvas = plot.querySelector(".canvas"), width = canvas.clientWidth;
    if (!width || width === plot.drawnWidth) return canvas;
    plot.drawnWidth = width;
    const figure = figureOf(plot);
    const layout = { ...figure.layout, ...(figure.panels && panelLayout(figure, width)), template: THEME, width };
    if (layout.showlegend !== false) layout.height += legendHeight(figure, width);
    // On a touch screen, dragging has to scroll the page.
    if (matchMedia("(pointer: coarse)").matches && !layout.scene) layout.dragmode = false;
    const drawn = Plotly.newPlot(canvas, figure.data, layout, { displayModeBar: false, showTips: false });
    canvas.style.setProperty("--proportions", `${width} / ${layout.height}`);
    for (const svg of canvas.querySelectorAll(".main-svg")) svg.setAttribute("viewBox", `0 0 ${width} ${layout.height}`);
    await drawn;
    if (plotlyAddress && !layout.scene) {
      canvas.on("plotly_click", ({ points }) => points[0].customdata && location.assign(points[0].customdata));
    }
    plot.dataset.drawn = "";
    return canvas;
  }

  const resizing = new ResizeObserver((entries) => {
    for (const { target } of entries) {
      clearTimeout(target.redraw);
      target.redraw = setTimeout(draw, 150, target);
    }
  });
  const appearing = new IntersectionObserver((entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      appearing.unobserve(target);
      draw(target).then(() => resizing.observe(target));
    }
  }, { rootMargin: "600px" });

  addEventListener("beforeprint", () => {
    document.body.classList.add("laid-out"); // A part that the browser has skipped so far has no width.
    for (const plot of document.querySelectorAll(".plot:not([data-drawn])")) if (plot.checkVisibility()) draw(plot);
  });

  document.addEventListener("click", async ({ target }) => {
    if (!target.dataset?.image) return;
    const plot = target.closest(".plot"), format = target.dataset.image, canvas = await draw(plot);
    Plotly.downloadImage(canvas, { format, filename: plot.dataset.file, scale: format === "png" ? 3 : 1 });
  });

  function enhance(root) {
    for (const plot of root.querySelectorAll(".plot")) {
      loadPlotly(); // Printing cannot wait for it.
      appearing.observe(plot);
    }
  }

  enhance(document);
  return { enhance };
})();
