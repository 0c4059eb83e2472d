// The experiment: plots the engine's counters, and passes the slider on to the consumer.

import { drawChart, SPAN_MILLIS } from "./chart.js";

const RATE_SAMPLES = 5;
const RETRY_MILLIS = 1000;
const SILENCE_MILLIS = 2000;

// The gateway closes with 4000 plus an HTTP status.
const CLOSE_CODES = {
  1001: "Gateway stopping",
  1006: "Gateway down",
  4429: "Too many pages open",
  4503: "Engine down",
};

const element = (id) => document.getElementById(id);
const whole = (number) => Math.round(number).toLocaleString("en");
const slider = element("speed");

let samples = [];
let socket = null;
let retry = null;
let watchdog = null;
let flow = null;

function connect() {
  disconnect();
  if (document.hidden) return; // A gateway has room for only so many pages.
  const speed = slider.valueAsNumber;
  socket = new WebSocket(new URL(`flows?speed=${speed}`, location.href.replace(/^http/, "ws")));
  socket.onmessage = ({ data }) => {
    const event = JSON.parse(data);
    if (!flow) {
      flow = { id: event.id, speed, busy: false };
      samples = [];
    }
    showLink(`Engine connected over ${event.transport}`, true);
    expectReading();
    record(event);
    sendSpeed();
  };
  socket.onclose = ({ code }) => {
    disconnect();
    showLink(`${CLOSE_CODES[code] ?? `The readings failed with code ${code}`}; retrying`, false);
    retry = setTimeout(connect, RETRY_MILLIS);
  };
  expectReading();
}

function disconnect() {
  clearTimeout(retry);
  clearTimeout(watchdog);
  if (socket) {
    socket.onmessage = socket.onclose = null;
    socket.close();
  }
  socket = flow = null;
}

// A paused process closes nothing, so only silence shows it.
function expectReading() {
  clearTimeout(watchdog);
  watchdog = setTimeout(showLink, SILENCE_MILLIS, "Engine or gateway not answering; waiting", false);
}

function showLink(text, up) {
  if (element("link").textContent === text) return; // A screen reader would say it again.
  element("link").textContent = text;
  element("charts").classList.toggle("stale", !up);
  element("link").classList.toggle("up", up);
  if (!up) {
    element("verdict").textContent = "";
    for (const id of ["rate", "pending", "refused"]) element(id).textContent = "–";
  }
}

// One request at a time, so that the last position is the one that stays.
async function sendSpeed() {
  const target = flow;
  const speed = slider.valueAsNumber;
  if (!target || target.busy || target.speed === speed) return;
  target.busy = true;
  const url = `flows/${target.id}?speed=${speed}`;
  const response = await fetch(url, { method: "PUT" }).catch(() => null);
  target.busy = false;
  if (response?.ok) {
    target.speed = speed;
    sendSpeed();
  }
}

function record({ offered, engine }) {
  const earlier = samples.at(-RATE_SAMPLES) ?? samples[0];
  const seconds = earlier ? (engine.millis - earlier.millis) / 1000 : 0;
  const sample = {
    millis: engine.millis,
    total: engine.sent,
    sent: seconds > 0 ? (engine.sent - earlier.total) / seconds : 0,
    limit: flow.speed,
    pending: engine.pendingDepth,
    refused: engine.noResource,
  };
  samples = [...samples, sample].filter(({ millis }) => sample.millis - millis <= SPAN_MILLIS);

  element("rate").textContent = whole(sample.sent);
  element("pending").textContent = whole(sample.pending);
  element("refused").textContent = whole(sample.refused);
  element("verdict").textContent = verdict(sample, offered);
  draw();
}

function verdict({ limit, pending }, offered) {
  const offer = `The engine offers ${whole(offered)} messages of 4 KiB a second.`;
  if (limit >= offered) return `${offer} Slow the gateway’s consumer below that, and watch.`;
  if (pending === 0) return `${offer} The consumer takes fewer, so its window is filling.`;
  return `${offer} The consumer takes fewer and holds it back; none is dropped.`;
}

function draw() {
  drawChart(element("rate-chart"), samples, [{ key: "limit", dashed: true }, { key: "sent" }], 2000);
  drawChart(element("pending-chart"), samples, [{ key: "pending" }], 256);
  drawChart(element("refused-chart"), samples, [{ key: "refused" }], 1000);
}

function showSpeed() {
  const speed = slider.valueAsNumber;
  element("speed-text").textContent = speed === 0 ? "paused" : `${whole(speed)} messages/s`;
}

slider.addEventListener("input", () => {
  showSpeed();
  sendSpeed();
});
addEventListener("resize", draw);
document.addEventListener("visibilitychange", connect);
showSpeed();
draw();
connect();
