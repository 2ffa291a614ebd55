// Follows the daemon's events. Text from machines only ever reaches the page as text nodes.

import { drawPath, drawPool } from "./drawing.js";

/**
 * @typedef {{name: string, state: string, severity: string, text: string}} Alert
 * @typedef {Record<string, any>} Message
 * @typedef {{build: string, mode: string, stale: boolean, finished: boolean, silent_s: number | null,
 *   prediction: Message | null, setpoint: Message | null, alerts: Alert[],
 *   targets: Record<string, number>, measured: Record<string, number>, bands: Record<string, number[]>,
 *   calibration: {state: string, absorptivity: number}, deposit: {layer_mm: number}}} Machine
 * @typedef {{machines: Record<string, Machine>, outputs: string[], age_s: number}} State
 * @typedef {{t_s: number, power_w: number, is_settled: boolean, output: number[], low: number[], high: number[],
 *   measured: number[]}} Moment
 * @typedef {{restarts: boolean, moments: Moment[], points: number[][],
 *   marks: import("./drawing.js").Mark[]}} Trace
 * @typedef {{updateOptions(options: object): void, destroy(): void}} Chart
 */

const LOST_AFTER_MS = 2500;
const STALLED_AFTER_S = 5;
const RECENT_MOMENTS = 600;

/** @type {Record<string, string>} */
const UNITS = { c: "°C", mm: "mm", w: "W" };

/** @type {EventSource | undefined} */
let events;
let heardAt = 0;
let connectedAt = 0;
/** @type {Trace} */
let trace = { restarts: true, moments: [], points: [], marks: [] };
/** @type {Map<string, Chart>} */
const charts = new Map();

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const chosenName = () => location.hash.slice(1);

/**
 * @param {string} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

/** @param {string} quantity such as peak_temp_c */
function labelOf(quantity) {
  const words = quantity.split("_").slice(0, -1).join(" ");
  return words[0].toUpperCase() + words.slice(1);
}

/**
 * @param {string} quantity
 * @param {number} value
 */
function digits(quantity, value) {
  return value.toFixed(quantity.endsWith("_mm") ? 2 : 0);
}

/**
 * @param {string} quantity
 * @param {number} value
 */
function amount(quantity, value) {
  return `${digits(quantity, value)} ${UNITS[quantity.slice(quantity.lastIndexOf("_") + 1)]}`;
}

/**
 * @param {State} state
 * @param {Machine} machine
 */
const outputsOf = (state, machine) => state.outputs.filter((output) => output in (machine.prediction ?? {}));

/** @param {Machine} machine */
const isOld = (machine) => machine.stale || machine.finished;

/** @param {Machine} machine */
function activityOf(machine) {
  if (machine.stale) return `STALE: no telemetry for ${machine.silent_s?.toFixed(0)} s`;
  if (!machine.prediction) return "waiting for telemetry";
  if (machine.finished) return "finished";
  const { power_w: power, quality } = machine.prediction;
  return power > 0 ? `laser on, quality ${quality.replaceAll("_", " ")}` : "laser off";
}

/**
 * @param {State} state
 * @param {string} name
 */
function cardOf(state, name) {
  const machine = state.machines[name];
  const standing = machine.alerts.filter((alert) => alert.state !== "shelved");
  const values = outputsOf(state, machine).map((output) =>
    make("p", "value", `${labelOf(output)} ${amount(output, machine.prediction?.[output])}`),
  );
  return [
    make("h3", "", name),
    make("p", "note", machine.build || "unnamed build"),
    make("p", "", `${activityOf(machine)} · ${machine.mode}`),
    ...values,
    make("p", "", make("strong", "", standing.map((alert) => alert.name).join(", "))),
  ];
}

/**
 * Each card stays in place while its contents change, so that a click on it is never lost.
 * @param {State} state
 */
function showOverview(state) {
  const names = Object.keys(state.machines).sort();
  const cards = byId("cards");
  byId("nobody").hidden = names.length > 0;
  while (cards.children.length > names.length) cards.lastChild?.remove();
  names.forEach((name, i) => {
    const machine = state.machines[name];
    const card = cards.children[i] ?? cards.appendChild(make("a", ""));
    const severity = machine.alerts.find((alert) => alert.state !== "shelved")?.severity ?? "";
    card.className = `card ${severity} ${isOld(machine) ? "old" : ""}`;
    card.setAttribute("href", `#${name}`);
    card.replaceChildren(...cardOf(state, name));
  });
}

