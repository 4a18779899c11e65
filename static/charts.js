// Draws each chart from the JSON beside it, in the colours of the stylesheet.
"use strict";

const token = (name) => getComputedStyle(document.documentElement).getPropertyValue(name).trim();

function theme() {
  const axis = {
    axisLabel: { color: token("--muted"), hideOverlap: true },
    axisLine: { lineStyle: { color: token("--line") } },
    axisTick: { show: false },
    splitLine: { lineStyle: { color: token("--line") } },
  };
  return {
    textStyle: { fontFamily: token("--font") },
    legend: { textStyle: { color: token("--muted") } },
    categoryAxis: { ...axis, splitLine: { show: false } },
    valueAxis: axis,
  };
}

function draw(element) {
  const { option, links, unit, band, marks = [] } = JSON.parse(element.nextElementSibling.textContent);
  option.color = Array.from({ length: 12 }, (_, n) => token(`--series-${n + 1}`));
  if (band) option.color.fill(option.color[0]);
  option.animation = false;
  const size = option.series[0]?.stack ? Math.abs : Number; // a bar below the axis is no negative number
  if (marks.length) {
    option.series[0].markLine = {
      silent: true,
      symbol: "none",
      lineStyle: { color: token("--muted"), type: "dotted" },
      label: { color: token("--muted"), distance: 0, fontSize: 11 },
      data: marks.map((at, n) => ({ xAxis: at, label: { formatter: String(n + 1) } })),
    };
  }
  // Drawn on the canvas: an HTML tooltip needs inline styles, and would read labels as markup.
  option.tooltip = {
    trigger: "axis",
    renderMode: "richText",
    confine: true,
    valueFormatter: (value) => (typeof value === "number" ? size(value).toLocaleString(document.documentElement.lang) + unit : "–"),
  };

  echarts.dispose(element);
  const chart = echarts.init(element, theme());
  chart.setOption({ ...option, series: [...option.series, ...(band ? shading(option) : [])] });
  chart.getZr().on("click", (click) => {
    const pixel = [click.offsetX, click.offsetY];
    if (!chart.containPixel("grid", pixel)) return;
    const [index, value] = chart.convertFromPixel("grid", pixel);
    const selected = chart.getOption().legend?.[0]?.selected ?? {};
    const shown = option.series.map((series) => (selected[series.name] === false ? { data: [] } : series));
    const link = links[seriesAt(shown, index, value)]?.[index];
    if (link) location.assign(link);
  });
  element.dataset.drawn = "true";
}

// The area between two lines is an unseen line, with their distance stacked on it.
function shading({ series: [, low, high] }) {
  const layer = (data, opacity) => ({
    type: "line", data, stack: "band", stackStrategy: "all", silent: true, symbol: "none",
    lineStyle: { opacity: 0 }, areaStyle: { opacity }, tooltip: { show: false },
  });
  return [layer(low.data, 0), layer(high.data.map(({ value }, at) => value - low.data[at].value), 0.14)];
}

// A click anywhere in a column means the line nearest to it, or the bar that it is in or beyond.
function seriesAt(series, index, value) {
  const stacked = { true: 0, false: 0 };
  const distances = series.map(({ data, stack }) => {
    const own = data[index]?.value ?? Infinity;
    if (!stack) return Math.abs(own - value);
    const from = stacked[own >= 0];
    const to = (stacked[own >= 0] += own);
    return own === 0 ? Infinity : Math.max(Math.min(from, to) - value, value - Math.max(from, to), 0);
  });
  const least = Math.min(...distances);
  return least === Infinity ? -1 : distances.indexOf(least);
}

const charts = () => document.querySelectorAll(".chart");
charts().forEach(draw);
addEventListener("htmx:afterSettle", () => document.querySelectorAll(".chart:not([data-drawn])").forEach(draw));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => charts().forEach(draw));
addEventListener("resize", () => charts().forEach((element) => echarts.getInstanceByDom(element)?.resize()));
