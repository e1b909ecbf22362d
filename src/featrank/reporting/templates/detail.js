// An opened feature: its distribution and each classifier's curve.
// Users' text only ever enters the page as text nodes and attribute values.

const data = JSON.parse(document.getElementById("data").textContent);
const COLOURS = ["#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#000", "#8C6D31"];
const MODELS = {
  lr: "Logistic", nb: "Naive Bayes", knn: "Neighbours", adaboost: "AdaBoost",
  rf: "Forest", svm: "SVM", mlp: "Neural net",
};
const MARGIN = { left: 34, right: 4, top: 6 };
const LETTER = 6.2; // the rough width of a character, in pixels

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat().filter((child) => child !== null));
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const widthOf = (node) => Math.max(node.clientWidth, 120); // a hidden page has no width
const whole = (number) => number.toLocaleString("en-US");
const percent = (share) => (share > 0 && share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`);
const brief = (number, digits = 3) =>
  Math.abs(number) >= 1e4
    ? number.toLocaleString("en-US", { notation: "compact", maximumSignificantDigits: digits })
    : String(Number(number.toPrecision(digits)));
const clip = (text, most) => {
  const letters = [...text];
  return letters.length > most ? [...letters.slice(0, most - 7), "…", ...letters.slice(-6)].join("") : text;
};

// The labels under a chart, and the height they need: slanted for categories, else thinned out.
function axisLabels(detail, x, width, top) {
  const slot = (width - MARGIN.left) / detail.bins.length;
  const longest = Math.max(...detail.ticks.map(([, text]) => text.length));
  if (detail.layout === "levels" && longest * LETTER > slot) {
    const nodes = detail.ticks.map(([at, text]) =>
      svg("text", { transform: `translate(${x(at) + 3} ${top + 9}) rotate(-50)`, "text-anchor": "end" },
        clip(text, 20)));
    return { nodes, height: 14 + 0.7 * LETTER * Math.min(longest, 20) };
  }
  const nodes = [];
  let free = Infinity; // from the right, so that the label of the missing cells always shows
  for (const [at, text] of [...detail.ticks].reverse()) {
    const half = (text.length * LETTER) / 2;
    const middle = Math.min(x(at), width + 4 - half);
    if (middle + half + 7 > free) continue;
    free = middle - half;
    nodes.push(
      svg("line", { x1: x(at), x2: x(at), y1: top, y2: top + 3, stroke: "#a9b2be" }),
      svg("text", { x: middle, y: top + 14, "text-anchor": "middle" }, text));
  }
  return { nodes, height: 20 };
}

// A chart over the feature's bins. `marks(x, y)` draws what goes in it.
function chart({ detail, width, height, range: [low, high], spell, labelled = true, name }, marks) {
  const x = (at) => MARGIN.left + (at / detail.bins.length) * (width - MARGIN.left - MARGIN.right);
  const y = (value) =>
    height - Math.min(Math.max((value - low) / (high - low || 1), 0), 1) * (height - MARGIN.top);
  const rules = (height > 60 ? [low, (low + high) / 2, high] : [low, high]).flatMap((value) => [
    svg("line", { x1: x(0), x2: width - MARGIN.right, y1: y(value), y2: y(value), stroke: "#e1e5ea" }),
    svg("text", { x: x(0) - 4, y: y(value) + 3.5, "text-anchor": "end", "font-size": 10 }, spell(value)),
  ]);
  const axis = labelled ? axisLabels(detail, x, width, height) : { nodes: [], height: 6 };
  return svg("svg", { width, height: height + axis.height, role: "img", "aria-label": name },
    rules, marks(x, y), axis.nodes);
}

function distribution(detail, width) {
  const top = Math.min(Math.ceil(10 * Math.max(...detail.shares.flat())) / 10, 1);
  const height = Math.max(40, Math.min(170, 180 / detail.shares.length));
  return detail.shares.flatMap((shares, i) => {
    const labelled = i === detail.shares.length - 1;
    const name = detail.classes.length ? `${data.target}: ${detail.classes[i]}` : "All rows";
    const bars = (x, y) =>
      shares.map((share, bin) => {
        const gap = Math.min((x(1) - x(0)) * 0.06, 8);
        const box = { x: x(bin) + gap, width: x(1) - x(0) - 2 * gap, y: y(share), height: y(0) - y(share) };
        return svg("rect", { ...box, fill: COLOURS[i % COLOURS.length] },
          svg("title", {}, `${detail.bins[bin]}: ${percent(share)}`));
      });
    return [
      html("div", { class: "series" }, clip(name, 60)),
      chart({ detail, width, height, range: [0, top], spell: percent, labelled, name }, bars),
    ];
  });
}

// Round ends with a round middle, and as many digits as tell them apart.
function roundAxis(least, most) {
  const span = most - least || Math.abs(most) || 1;
  const power = 10 ** Math.floor(Math.log10(span));
  const step = span < 3 * power ? power / 5 : power;
  const low = Math.floor((least - 0.1 * span) / step);
  const high = low + 2 * Math.ceil(((most + 0.1 * span) / step - low) / 2);
  const digits = Math.min(2 + Math.floor(Math.log10(Math.max(-low, high, 1))), 15);
  return { range: [low * step, high * step], spell: (value) => brief(value, Math.max(digits, 3)) };
}

function fitted(detail, width, height, curve, name) {
  const numeric = detail.label === null;
  const known = detail.means.filter((mean) => mean !== null);
  const [least, most] = [Math.min(...known), Math.max(...known)];
  const { range, spell } = numeric
    ? roundAxis(least, most)
    : { range: [0, most > 0.4 ? 1 : most > 0.15 ? 0.6 : 0.2], spell: percent };
  const fullest = Math.max(...detail.rows);
  return chart({ detail, width, height, range, spell, name }, (x, y) => [
    ...detail.means.map((mean, bin) =>
      curve || mean === null
        ? null
        : svg("line", { x1: x(bin + 0.5), x2: x(bin + 0.5), y1: height, y2: y(mean), stroke: "#b9d7ea" })),
    ...detail.means.map((mean, bin) => {
      if (mean === null) return null;
      const r = height / 65 + (height / 30) * Math.sqrt(detail.rows[bin] / fullest);
      return svg("circle", { cx: x(bin + 0.5), cy: y(mean), r, fill: curve ? "#a9b2be" : COLOURS[0] },
        svg("title", {}, `${detail.bins[bin]}: ${spell(mean)} (rows: ${whole(detail.rows[bin])})`));
    }),
    curve && svg("polyline", {
      points: curve.flatMap((value, i) => (value === null ? [] : `${x(detail.positions[i])},${y(value)}`)).join(" "),
      fill: "none", stroke: COLOURS[0], "stroke-width": 1.6, "stroke-linejoin": "round",
    }),
  ]);
}

// Fills `holder`, which must be in the page already: the charts are drawn to fit it.
function drawDetail(holder, detail) {
  const numeric = detail.label === null;
  const outcome = numeric ? `the mean of ${data.target}` : `the share of rows with “${detail.label}”`;
  const models = Object.keys(detail.curves);
  const uneven = detail.layout === "quantiles" ? " The axis is stretched where rows are many." : "";
  const left = html("div", {},
    html("h3", {}, numeric ? "Distribution" : "Distribution by class"),
    html("p", {}, `The share of ${numeric ? "the" : "each class’s"} rows at each value.${uneven}`));
  const right = html("div", {},
    html("h3", {}, models.length ? "What each model learns from it" : "What the models learn from it"),
    html("p", {}, models.length
      ? `Dots are ${outcome}, and the line is the model’s fit. Models differ in the shapes they can follow, so their scores differ.`
      : `Dots are ${outcome}, larger for more rows. Every model predicts a category from this, so they all agree.`));
  holder.append(html("div", { class: "charts" }, left, right));
  left.append(...distribution(detail, widthOf(left)));
  if (!models.length) {
    right.append(fitted(detail, widthOf(right), 170, null, outcome));
    return;
  }
  const title = (key) => (numeric && key === "lr" ? "Straight line" : MODELS[key] ?? key);
  const panels = models.map((key) => {
    const score = detail.scores[key] ?? null;
    const words = score === null ? "" : `${numeric ? "R²" : "AUC"} ${score.toFixed(2)}`;
    return html("div", { title: key }, html("h4", {}, title(key), html("span", {}, words)));
  });
  right.append(html("div", { class: `multiples of${panels.length}` }, panels));
  const widths = panels.map((panel) => widthOf(panel));
  models.forEach((key, i) => panels[i].append(fitted(detail, widths[i], 84, detail.curves[key], title(key))));
}
