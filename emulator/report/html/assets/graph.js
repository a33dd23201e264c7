// Draws a model's graph, with its operations in plan order and wrapped into rows. An operation is joined to
// the next if that reads its result. A value that is read later is drawn as a line beneath the row.

/**
 * @typedef {{kind: string, count: number, number: number, name?: string, device: string, step: number,
 *            time: number, from: number[], cut?: number, reason?: string}} GraphNode
 * @typedef {{operations: string, device: string, reason: string, time: number}} Cut
 * @typedef {{operationCount: number, stepCount: number, cutCount: number, nodes: GraphNode[],
 *            cuts: Cut[]}} Graph
 * @typedef {{from: number, to: number[], lane: number}} Bypass
 * @typedef {{x: number, width: number, line: number}} Place
 */

const NODE = {height: 22, gap: 12, padding: 7, headroom: 17};
const GRAPH_MARGIN = 9;
const LANE_PITCH = 4;
const MOST_BYPASS_LANES = 10;

/**
 * @param {SVGElement | HTMLElement} parent
 * @param {string} tag
 * @param {Record<string, string | number>} attributes Never users' text.
 * @param {string} [text]
 * @returns {SVGElement}
 */
function addShape(parent, tag, attributes, text = '') {
  const node = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  node.textContent = text;
  return parent.appendChild(node);
}

/**
 * @param {GraphNode[]} nodes
 * @returns {Bypass[]} One for each node that is read further on than by the next.
 */
function bypassesOf(nodes) {
  const all = nodes.map((_, from) => ({from, to: /** @type {number[]} */ ([]), lane: 0}));
  nodes.forEach((node, to) => node.from.filter(from => from < to - 1).forEach(from => all[from].to.push(to)));
  const bypasses = all.filter(({to}) => to.length > 0);
  /** @type {number[]} */
  const busyUntil = [];
  for (const bypass of bypasses) {
    const free = busyUntil.findIndex(until => until <= bypass.from);
    bypass.lane = free < 0 ? busyUntil.length : free;
    busyUntil[bypass.lane] = bypass.to.at(-1);
  }
  return bypasses;
}

const ruler = document.createElement('canvas').getContext('2d');
ruler.font = '10px system-ui, sans-serif';

/** @type {(node: GraphNode) => string} */
const labelOf = node => (node.count > 1 ? countOf(node.count, 'operation') : node.kind);

/**
 * @param {GraphNode[]} nodes
 * @param {number} room
 * @returns {Place[]}
 */
function placeNodes(nodes, room) {
  let x = GRAPH_MARGIN;
  let line = 0;
  return nodes.map(node => {
    const width = Math.max(44, Math.ceil(ruler.measureText(labelOf(node)).width) + 2 * NODE.padding);
    if (x > GRAPH_MARGIN && x + width > room - GRAPH_MARGIN) [x, line] = [GRAPH_MARGIN, line + 1];
    const place = {x, width, line};
    x += width + NODE.gap;
    return place;
  });
}

/**
 * @param {Place[]} places
 * @param {Bypass[]} bypasses
 * @returns {number[]} The top of each line's nodes, and then the same for a line after the last.
 */
function lineTops(places, bypasses) {
  const lanes = Array(places.at(-1).line + 1).fill(0);
  for (const {from, to, lane} of bypasses) {
    for (let line = places[from].line; line <= places[to.at(-1)].line; ++line) {
      lanes[line] = Math.max(lanes[line], lane + 2);
    }
  }
  let top = NODE.headroom;
  return [top, ...lanes.map(count => (top += NODE.height + count * LANE_PITCH + NODE.headroom))];
}

/**
 * @param {GraphNode[]} nodes
 * @param {Bypass[]} bypasses
 * @param {Place[]} places
 * @param {number[]} tops
 * @param {number} room
 * @returns {string} A path with every edge. One that leaves a line on the right comes back on the left.
 */