/**
 * @param {string} id
 * @param {string} label
 * @param {string} value
 * @param {string[]} notes
 */
function tile(id, label, value, notes, severity = "") {
  const lines = notes.filter(Boolean).map((note) => make("p", "note", note));
  const element = make("div", `tile ${severity}`, make("p", "", make("strong", "", label)), make("p", "value", value), ...lines);
  element.id = `tile-${id}`;
  return element;
}

/**
 * @param {Machine} machine
 * @param {string} output
 */
function outputTile(machine, output) {
  const { [output]: value, [`${output}_low`]: low, [`${output}_high`]: high } = machine.prediction ?? {};
  const alert = machine.alerts.find((a) => a.state !== "shelved" && a.text.includes(output));
  const notes = [
    low === undefined ? "" : `90 %: ${digits(output, low)} to ${digits(output, high)}`,
    output in machine.targets ? `target ${digits(output, machine.targets[output])}` : "",
    output in machine.measured ? `measured ${digits(output, machine.measured[output])}` : "",
  ];
  return tile(output, labelOf(output), amount(output, value), notes, alert?.severity);
}

/** @param {Machine} machine */
function setpointTile({ setpoint, prediction, mode }) {
  const isCurrent = setpoint && prediction && prediction.t_s - setpoint.t_s <= setpoint.valid_for_s;
  const notes = [
    prediction ? `now ${amount("power_w", prediction.power_w)} at ${prediction.speed_mm_s.toFixed(1)} mm/s` : "",
    isCurrent && setpoint.wire_feed_mm_s ? `wire ${setpoint.wire_feed_mm_s.toFixed(1)} mm/s` : "",
    isCurrent && !setpoint.feasible ? "the target is out of reach" : "",
  ];
  const value = isCurrent ? amount("power_w", setpoint.power_w) : "none";
  return tile("setpoint", `Setpoint, ${mode}`, value, notes, isCurrent && !setpoint.feasible ? "medium" : "");
}

/** @param {string} quantity */
function chartOf(quantity) {
  let chart = charts.get(quantity);
  if (!chart) {
    const holder = make("div", "chart");
    byId("charts").append(make("figure", "", make("figcaption", "", `${labelOf(quantity)}, against t_s`), holder));
    const { Dygraph } = /** @type {any} */ (window);
    const none = [null, null, null];
    chart = /** @type {Chart} */ (
      new Dygraph(holder, [[0, none, none, none]], {
        labels: ["t_s", "twin", "measured", "target"],
        colors: ["#20262c", "#8b959f", "#20262c"],
        series: { measured: { strokeWidth: 0, drawPoints: true }, target: { strokePattern: [6, 4] } },
        customBars: true,
        fillAlpha: 0.25,
        legend: "never",
        interactionModel: {},
        gridLineColor: "#d3d8dd",
        axisLineColor: "#d3d8dd",
        yRangePad: 4,
        maxNumberWidth: 12,
        axes: { y: { pixelsPerLabel: 15, axisLabelWidth: 38 } },
      })
    );
    charts.set(quantity, chart);
  }
  return chart;
}

/**
 * Dark moments are left out, or each pause would flatten the part of the scale that matters.
 * @param {State} state
 * @param {Machine} machine
 */
function showCharts(state, machine) {
  if (trace.moments.length === 0) return;
  const bar = (/** @type {number | null | undefined} */ value) => Array(3).fill(value ?? null);
  for (const output of outputsOf(state, machine)) {
    const i = state.outputs.indexOf(output);
    const target = bar(machine.targets[output]);
    const file = trace.moments.map(({ t_s, is_settled, output: value, low, high, measured }) =>
      is_settled
        ? [t_s, [low[i] ?? value[i], value[i], high[i] ?? value[i]], bar(measured[i]), target]
        : [t_s, bar(null), bar(null), target],
    );
    chartOf(output).updateOptions({ file });
  }
  chartOf("power_w").updateOptions({ file: trace.moments.map((m) => [m.t_s, bar(m.power_w), bar(null), bar(null)]) });
}

