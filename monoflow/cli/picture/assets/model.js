// The records of records.py as objects that point at each other.

const picture = JSON.parse(document.getElementById("data").textContent);

const types = picture.types.map(([label, withValue, state]) => ({ label, withValue, state }));
const ops = picture.ops.map(([type, attributes]) => ({ type, attributes }));
const tensors = picture.tensors.map(([name, type]) => ({ name, type: types[type], readers: [] }));
const groups = picture.groups.map(([label, kind, , , span], number) => ({
  id: `g${number}`, label, kind, span, mark: picture.group_marks[number], shade: picture.group_shades[number],
  members: [], nodes: [], ports: { Inputs: [], Outputs: [] },
}));
const nodes = picture.nodes.map(([name, op, group, inputs, outputs, , lines, style, module], number) => ({
  id: `n${number}`, number, name, lines, style, module,
  op: ops[op],
  parent: groups[group],
  mark: picture.node_marks[number],
  shade: picture.node_shades[number],
  inputs: inputs.map((tensor) => tensors[tensor]),
  outputs: outputs.map((tensor) => tensors[tensor]),
  followers: [], bodies: [], findings: [],
}));
const findings = picture.findings.map(([mark, title, place, message, details, bearers]) => ({
  mark, title, place, message, details, nodes: bearers.map((node) => nodes[node]),
}));
const home = groups[picture.home];

picture.tensors.forEach(([, , producer], number) => (tensors[number].producer = nodes[producer]));
picture.groups.forEach(([, , parent, holder], number) => {
  const group = Object.assign(groups[number], { parent: groups[parent], holder: nodes[holder] });
  group.parent?.members.push(group);
  group.holder?.bodies.push(group);
});
for (const node of nodes) {
  node.controls = picture.nodes[node.number][5].map((control) => nodes[control]);
  for (const control of node.controls) control.followers.push(node);
  for (const tensor of new Set(node.inputs)) tensor?.readers.push(node);
  node.parent?.members.push(node);
  for (const group of enclosing(node)) group.nodes.push(node);
}
for (const finding of findings) for (const node of finding.nodes) node.findings.push(finding);

for (const [side, arrow] of [["Inputs", "←"], ["Outputs", "→"]]) {
  for (const [name, , node] of picture.lists[side]) {
    for (const group of nodes[node] ? enclosing(nodes[node]) : []) group.ports[side].push(`${arrow} ${name}`);
  }
}

function isGroup(item) {
  return "members" in item;
}

/** The groups around a node or group, from the inside out to its graph. */
function enclosing(item) {
  const way = [];
  for (let group = item.parent; group; group = group.parent) way.push(group);
  return way;
}

/** Where it stands in the order of computation. */
function position(item) {
  return isGroup(item) ? item.nodes[item.nodes.length >> 1].number : item.number;
}

/** The node itself, or for a constant the first node whose box shows it. */
function boxed(node) {
  while (!node.parent) node = node.outputs.flatMap((tensor) => tensor.readers)[0];
  return node;
}

/** The edges that enter a node. A control edge has no tensor. */
function edgesInto(target) {
  const data = target.inputs.map((tensor) => ({ source: tensor?.producer, target, tensor }));
  return [...data, ...target.controls.map((source) => ({ source, target }))].filter(isDrawn);
}

function edgesOutOf(source) {
  const data = source.outputs.flatMap((tensor) => tensor.readers.map((target) => ({ source, target, tensor })));
  return [...data, ...source.followers.map((target) => ({ source, target }))].filter(isDrawn);
}

function isDrawn(edge) {
  return edge.source?.parent && edge.target.parent;
}

/** Its name with the way into its body, as the command line takes it. */
function placeOf(node) {
  const parts = [node.name];
  for (let body; (body = enclosing(boxed(node)).at(-1)).holder; node = body.holder) {
    parts.unshift(body.holder.name, ...(body.holder.bodies.length > 1 ? [body.label] : []));
  }
  return parts.join(" > ");
}

/** The text without the way to the first view, which in a SavedModel stands before every name. */
function fromHome(text) {
  return home.holder ? text.replaceAll(`${placeOf(home.holder)} > `, "") : text;
}

/** The nodes in which every word occurs. Those named just so come first, and constants last. */
function search(query) {
  const wanted = query.trim().toLowerCase();
  const words = wanted.split(/\s+/);
  const found = nodes.filter((node) => {
    const outputs = node.outputs.map((tensor) => `${tensor.name} ${tensor.type.label}`);
    node.text ??= [placeOf(node), node.module, node.op.type, ...outputs].join(" ").toLowerCase();
    return words.every((word) => node.text.includes(word));
  });
  const isNamed = (node) => [node, ...node.outputs].some(({ name }) => name.toLowerCase() === wanted);
  const ranks = new Map(found.map((node) => [node, isNamed(node) ? 0 : node.parent ? 1 : 2]));
  return found.sort((a, b) => ranks.get(a) - ranks.get(b));
}

function counted(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

function clipped(text, length) {
  const characters = [...text];
  const head = Math.floor(length / 3);
  if (characters.length <= length) return text;
  return [...characters.slice(0, head), "…", ...characters.slice(head - length + 1)].join("");
}
