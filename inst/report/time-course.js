// Draws a gene's time course as SVG, from the data of encode_time_courses() in R.
"use strict";

const maxQuantisationLevel = 254;
const genotypeColours = ["#D55E00", "#0072B2", "#009E73", "#CC79A7"];
const genotypeColourNames = ["orange", "blue", "green", "pink"];
// In pixels.
const layout = { left: 40, right: 12, title: 24, expression: 220, weather: 100, minDayWidth: 30 };

function appendSvg(parent, tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

// The gene's `observed` and `fitted` mean at each point, with null where there is none.
function decodeExpression(data, levels, geneIndex) {
  const pointCount = data.points.x.length;
  const lower = data.limits.lower[geneIndex];
  const step = (data.limits.upper[geneIndex] - lower) / maxQuantisationLevel;
  const values = Array.from(
    levels.subarray(2 * pointCount * geneIndex, 2 * pointCount * (geneIndex + 1)),
    (level) => (level > maxQuantisationLevel ? null : lower + step * level),
  );
  return { observed: values.slice(0, pointCount), fitted: values.slice(pointCount) };
}

// Up to seven round numbers from `lower` to `upper`.
function chooseTicks(lower, upper) {
  const magnitude = 10 ** Math.floor(Math.log10((upper - lower) / 6));
  const step = [1, 2, 5, 10].map((factor) => factor * magnitude)
    .find((candidate) => (upper - lower) / candidate <= 6);
  const first = Math.ceil(lower / step);
  return Array.from(
    { length: Math.floor(upper / step) - first + 1 },
    (_, index) => Number(((first + index) * step).toPrecision(12)),
  );
}

// A path through the points that breaks at each null and at each change of `lines`.
function makePath(xs, ys, lines, scale) {
  return xs.map((x, index) => {
    if (ys[index] === null) return "";
    const isJoined = index > 0 && ys[index - 1] !== null && lines[index] === lines[index - 1];
    return `${isJoined ? "L" : "M"}${scale.x(x).toFixed(1)} ${scale.y(ys[index]).toFixed(1)}h0`;
  }).join("");
}

// Draws the title, nights and y axis of a panel for `values`, and returns its scale.
function drawPanel(svg, axis, { title, top, height, width, values }) {
  const known = values.filter(Number.isFinite);
  const [minimum, maximum] = known.length ? [Math.min(...known), Math.max(...known)] : [0, 0];
  const margin = 0.05 * (maximum - minimum) || 0.5;
  const [lower, upper] = [minimum - margin, maximum + margin];
  const scale = {
    x: (days) => layout.left + (days / axis.length) * (width - layout.left - layout.right),
    y: (value) => top + (height * (upper - value)) / (upper - lower),
  };
  appendSvg(svg, "text", { x: 0, y: top - 7, "font-weight": "bold" }, title);
  axis.nights.dusk.forEach((dusk, index) => appendSvg(svg, "rect", {
    x: scale.x(dusk), width: scale.x(axis.nights.dawn[index]) - scale.x(dusk), y: top, height,
    fill: "#ececec",
  }));
  for (const tick of chooseTicks(lower, upper)) {
    const y = scale.y(tick);
    appendSvg(svg, "path", { d: `M${layout.left} ${y}H${width - layout.right}`, stroke: "#ddd" });
    appendSvg(svg, "text", { x: layout.left - 5, y: y + 4, "text-anchor": "end" }, tick);
  }
  const boundaries = axis.boundaries.map((days) => `M${scale.x(days)} ${top}v${height}`);
  appendSvg(svg, "path", { d: boundaries.join(""), stroke: "#999", "stroke-width": 0.5 });
  return scale;
}

function drawExpression(svg, points, { observed, fitted }, scale) {
  points.x.forEach((x, index) => {
    if (observed[index] === null) return;
    appendSvg(svg, "circle", {
      cx: scale.x(x), cy: scale.y(observed[index]), r: 2, fill: "none", opacity: 0.7,
      stroke: points.genotype.at(-1) > 0 ? genotypeColours[points.genotype[index]] : "#262626",
    });
  });
  for (const genotype of new Set(points.genotype)) {
    const values = fitted.map((y, index) => (points.genotype[index] === genotype ? y : null));
    appendSvg(svg, "path", {
      class: "fitted", d: makePath(points.x, values, points.line, scale), fill: "none",
      stroke: genotypeColours[genotype], "stroke-width": 1.6, "stroke-linecap": "round",
    });
  }
}

function drawWeather(svg, readings, threshold, scale) {
  for (const column of ["minimum", "maximum", "y"].filter((name) => name in readings)) {
    appendSvg(svg, "path", {
      d: makePath(readings.x, readings[column], readings.segment, scale), fill: "none",
      stroke: "#0072B2", opacity: column === "y" ? 1 : 0.3,
    });
  }
  if (threshold === null) return;
  appendSvg(svg, "path", {
    d: `M${layout.left} ${scale.y(threshold)}H${scale.x(readings.x.at(-1))}`, stroke: "black",
    "stroke-dasharray": "2 3",
  });
}

// `responses` has the `env` and the `threshold`, or null, of each weather panel.
function drawTimeCourse(container, data, expression, responses) {
  const { axis } = data;
  const minWidth = axis.isCalendar ? 0 : layout.minDayWidth * axis.length;
  const width = Math.max(container.clientWidth, minWidth, 560);
  container.replaceChildren();
  const svg = appendSvg(container, "svg", { width, role: "img", "aria-label": "Time course" });
  let bottom = 0;
  const addPanel = (title, height, values) => {
    const top = bottom + layout.title;
    bottom = top + height;
    return drawPanel(svg, axis, { title, top, height, width, values });
  };
  const scale = addPanel(
    "Expression (log2)", layout.expression, [...expression.observed, ...expression.fitted],
  );
  drawExpression(svg, data.points, expression, scale);
  for (const { env, threshold } of responses) {
    const readings = data.weather[env];
    const values = [readings.minimum ?? readings.y, readings.maximum ?? [], threshold].flat();
    drawWeather(svg, readings, threshold, addPanel(`Weather: ${env}`, layout.weather, values));
  }
  const labels = axis.breaks.label.map((label) => label.split("\n"));
  labels.forEach((lines, index) => lines.forEach((line, row) => appendSvg(svg, "text", {
    x: scale.x(axis.breaks.x[index]), y: bottom + 16 + 14 * row, "text-anchor": "middle",
  }, line)));
  svg.setAttribute("height", bottom + 8 + 14 * Math.max(...labels.map((lines) => lines.length)));
}

function describeTimeCourse(data, responses) {
  const genotypes = data.genotypes.map((name, index) => `${name} is ${genotypeColourNames[index]}`);
  const times = data.isPooled ? "neighbouring times" : "each time";
  return [
    `Circles are the means of the samples at ${times}, and the line is the model's.`,
    genotypes.length > 1 && `Genotype ${genotypes.join(", and ")}.`,
    !data.axis.isCalendar && "Rounds of sampling stand side by side, with their nights shaded.",
    data.axis.isCalendar && responses.length > 0 && "The weather is each day's mean and range.",
    responses.some(({ threshold }) => threshold !== null) && "The dotted line is the threshold.",
  ].filter(Boolean).join(" ");
}
