// Pan and zoom. A point of the scene is at `camera.x + x * camera.scale` on the canvas.

const canvas = document.getElementById("canvas");
const camera = { x: 0, y: 0, scale: 1 };
const MARGIN = 28;
const READABLE_SCALE = 0.8;

/** Aims the camera as it was last aimed, for a canvas of any size. */
let refit;

function aim(x, y, scale = camera.scale) {
  Object.assign(camera, { x, y, scale });
  world.setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
  const middle = inScene(canvasMiddle());
  refit = () => pin(middle, canvasMiddle(), scale);
}

function inScene({ x, y }) {
  return { x: (x - camera.x) / camera.scale, y: (y - camera.y) / camera.scale };
}

function onCanvas({ x, y }) {
  return { x: camera.x + x * camera.scale, y: camera.y + y * camera.scale };
}

function canvasMiddle() {
  return { x: canvas.clientWidth / 2, y: canvas.clientHeight / 2 };
}

/** Puts a point of the scene at a point of the canvas. */
function pin(point, at = canvasMiddle(), scale = camera.scale) {
  aim(at.x - point.x * scale, at.y - point.y * scale, scale);
}

function zoom(factor, at = canvasMiddle()) {
  pin(inScene(at), at, Math.min(4, Math.max(0.01, camera.scale * factor)));
}

function fit() {
  const { x, y, width, height } = world.getBBox();
  const scale = Math.min(1.1, (canvas.clientWidth - 2 * MARGIN) / width, (canvas.clientHeight - 2 * MARGIN) / height);
  pin({ x: x + width / 2, y: y + height / 2 }, canvasMiddle(), Math.max(0.01, scale));
  refit = fit;
}

/** Shows everything if it can be read then, and else what is near this box, with little empty canvas. */
function fitReadably(box) {
  fit();
  if (box && camera.scale < READABLE_SCALE) {
    const [bounds, middle, scale] = [world.getBBox(), canvasMiddle(), 0.9];
    const within = (wanted, start, size, half) => {
      const reach = Math.min((half - MARGIN) / scale, size / 2);
      return Math.min(Math.max(wanted, start + reach), start + size - reach);
    };
    const x = within(box.x, bounds.x, bounds.width, middle.x);
    pin({ x, y: within(box.y, bounds.y, bounds.height, middle.y) }, middle, scale);
  }
  refit = () => fitReadably(box);
}

function bringIntoSight(box) {
  const { x, y } = onCanvas(box);
  const isInSight = x > MARGIN && y > MARGIN && x < canvas.clientWidth - MARGIN && y < canvas.clientHeight - MARGIN;
  if (!isInSight || camera.scale < READABLE_SCALE) fitReadably(box);
}

new ResizeObserver(() => refit()).observe(canvas);

let hasDragged = false;
let grip;

canvas.addEventListener("pointerdown", (event) => {
  grip = { x: event.clientX - camera.x, y: event.clientY - camera.y };
  hasDragged = false;
});
addEventListener("pointermove", (event) => {
  if (!grip) return;
  const [x, y] = [event.clientX - grip.x, event.clientY - grip.y];
  hasDragged ||= Math.hypot(x - camera.x, y - camera.y) > 4;
  if (hasDragged) aim(x, y);
});
for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => (grip = undefined));

// A pinch on a touchpad arrives as a wheel with the control key.
canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  const { left, top } = canvas.getBoundingClientRect();
  const at = { x: event.clientX - left, y: event.clientY - top };
  if (event.ctrlKey || event.metaKey) zoom(Math.exp(-Math.max(-25, Math.min(25, event.deltaY)) / 100), at);
  else aim(camera.x - event.deltaX, camera.y - event.deltaY);
}, { passive: false });
