// Draws each canvas from its data-kind and data-series. A side has the same colour in every chart.
"use strict";

// Okabe and Ito's colours, which stay distinct for colour-blind readers.
const COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#888888"];

const pageStyle = getComputedStyle(document.body);
Chart.defaults.color = pageStyle.getPropertyValue("--faint");
Chart.defaults.borderColor = pageStyle.getPropertyValue("--line");

function axis(title, options) {
  return { type: "linear", title: { display: true, text: title }, ...options };
}

function logAxis(title, label) {
  const isPowerOfTen = (value) => Math.abs(Math.log10(value) - Math.round(Math.log10(value))) < 1e-9;
  return axis(title, {
    type: "logarithmic",
    afterBuildTicks(scale) {
      const powers = scale.ticks.filter((tick) => isPowerOfTen(tick.value));
      if (powers.length >= 2) scale.ticks = powers;
    },
    ticks: { callback: label, maxRotation: 0 },
  });
}

function tailChart(things) {
  return {
    scales: {
      x: logAxis("nanoseconds", (value) => value.toLocaleString("en")),
      y: logAxis(`share of ${things} at least this slow`, (value) => `${+(value * 100).toPrecision(3)}%`),
    },
    style: () => ({ showLine: true, stepped: "after", pointRadius: 0, pointHitRadius: 5, borderWidth: 1.5 }),
  };
}

function frontierChart(count) {
  const label = (value) => value.toLocaleString("en");
  return {
    scales: { x: logAxis("cache bytes", label), y: logAxis(count, label) },
    style: (_, earlier) => ({ pointRadius: earlier.length === 0 ? 5 : 3 }),
  };
}

const inShort = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }).format;
const asTime = (ns) => (ns < 1e3 ? `${+ns.toPrecision(3)} ns` : ns < 1e6 ? `${+(ns / 1e3).toPrecision(3)} µs` : `${+(ns / 1e6).toPrecision(3)} ms`);

function loadChart({ unit }, y) {
  return {
    scales: { x: unit === "senders" ? axis(unit, { ticks: { precision: 0 } }) : logAxis(`${unit}, offered`, inShort), y },
    style: (points) => ({
      showLine: true,
      borderWidth: 1.5,
      pointStyle: points.map(({ best }) => (best ? "rectRot" : "circle")),
      pointRadius: points.map(({ best }) => (best ? 7 : 2.5)),
    }),
  };
}

const KINDS = {
  loadLatency: (first) => loadChart(first, logAxis("p99 latency", asTime)),
  loadThroughput: (first) => loadChart(first, axis("sends per second", { beginAtZero: true, ticks: { callback: inShort } })),
  loadAchieved: (first) => loadChart(first, (first.unit === "senders" ? axis : (title) => logAxis(title, inShort))(`${first.unit}, achieved`)),
  missesFrontier: () => frontierChart("misses"),
  probesFrontier: () => frontierChart("probes"),
  latency: () => tailChart("sends"),
  cost: () => tailChart("batches"),
  tradeOff: () => ({
    scales: { x: axis("cache bytes", { grace: "10%" }), y: axis("misses", { grace: "10%" }) },
    style([point], earlierPoints) {
      // Sides often tie, and a larger mark shows from behind the earlier ones.
      const ties = earlierPoints.filter(({ x, y }) => x === point.x && y === point.y).length;
      const radius = (point.best ? 9 : 5) + 4 * ties;
      return { pointStyle: point.best ? "rectRot" : "circle", pointRadius: radius, pointHoverRadius: radius };
    },
  }),
  scaling: () => ({
    scales: {
      x: axis("sending threads", { ticks: { precision: 0 }, offset: true }),
      y: axis("million sends per second", { beginAtZero: true, grace: "10%" }),
    },
    style: () => ({ showLine: true, pointRadius: 3, borderWidth: 1.5 }),
  }),
};

const quartileBars = {
  id: "quartileBars",
  afterDatasetDraw({ ctx, data, scales: { x, y } }, { index }) {
    const dataset = data.datasets[index];
    ctx.fillStyle = dataset.borderColor;
    for (const point of dataset.data.filter((point) => "low" in point)) {
      const top = y.getPixelForValue(point.high);
      ctx.fillRect(x.getPixelForValue(point.x) - 1, top, 2, y.getPixelForValue(point.low) - top);
    }
  },
};

for (const canvas of document.querySelectorAll("canvas")) {
  const series = JSON.parse(canvas.dataset.series);
  const { scales, style } = KINDS[canvas.dataset.kind](series[0]);
  const datasets = series.map(({ side, label, points }, index) => ({
    label,
    data: points,
    borderColor: COLOURS[side % COLOURS.length],
    backgroundColor: COLOURS[side % COLOURS.length],
    borderDash: side < COLOURS.length ? [] : [5, 3],
    ...style(points, series.slice(0, index).map((earlier) => earlier.points[0])),
  }));
  const describe = ({ dataset, parsed, raw }) => `${raw.name ?? dataset.label}: ${+parsed.x.toPrecision(7)}, ${+parsed.y.toPrecision(7)}`;
  new Chart(canvas, {
    type: "scatter",
    data: { datasets },
    plugins: [quartileBars],
    options: {
      scales,
      animation: false,
      maintainAspectRatio: false,
      plugins: {
        legend: { position: "bottom", labels: { usePointStyle: true } },
        tooltip: { callbacks: { label: describe } },
      },
    },
  });
}
