// Crawled text reaches the page only as textContent, or on the canvas.
"use strict";

const MOST_MATCHES = 12;
const LONGEST_LABEL = 36;
const DIMMED = "#e9ebef";

const data = JSON.parse(document.getElementById("data").textContent);
const nodes = data.nodes.map(([name, url, x, y, size, group, faint, details]) => (
  { name, url, x, y, size, group, faint, details }
));
const panel = Object.fromEntries(
  ["graph", "search", "matches", "details", "legend"].map((id) => [id, document.getElementById(id)]),
);

function add(parent, tag, text = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  return element;
}

function paler(color) {
  const channels = [1, 3, 5].map((at) => parseInt(color.slice(at, at + 2), 16));
  return `rgb(${channels.map((value) => Math.round(value * 0.45 + 255 * 0.55))})`;
}

function shortened(name) {
  const text = name.replace(/^https?:\/\/[^/]+(?=\/.)/, "");
  return text.length > LONGEST_LABEL ? `${text.slice(0, LONGEST_LABEL)}…` : text;
}

// The boxes of this frame's labels. One that would cover another is left out.
let taken = [];

function drawLabel(context, { x, y, size, label }, settings) {
  context.font = `${settings.labelSize}px ${settings.labelFont}`;
  const left = x + size + 3;
  const right = left + context.measureText(label).width;
  if (taken.some((box) => Math.abs(box.y - y) < 15 && box.left < right && left < box.right)) return;
  taken.push({ left, right, y });
  Object.assign(context, { strokeStyle: "#fff", fillStyle: "#1d2330", lineWidth: 3, lineJoin: "round" });
  context.strokeText(label, left, y + 4);
  context.fillText(label, left, y + 4);
}

function buildGraph() {
  const graph = new graphology.DirectedGraph();
  const smallest = Math.max(1.2, Math.min(5, 70 / Math.sqrt(nodes.length)));
  nodes.forEach(({ name, x, y, size, group, faint }, number) => {
    const color = data.groups[group][1];
    graph.addNode(number, {
      x,
      y,
      label: shortened(name),
      size: smallest + 8 * size,
      color: faint ? paler(color) : color,
      zIndex: size + !faint,
    });
  });
  for (let at = 0; at < data.edges.length; at += 2) {
    graph.addEdge(data.edges[at], data.edges[at + 1]);
  }
  return graph;
}

const graph = buildGraph();
let chosen = null;
let lit = null;

function draw() {
  const isSmall = graph.size < 2000;
  try {
    return new Sigma(graph, panel.graph, {
      zIndex: true,
      hideEdgesOnMove: !isSmall,
      defaultEdgeType: isSmall ? "arrow" : "line",
      defaultEdgeColor: isSmall ? "#c3c9d4" : "#eceef2",
      minEdgeThickness: isSmall ? 1.7 : 0.6,
      labelFont: "system-ui, sans-serif",
      labelSize: 12,
      defaultDrawNodeLabel: drawLabel,
      labelGridCellSize: nodes.length < 100 ? 50 : 130,
      labelRenderedSizeThreshold: 3,
      stagePadding: 50,
      nodeReducer: (key, look) => {
        if (key === chosen) return { ...look, highlighted: true, zIndex: 3 };
        return !lit || lit.has(key) ? look : { ...look, color: DIMMED, label: null, zIndex: -1 };
      },
      edgeReducer: (key, look) => {
        if (!lit) return look;
        const isOwn = chosen !== null && graph.hasExtremity(key, chosen);
        return isOwn ? { ...look, color: "#98a1b2" } : { ...look, hidden: true };
      },
    });
  } catch {
    panel.graph.replaceChildren();
    add(panel.graph, "p", "The picture needs WebGL, which this browser does not give.");
    return null;
  }
}

const renderer = draw();

function choose(key) {
  chosen = key;
  lit = key === null ? null : new Set(graph.neighbors(key));
  panel.details.replaceChildren();
  panel.matches.replaceChildren();
  if (key !== null) {
    const { name, url, details } = nodes[key];
    add(panel.details, "h3", name);
    if (/^https?:\/\//.test(url)) {
      Object.assign(add(panel.details, "a", url), { href: url, target: "_blank", rel: "noreferrer" });
    }
    const list = add(panel.details, "dl");
    for (const [field, value] of Object.entries(details)) {
      add(list, "dt", field.replaceAll("_", " "));
      add(list, "dd", value);
    }
  }
  renderer?.refresh();
}

function search() {
  const words = panel.search.value.toLowerCase().split(/\s+/).filter(Boolean);
  choose(null);
  if (!words.length) return;
  const found = graph.filterNodes((key) => {
    const { name, url, details } = nodes[key];
    const text = [name, url, details.name, details.bio].join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  });
  found.sort((one, other) => nodes[other].size - nodes[one].size);
  add(panel.matches, "p", `${found.length.toLocaleString()} found`).className = "note";
  for (const key of found.slice(0, MOST_MATCHES)) {
    add(panel.matches, "button", nodes[key].name).dataset.node = key;
  }
  lit = new Set(found);
  renderer?.refresh();
}

function addLegend() {
  const used = new Set(nodes.map((node) => node.group));
  const entries = data.groups.filter((_, group) => used.has(group));
  if (nodes.some((node) => node.faint)) entries.push(["paler: only seen, not expanded", DIMMED]);
  for (const [name, color] of entries) {
    const item = add(panel.legend, "li");
    add(item, "i").style.background = color;
    item.append(name);
  }
}

taken = [];
addLegend();
panel.search.addEventListener("input", search);
renderer?.on("afterRender", () => { taken = []; });
renderer?.on("clickNode", ({ node }) => choose(node));
renderer?.on("clickStage", () => choose(null));
document.addEventListener("click", ({ target }) => {
  const key = target.dataset?.node;
  if (key === undefined) return;
  choose(key);
  panel.graph.scrollIntoView({ block: "nearest" });
  if (renderer && nodes.length > 200) {
    const { x, y } = renderer.getNodeDisplayData(key);
    renderer.getCamera().animate({ x, y, ratio: 0.6 });
  }
});