function edgesPath(nodes, bypasses, places, tops, room) {
  let path = '';
  /** @type {(from: number, to: number, x: number, endX: number, drop: number) => void} */
  const across = (from, to, x, endX, drop) => {
    for (let line = places[from].line; line <= places[to].line; ++line) {
      path += `M${line === places[from].line ? x : 0} ${tops[line] + drop}H${line === places[to].line ? endX : room}`;
    }
  };
  nodes.forEach((node, at) => {
    if (!node.from.includes(at - 1)) return;
    across(at - 1, at, places[at - 1].x + places[at - 1].width, places[at].x, NODE.height / 2 + 0.5);
  });
  for (const {from, to, lane} of bypasses) {
    const drop = NODE.height + (lane + 1.5) * LANE_PITCH + 0.5;
    const start = places[from].x + places[from].width - 8.5;
    const entry = (/** @type {number} */ at) => places[at].x + 8.5;
    path += `M${start} ${tops[places[from].line] + NODE.height}v${drop - NODE.height}`;
    across(from, to.at(-1), start, entry(to.at(-1)), drop);
    for (const at of to) path += `M${entry(at)} ${tops[places[at].line] + drop}v${NODE.height - drop}`;
  }
  return path;
}

/** @type {(node: GraphNode) => Details} */
const describeNode = node => ({
  title: node.count > 1 ? node.kind : `operation ${node.number}: ${node.kind}`,
  facts: [
    ['name', node.name],
    ['runs on', node.device ? `${node.device}, in step ${node.step + 1}` : 'no device'],
    ['takes', node.time ? duration(node.time) : ''],
    [`cut ${node.cut}`, node.reason],
  ],
});

/**
 * @param {SVGElement} svg
 * @param {GraphNode} node
 * @param {Box} box
 * @param {number} share Of the longest node's time.
 * @returns {SVGElement}
 */
function addNode(svg, node, {x, y, width, height}, share) {
  const group = coloured(
    addShape(svg, 'g', {transform: `translate(${x + 0.5} ${y + 0.5})`}),
    colourOf(node.device),
  );
  addShape(group, 'rect', {class: 'box', width: width - 1, height: height - 1, rx: 3});
  addShape(group, 'rect', {class: 'time', y: height - 4, width: (width - 1) * share, height: 3});
  addShape(group, 'text', {x: width / 2, y: 13.5, 'text-anchor': 'middle'}, labelOf(node));
  return group;
}

/**
 * @param {HTMLElement} holder
 * @param {Graph} graph
 * @param {Bypass[]} bypasses
 * @returns {SVGElement[]} The box of each node.
 */
function layOutGraph(holder, {nodes, stepCount}, bypasses) {
  const room = holder.clientWidth;
  const places = placeNodes(nodes, room);
  const tops = lineTops(places, bypasses);
  holder.replaceChildren();
  const svg = addShape(holder, 'svg', {width: room, height: tops.at(-1) - NODE.headroom + 2});
  addShape(svg, 'path', {d: edgesPath(nodes, bypasses, places, tops, room)});

  const longest = Math.max(1, ...nodes.map(node => node.time));
  const groups = nodes.map((node, at) => {
    const {x, width, line} = places[at];
    if (stepCount > 1 && node.step !== nodes[at - 1]?.step) {
      addShape(svg, 'text', {class: 'step', x, y: tops[line] - 4}, `step ${node.step + 1}`);
    }
    const group = addNode(svg, node, {x, y: tops[line], width, height: NODE.height}, node.time / longest);
    if (node.cut && node.cut !== nodes[at - 1]?.cut) {
      addShape(group, 'circle', {cx: width - 1, r: 7});
      addShape(group, 'text', {class: 'cut', x: width - 1, y: 3.2, 'text-anchor': 'middle'}, `${node.cut}`);
    }
    return group;
  });
  return groups;
}

/**
 * Lets the pointer, a finger and the arrow keys pick a box. Its neighbours in the graph then light up.
 * @param {HTMLElement} holder
 * @param {Graph} graph
 * @param {() => SVGElement[]} layOut Draws the graph, and returns the box of each node.
 * @returns {HTMLElement} The panel that describes the selected box.
 */
