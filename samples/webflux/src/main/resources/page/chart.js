// A line chart of the latest samples, each an object with a time in `millis`.

export const SPAN_MILLIS = 20_000;

const MARGIN = { left: 40, right: 4, top: 8, bottom: 20 };
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

// Each line is {key, dashed}; its colour is the CSS variable named after the key.
export function drawChart(canvas, samples, lines, leastTop) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  const style = getComputedStyle(canvas);
  const colour = (name) => style.getPropertyValue(`--${name}`);

  const highest = Math.max(0, ...samples.flatMap((sample) => lines.map(({ key }) => sample[key])));
  let top = leastTop;
  while (top < highest) top *= 2;
  const now = samples.at(-1)?.millis ?? 0;
  const right = width - MARGIN.right;
  const bottom = height - MARGIN.bottom;
  const x = (millis) => right - ((now - millis) / SPAN_MILLIS) * (right - MARGIN.left);
  const y = (value) => bottom - (value / top) * (bottom - MARGIN.top);

  pen.font = `11px ${style.fontFamily}`;
  pen.textBaseline = "middle";
  pen.textAlign = "right";
  for (let quarter = 0; quarter <= 4; quarter++) {
    const value = (top * quarter) / 4;
    pen.fillStyle = colour("line");
    pen.fillRect(MARGIN.left, Math.round(y(value)), right - MARGIN.left, 1);
    pen.fillStyle = colour("limit");
    pen.fillText(compact.format(value), MARGIN.left - 6, y(value));
  }
  pen.fillText("now", right, height - 7);
  pen.textAlign = "left";
  pen.fillText(`${SPAN_MILLIS / 1000} s ago`, MARGIN.left, height - 7);

  if (samples.length === 0) return;
  pen.lineJoin = "round";
  for (const { key, dashed } of lines) {
    pen.strokeStyle = pen.fillStyle = colour(key);
    pen.lineWidth = dashed ? 1.5 : 2;
    pen.setLineDash(dashed ? [5, 4] : []);
    pen.beginPath();
    for (const sample of samples) pen.lineTo(x(sample.millis), y(sample[key]));
    pen.stroke();
    if (!dashed) {
      pen.lineTo(right, bottom);
      pen.lineTo(x(samples[0].millis), bottom);
      pen.globalAlpha = 0.1;
      pen.fill();
      pen.globalAlpha = 1;
    }
  }
}
