// A scene as SVG. Text from the model only ever goes into text nodes.

const world = document.getElementById("world");
const ruler = document.createElement("canvas").getContext("2d");
const MONO = `11px ${getComputedStyle(document.body).getPropertyValue("--mono")}`;
const TITLE = "600 13px system-ui, sans-serif";
const LINE_HEIGHT = 15;
const PADDING = 10;
const LABEL_COLUMNS = 44;
const LINK_STATES = ["failed", "open", "known", "dead"];

/** Replaces the canvas's contents. Each box, frame and link gets its `element`. */
function draw(scene) {
  for (const box of scene.boxes) {
    box.lines = linesOf(box).flatMap((line, number) => (number ? wrapped(shortened(line)) : clipped(line, 44)));
    box.width = Math.max(40, ...box.lines.map((line, n) => widthOf(line, n ? MONO : TITLE))) + 2 * PADDING;
    box.height = box.lines.length * LINE_HEIGHT + PADDING;
  }
  for (const link of scene.links) {
    link.lines = wrapped(shortened(labelOf(link)));
    link.width = Math.max(...link.lines.map((line) => widthOf(line, MONO))) + 4;
    link.height = link.lines.length * LINE_HEIGHT;
  }
  layOut(scene);
  world.replaceChildren(...scene.frames.map(drawFrame), ...scene.links.map(drawLink), ...scene.boxes.map(drawBox));
}

function linesOf({ item, beyond, side }) {
  const cost = item.shade?.slice(0, 1) ?? [];
  if (isGroup(item)) {
    const brief = ([first, ...more]) => (more.length ? `${first} and ${more.length} more` : first);
    return [item.label, counted(item.nodes.length, "node"), ...cost, ...Object.values(item.ports).map(brief)].filter(Boolean);
  }
  const isInScope = beyond === undefined && !side && enclosing(item).some((group) => group.kind === "scope");
  const name = isInScope ? item.name.slice(item.name.lastIndexOf("/") + 1) : item.name;
  const lines = [item.op.type, ...(name === item.op.type ? [] : [name])];
  if (side) return lines;
  lines.push(...cost, ...item.lines, ...item.bodies.slice(0, 3).map((body) => `▸ ${body.label}`));
  return beyond ? [...lines, `${counted(beyond, "neighbour")} not shown`] : lines;
}

function labelOf({ tensors }) {
  const labels = new Set([...tensors].map((tensor) => tensor.type.label));
  if (labels.size > 1) return counted(tensors.size, "tensor");
  return `${tensors.size > 1 ? `${tensors.size} × ` : ""}${[...labels].join("")}`;
}

/** Long names give way first, so that every axis still shows. */
function shortened(text) {
  return clipped(text.replace(/\S+/g, (word) => clipped(word, LABEL_COLUMNS)), 3 * LABEL_COLUMNS);
}

/** Short lines keep the picture narrow. They end between axes where they can. */
function wrapped(text) {
  const line = new RegExp(`.{1,${LABEL_COLUMNS}}($|,(?= ))|.{1,${LABEL_COLUMNS}}(?= )|\\S+`, "gu");
  return (text.match(line) ?? [""]).map((each) => each.trim());
}

function widthOf(text, font) {
  ruler.font = font;
  return Math.ceil(ruler.measureText(text).width);
}

function svg(tag, attributes, ...children) {
  const element = document.createElementNS(world.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** An element with its origin at the top left of a box or frame, to which a click on it leads back. */
function placedElement(placed, classes, ...children) {
  const transform = `translate(${placed.x - placed.width / 2} ${placed.y - placed.height / 2})`;
  const tip = svg("title", {}, placed.item.name ?? (placed.item.span || placed.item.label));
  const attributes = { class: classes.filter(Boolean).join(" "), transform, tabindex: 0, role: "button" };
  placed.element = svg("g", attributes, tip, ...children);
  return Object.assign(placed.element, { placed });
}

function drawBox(box) {
  const { item, width, height } = box;
  const isDead = (item.nodes ?? [item]).every((node) => node.style === "dead");
  const isShaded = item.shade && ["", "note"].includes(item.mark);
  return placedElement(
    box,
    ["box", isGroup(item) ? "folded" : item.style, isDead && "dead", item.mark, box.side && "outside"],
    svg("rect", { class: "halo", x: -4, y: -4, width: width + 8, height: height + 8, rx: 9 }),
    ...(isGroup(item) ? [svg("rect", { x: 3, y: 3, width, height, rx: 6 })] : []),
    svg("rect", { width, height, rx: 6, style: isShaded ? `fill: hsl(198 100% ${100 - 25 * item.shade[1]}%)` : "" }),
    ...box.lines.map((line, n) => svg("text", { class: n ? "" : "title", x: PADDING, y: 17 + n * LINE_HEIGHT }, line)),
  );
}

function drawFrame(frame) {
  const { item, width, height } = frame;
  const label = `▾ ${clipped(item.label, Math.max(6, Math.floor(width / widthOf("m", MONO)) - 4))}`;
  return placedElement(
    frame, ["frame", item.kind], svg("rect", { width, height, rx: 8 }), svg("text", { x: 6, y: 11 }, label),
  );
}

function drawLink(link) {
  const states = new Set([...link.tensors].map((tensor) => tensor.type.state));
  const state = LINK_STATES.find((each) => states.has(each)) ?? "control";
  const [before, tip] = link.points.slice(-2);
  const angle = (Math.atan2(tip.y - before.y, tip.x - before.x) * 180) / Math.PI;
  const carried = [...link.tensors].slice(0, 12).map(({ name, type }) => `${name}: ${type.withValue}`);
  const { x, y, width, height } = link;
  const label = [
    svg("rect", { x: x - width / 2, y: y - height / 2, width, height, rx: 3 }),
    ...link.lines.map((line, n) => svg("text", { x, y: y - height / 2 + 11 + n * LINE_HEIGHT }, line)),
  ];
  link.element = svg(
    "g",
    { class: `link ${state}${link.isFar ? " far" : ""}` },
    svg("title", {}, carried.join("\n") || "control edge"),
    svg("path", { d: curveThrough(link.points) }),
    svg("polygon", { points: "0,0 -7,3 -7,-3", transform: `translate(${tip.x} ${tip.y}) rotate(${angle})` }),
    ...(link.tensors.size ? label : []),
  );
  return link.element;
}

/** The line through the points, with its corners rounded. */
function curveThrough(points) {
  const between = (a, b) => `${(a.x + b.x) / 2},${(a.y + b.y) / 2}`;
  const corners = points
    .slice(1, -1)
    .map((point, n) => `L${between(points[n], point)}Q${point.x},${point.y} ${between(point, points[n + 2])}`);
  return `M${points[0].x},${points[0].y}${corners.join("")}L${points.at(-1).x},${points.at(-1).y}`;
}