/**
 * @param {State} state
 * @param {Machine} machine
 */
function showDrawings(state, machine) {
  const outputs = outputsOf(state, machine);
  const shading = /** @type {HTMLSelectElement} */ (byId("shading"));
  if (shading.length !== outputs.length) {
    const optionOf = (/** @type {string} */ output) =>
      new Option(labelOf(output).toLowerCase(), output, false, output === "depth_mm");
    shading.replaceChildren(...outputs.map(optionOf));
  }
  const [pool, path] = ["pool", "path"].map((id) => /** @type {HTMLCanvasElement} */ (byId(id)));
  const shaded = shading.value;
  byId("pool-figure").hidden = !outputs.includes("depth_mm");
  if (outputs.includes("depth_mm")) drawPool(pool, machine.prediction ?? {}, machine.deposit.layer_mm, machine.targets.depth_mm);
  drawPath(path, shaded ? trace.points : [], trace.marks, state.outputs.indexOf(shaded), machine.bands[shaded], (value) => amount(shaded, value));
}

/**
 * @param {State} state
 * @param {Machine} machine
 */
function showDetail(state, machine) {
  const { state: calibration, absorptivity } = machine.calibration;
  const facts = [machine.build || "unnamed build", activityOf(machine)];
  if (calibration !== "none") facts.push(`absorptivity ${absorptivity.toFixed(3)}, ${calibration}`);
  byId("summary").textContent = facts.join(" · ");
  byId("detail").className = isOld(machine) ? "old" : "";
  byId("alerts").replaceChildren(
    ...machine.alerts.map(({ name, state: alertState, severity, text }) =>
      make("li", alertState === "shelved" ? "" : severity, make("strong", "", `${name} (${severity}, ${alertState})`), " ", text),
    ),
  );
  byId("tiles").replaceChildren(...outputsOf(state, machine).map((output) => outputTile(machine, output)), setpointTile(machine));
  showCharts(state, machine);
  showDrawings(state, machine);
}

/**
 * @param {string} link
 * @param {string} trouble
 */
function showLink(link, trouble) {
  byId("link").textContent = link;
  byId("banner").textContent = trouble;
  byId("banner").hidden = !trouble;
  document.body.className = trouble ? "old" : "";
}

/** @param {{state: State, trace: Trace | null}} news */
function show({ state, trace: more }) {
  if (more) {
    const kept = more.restarts ? { moments: [], points: [] } : trace;
    trace = { ...more, moments: [...kept.moments, ...more.moments].slice(-RECENT_MOMENTS), points: [...kept.points, ...more.points] };
  }
  const machine = Object.hasOwn(state.machines, chosenName()) ? state.machines[chosenName()] : undefined;
  byId("title").textContent = machine ? chosenName() : "All machines";
  byId("overview").hidden = Boolean(machine);
  byId("detail").hidden = !machine;
  if (machine) showDetail(state, machine);
  else showOverview(state);
  if (state.age_s > STALLED_AFTER_S) showLink("stalled", "The daemon has stopped serving ticks. What is shown is old.");
  else showLink("live", "");
}

function connect() {
  events?.close();
  connectedAt = performance.now();
  events = new EventSource(`events?machine=${encodeURIComponent(chosenName())}`);
  events.onmessage = (event) => {
    heardAt = performance.now();
    show(JSON.parse(event.data));
  };
}

// EventSource gives up for good on some failures, and never notices a link that has gone silent.
setInterval(() => {
  if (performance.now() - heardAt < LOST_AFTER_MS) return;
  showLink("connection lost", "The connection to the daemon is lost. What is shown is old. Trying again.");
  if (performance.now() - connectedAt > LOST_AFTER_MS) connect();
}, 500);

addEventListener("hashchange", () => {
  charts.forEach((chart) => chart.destroy());
  charts.clear();
  byId("charts").replaceChildren();
  byId("shading").replaceChildren();
  trace = { restarts: true, moments: [], points: [], marks: [] };
  connect();
});

connect();
