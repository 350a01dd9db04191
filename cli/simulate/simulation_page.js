"use strict";
// Draws the timelines. Text from the data only ever becomes a text node.

const byId = id => document.getElementById(id);
const dataOf = id => JSON.parse(byId(`${id}-data`).textContent);

const POLICIES = {unchanged: "Unchanged", vpa: "VPA", snug: "Snug"};
const HOUR = 3600e3;
const MARGIN = {left: 60, right: 8, top: 8, bottom: 20};
const period = dataOf("period");
const [start, countedFrom, end] = [period.start, period.countedFrom, period.end].map(Date.parse);
const interval = period.timelineIntervalSeconds * 1000;
const points = interval > 0 ? Math.ceil((end - start) / interval) : 0;

function html(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), {className});
  element.append(...children);
  return element;
}

// The parser knows the namespace of <svg>, so that the page need not hold its address.
const SVG = Object.assign(html("div", ""), {innerHTML: "<svg></svg>"}).firstChild.namespaceURI;
function svg(tag, attributes, ...children) {
  const element = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

const show = value => String(value < 100 ? Number(value.toPrecision(3)) : Math.round(value));
const clock = time => new Date(time).toISOString().slice(11, 16);
const day = time => new Date(time).toLocaleDateString("en", {month: "short", day: "numeric", timeZone: "UTC"});

// A column is a list, one number for all points, the name of a policy that has the same, or left out for zeros.
function columnOf(timelines, policy, name) {
  const column = timelines[policy][name] ?? 0;
  if (typeof column === "string") return timelines[column][name];
  return Array.isArray(column) ? column : Array(points).fill(column);
}

// Each layer is a style, a label and a column. The units are by their size in the column's own.
const amounts = (prefix, suffix) => [
  ["peak", "peak", `${prefix}PeakDemand${suffix}`], ["demand", "demand", `${prefix}Demand${suffix}`],
  ["request", "request", `${prefix}Request${suffix}`], ["limit", "limit", `${prefix}Limit${suffix}`]];
const CPU = {title: "CPU", height: 160, units: [[1, "cores"]], layers: amounts("cpu", "")};
const MEMORY = {title: "Memory", height: 160, units: [[1, "MiB"], [2 ** 10, "GiB"], [2 ** 20, "TiB"]],
                layers: amounts("memory", "Mib")};
const REPLICAS = {title: "Replicas", height: 110, whole: true, units: [[1, "pods"]], layers: [["count", "pods", "pods"]]};
const NODES = {...REPLICAS, title: "Nodes", units: [[1, "nodes"]], layers: [["count", "nodes", "nodes"]]};
const EVENTS = {title: "Events", height: 90, lanes: true, units: [[1, "a taller bar is more"]], layers: [
  ["oomKills", "kills", "oomKills"], ["evictions", "evictions", "evictions"], ["resizes", "resizes", "resizes"]]};

// One scale for all policies. A limit far above the rest would flatten it, and is left outside.
function scaleOf(chart, timelines) {
  const most = ([, , name]) => Math.max(0, ...Object.keys(POLICIES).flatMap(policy => columnOf(timelines, policy, name)));
  const rest = Math.max(...chart.layers.filter(([style]) => style !== "limit").map(most));
  const limits = chart.layers.filter(([style]) => style === "limit").flatMap(([, , name]) =>
    Object.keys(POLICIES).flatMap(policy => columnOf(timelines, policy, name)));
  const highest = Math.max(rest, ...limits.filter(limit => limit <= 2.5 * rest)) || 1;
  const [size, unit] = chart.units.findLast(([size]) => highest >= 2 * size) ?? chart.units[0];
  const rough = Math.max(highest / size / (chart.whole ? 4 : 5), chart.whole ? 1 : 0);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find(factor => factor * power >= rough);
  const steps = Math.ceil(highest / size / step);
  return {size, unit, step, steps, top: steps * step * size, most};
}

function timeAxis({x, left, right, top, bottom}) {
  const least = (end - start) * 52 / Math.max(right - left, 1);
  const step = HOUR * ([1, 2, 3, 6, 12].find(hours => hours * HOUR >= least) ?? 24 * Math.ceil(least / HOUR / 24));
  const first = Math.min(step, 24 * HOUR);
  const marks = [svg("rect", {class: "uncounted", x: left, y: top, width: x(countedFrom) - left, height: bottom - top})];
  for (let time = Math.ceil(start / first) * first; x(time) <= right - 12; time += step) {
    marks.push(svg("path", {class: "grid", d: `M${x(time)},${top}V${bottom + 4}`}),
               svg("text", {x: x(time), y: bottom + 15, "text-anchor": "middle"}, time % (24 * HOUR) ? clock(time) : day(time)));
  }
  return marks;
}

const gridLine = ({left, right}, y, label, labelY = y) => [
  svg("path", {class: "grid", d: `M${left},${y}H${right}`}),
  svg("text", {x: left - 5, y: labelY + 4, "text-anchor": "end"}, label)];

// A value holds through its interval. The line has a gap where `skips` says so.
function stairs(values, frame, y, skips = () => false) {
  return values.map((value, i) => {
    if (skips(value)) return "";
    const join = i === 0 || skips(values[i - 1]) ? `M${frame.edge(i)},` : "V";
    return `${join}${y(value).toFixed(1)}H${frame.edge(i + 1)}`;
  }).join("");
}

function plot(layers, scale, frame) {
  const y = value => frame.bottom - (frame.bottom - frame.top) * value / scale.top;
  const marks = [];
  for (let i = 0; i <= scale.steps; ++i) marks.push(...gridLine(frame, y(i * scale.step * scale.size), show(i * scale.step)));
  for (const {style, values} of layers) {
    const outside = value => style === "limit" && (value === 0 || value > scale.top);
    const floor = style === "peak" || style === "demand" ? `V${frame.bottom}H${frame.left}Z` : "";
    marks.push(svg("path", {class: style, d: stairs(values, frame, y, outside) + floor}));
  }
  return marks;
}

function lanes(layers, scale, frame) {
  const height = (frame.bottom - frame.top) / layers.length;
  return layers.flatMap(({style, label, values, most}, lane) => {
    const floor = frame.top + height * (lane + 1);
    const bars = values.map((count, i) => count === 0 ? "" :
      `M${frame.edge(i)},${floor}v${-(height - 3) * (.3 + .7 * count / most)}h${Math.max(frame.edge(i + 1) - frame.edge(i), 2)}V${floor}Z`);
    return [...gridLine(frame, floor, label, floor - height / 2), svg("path", {class: style, d: bars.join("")})];
  });
}

// Says why a limit is not drawn.
function remarkOn(layers, scale) {
  const limit = layers.find(({style}) => style === "limit");
  if (!limit) return "";
  const highest = Math.max(...limit.values);
  if (highest === 0) return "no limit";
  return highest > scale.top ? `the limit goes off the scale, to ${show(highest / scale.size)} ${scale.unit}` : "";
}

function readingAt(i, layers, scale) {
  const time = start + i * interval;
  const figures = layers.map(({style, label, values}) =>
    `${label}\u00a0${style === "limit" && values[i] === 0 ? "none" : show(values[i] / scale.size)}`);
  return `${day(time)} ${clock(time)}: ${figures.join(", ")}`;
}

function frameOf(width, height) {
  const [left, right] = [MARGIN.left, width - MARGIN.right];
  const x = time => Math.round(10 * (left + (right - left) * (time - start) / (end - start))) / 10;
  return {left, right, top: MARGIN.top, bottom: height - MARGIN.bottom, x, edge: i => x(Math.min(start + i * interval, end))};
}

// Fills the figure, and returns a function that shows the values at a point, or at none.
function drawPanel(figure, width, chart, scale, timelines, policy) {
  const frame = frameOf(width, chart.height);
  const layers = chart.layers.map(layer =>
    ({style: layer[0], label: layer[1], values: columnOf(timelines, policy, layer[2]), most: scale.most(layer)}));
  const cursor = svg("path", {class: "cursor"});
  const reading = html("span", "", remarkOn(layers, scale));
  figure.append(html("figcaption", "", html("b", "", POLICIES[policy]), reading),
                svg("svg", {width, height: chart.height, role: "img", "aria-label": `${chart.title}, ${POLICIES[policy]}`},
                    ...timeAxis(frame), ...(chart.lanes ? lanes : plot)(layers, scale, frame), cursor));
  return i => {
    const inside = i >= 0 && i < points;
    reading.textContent = inside ? readingAt(i, layers, scale) : remarkOn(layers, scale);
    cursor.setAttribute("d", inside ? `M${frame.edge(i + .5)},${frame.top}V${frame.bottom}` : "");
  };
}

function legend() {
  const key = (style, label, d) => html("span", "", svg("svg", {width: 20, height: 10}, svg("path", {class: style, d})), label);
  const [box, line] = ["M0,0H20V10H0Z", "M0,5H20"];
  return html("p", "legend", key("demand", "mean demand", box), key("peak", "peak demand", box), key("request", "request", line),
              key("limit", "limit", line), key("uncounted", "warm-up, not counted", box),
              html("span", "", `All pods together. Times are UTC, and a point is ${show(interval / 60e3)} min.`));
}

function drawTimelines(parent, charts, timelines) {
  if (points === 0) return;
  parent.replaceChildren(legend());
  const readers = [];
  for (const chart of charts) {
    const scale = scaleOf(chart, timelines);
    const figures = Object.keys(POLICIES).map(() => html("figure", ""));
    parent.append(html("h3", "", `${chart.title} `, html("small", "", `(${scale.unit})`)), html("div", "panels", ...figures));
    // A hidden frame has no width.
    const width = Math.max(figures[0].clientWidth, 200);
    Object.keys(POLICIES).forEach((policy, i) => readers.push(drawPanel(figures[i], width, chart, scale, timelines, policy)));
  }
  parent.onpointermove = parent.onpointerdown = ({target, clientX}) => {
    const box = target.closest("figure")?.getBoundingClientRect();
    const share = box ? (clientX - box.left - MARGIN.left) / (box.width - MARGIN.left - MARGIN.right) : -1;
    for (const read of readers) read(Math.floor(share * (end - start) / interval));
  };
  parent.onmouseleave = () => readers.forEach(read => read(-1));
}

const listed = (object, each) => Object.entries(object).map(each).join("\n") || "-";
const counts = reasons => listed(reasons, ([reason, count]) => `${reason} \u00d7 ${count}`);
const sizes = ({cpu = "-", memory = "-"}) => `${cpu}/${memory}`;
const podsOf = ({count, containers}) => `${count} \u00d7 ` +
  listed(containers, ([name, {requests, limits}]) => `${name} ${sizes(requests)} (limits ${sizes(limits)})`);
const TOTALS = {
  "Reserved CPU (core-hours)": policy => show(policy.cpuCoreHours),
  "Reserved memory (GiB-hours)": policy => show(policy.memoryGibHours),
  "Pod-hours": policy => show(policy.podHours),
  "OOM kills": policy => policy.oomKills,
  "CPU demand throttled": policy => `${show(100 * policy.throttledShare)}%`,
  "Evictions": policy => policy.evictions,
  "Resizes": policy => policy.resizes,
  "Pods at the end (CPU/memory)": policy => policy.finalPods.map(podsOf).join("\n") || "-",
  "Snug's events": policy => counts(policy.events),
  "Snug's warnings": policy => counts(policy.warnings),
};

// The address names the open workload, so that it can be shared and "back" closes it.
const dialog = document.querySelector("dialog");
function showWorkload() {
  const id = location.hash.slice(1);
  if (!id.startsWith("workload-") || !byId(`${id}-data`)) return dialog.close();
  const {name, policies, timelines} = dataOf(id);
  byId("name").textContent = name;
  byId("why").textContent = byId(`${id}-why`) ? `Worse off under Snug: ${byId(`${id}-why`).textContent}` : "";
  byId("totals").replaceChildren(...Object.entries(TOTALS).map(([title, valueOf]) =>
    html("tr", "", Object.assign(html("th", "", title), {scope: "row"}),
         ...Object.values(policies).map(policy => html("td", "", valueOf(policy))))));
  if (!dialog.open) dialog.showModal();
  drawTimelines(byId("timelines"), [CPU, MEMORY, REPLICAS, EVENTS], timelines);
}

let drawnWidth = 0;
function draw() {
  if (drawnWidth === innerWidth) return;
  drawnWidth = innerWidth;
  drawTimelines(byId("cluster"), [CPU, MEMORY, REPLICAS, NODES, EVENTS], dataOf("cluster").timelines);
  showWorkload();
}

dialog.addEventListener("close", () => {
  // An empty fragment would scroll to the top.
  if (!dialog.open && location.hash.startsWith("#workload-")) location.replace("#closed");
});
addEventListener("hashchange", showWorkload);
addEventListener("resize", draw);
draw();