function makeSelectable(holder, {nodes}, layOut) {
  const selection = new SelectionPanel();
  /** @type {SVGElement[]} */
  let boxes = [];
  let selected = -1;
  /** @type {(at: number) => void} */
  const light = at =>
    nodes.forEach((other, each) => {
      const isLit = at >= 0 && (each === at || other.from.includes(at) || nodes[at].from.includes(each));
      boxes[each].classList.toggle('lit', isLit);
    });
  /** @type {(at: number) => void} */
  const select = at => {
    selected = at;
    light(at);
    selection.show(nodes[at] && describeNode(nodes[at]));
  };
  onWidth(holder, () => {
    boxes = layOut();
    light(selected);
    boxes.forEach((box, at) => {
      box.addEventListener('click', () => select(at));
      box.addEventListener('pointerenter', event => {
        light(at);
        showDetails(describeNode(nodes[at]), event);
      });
      box.addEventListener('pointerleave', () => {
        light(selected);
        showDetails(undefined);
      });
    });
  });
  holder.setAttribute('role', 'application');
  holder.setAttribute('aria-label', 'Graph. The left and right arrow keys select an operation.');
  onKeys(holder, {
    ArrowRight: () => select(Math.min(selected + 1, nodes.length - 1)),
    ArrowLeft: () => select(Math.max(selected - 1, 0)),
    Escape: () => select(-1),
  });
  return selection.node;
}

/**
 * @param {Cut[]} cuts
 * @returns {HTMLElement}
 */
function drawCuts(cuts) {
  return drawGrid(
    [
      ['mark', 'text'],
      ['not on', 'text'],
      ['time', 'number'],
      ['operations', 'text'],
      ['why', 'sentence'],
    ],
    cuts.map((cut, at) => [
      {text: String(at + 1), badge: true},
      {text: cut.device || 'any device', device: cut.device},
      {text: cut.time ? duration(cut.time) : ''},
      {text: cut.operations},
      {text: cut.reason},
    ]),
  );
}

/**
 * @param {Graph} graph
 * @returns {(Node | undefined)[]}
 */
function drawGraph(graph) {
  const {nodes, cuts} = graph;
  const bypasses = bypassesOf(nodes);
  const drawn = bypasses.filter(({lane}) => lane < MOST_BYPASS_LANES);
  const holder = element('div', 'graph');
  const selection = makeSelectable(holder, graph, () => layOutGraph(holder, graph, drawn));

  const shown = nodes.reduce((sum, node) => sum + node.count, 0);
  const remarks = [
    shown > nodes.length && 'Consecutive operations of one step share a box.',
    shown < graph.operationCount && `Only the first ${countOf(shown, 'operation')} are drawn.`,
    drawn.length < bypasses.length &&
      'Some long edges are left out; select a box to see its connections.',
    cuts.length < graph.cutCount && `The top ${cuts.length} of ${graph.cutCount} reasons are listed.`,
  ];
  const devices = [...new Set(nodes.map(node => node.device))];
  return [
    legend(devices.map(device => [swatch(colourOf(device)), device || 'no device'])),
    element('div', '', holder, selection),
    cuts.length > 0 ? drawCuts(cuts) : undefined,
    note(remarks.filter(Boolean).join(' ')),
  ];
}

/**
 * @param {{graphs: {streams: string[], graph: Graph}[]}} section
 * @returns {HTMLElement}
 */
function drawGraphs({graphs}) {
  const panels = graphs.map(({streams, graph}, position) => {
    const plan = graph.stepCount > 0 ? `in ${countOf(graph.stepCount, 'step')}` : 'that did not compile';
    const size = `${countOf(graph.operationCount, 'operation')} ${plan}`;
    return panel(position, [streams.join(', '), element('small', '', size)], () => drawGraph(graph));
  });
  return element(
    'section',
    '',
    element(
      'h3',
      '',
      'Graph',
      element('small', '', 'in execution order; the bar under a name shows its time'),
    ),
    ...panels,
  );
}
