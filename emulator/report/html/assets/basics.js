// Helpers for every part of the page. page.html joins the scripts into one module. Times are in nanoseconds.

/** @type {{command: string, title: string, subtitle: string, cpu: string, sections: any[]}} */
const PAGE = JSON.parse(document.getElementById('data').textContent);

/**
 * Strings become text nodes, which is the only way that data reaches the document. Empty ones are skipped.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} [className]
 * @param {...(Node | string | undefined)} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

/** @type {(value: number, low: number, high: number) => number} */
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** @type {(count: number, noun: string) => string} */
const countOf = (count, noun) => `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;

/** @type {(time: number) => [number, string]} */
const unitOf = time =>
  time >= 999.5e6 ? [1e9, 's'] : time >= 999.5e3 ? [1e6, 'ms'] : time >= 1e3 ? [1e3, 'us'] : [1, 'ns'];

/**
 * Formats a duration with three significant digits, as the summary does.
 * @param {number} time
 * @returns {string}
 */
function duration(time) {
  const [size, unit] = unitOf(time);
  const value = time / size;
  return `${value.toFixed(size === 1 ? 0 : value < 9.995 ? 2 : value < 99.95 ? 1 : 0)} ${unit}`;
}

/**
 * Formats a time with enough digits to distinguish it from one that is `precision` later.
 * @param {number} time
 * @param {number} [precision]
 * @returns {string}
 */
function moment(time, precision = 1e3) {
  if (time === 0) return '0';
  const [size, unit] = unitOf(time);
  return `${(time / size).toFixed(clamp(Math.ceil(Math.log10(size / precision) - 1e-9), 0, 9))} ${unit}`;
}

const DEVICE_COLOURS = 6;
/** @type {Map<string, string>} */
const deviceColours = new Map();

/**
 * @param {string} device
 * @returns {string} The name of a colour in style.css. The CPU has the same one on every page.
 */
function colourOf(device) {
  if (device === PAGE.cpu) return 'cpu';
  if (device === '' || device === 'interpreter') return 'faint';
  if (!deviceColours.has(device)) deviceColours.set(device, `device-${deviceColours.size % DEVICE_COLOURS}`);
  return deviceColours.get(device);
}

/**
 * @template {HTMLElement | SVGElement} Shape
 * @param {Shape} node
 * @param {string} colour
 * @returns {Shape}
 */
function coloured(node, colour) {
  node.style.setProperty('--colour', `var(--${colour})`);
  return node;
}

/** @type {(colour: string) => HTMLElement} */
const swatch = colour => coloured(element('span', 'swatch part-0'), colour);

/** @type {(entries: [Node | string, string][]) => HTMLElement} */
const legend = entries => element('div', 'legend', ...entries.map(entry => element('span', '', ...entry)));

/** @type {(text: string) => HTMLElement | undefined} */
const note = text => (text ? element('p', 'note', text) : undefined);

/**
 * Facts without a value are left out. The table is too large for a tooltip, and is shown only on selection.
 * @typedef {{title: string, facts: [string, string][], table?: () => HTMLElement | undefined}} Details
 */

/** @type {(details: Details) => HTMLElement[]} */
const drawFacts = ({title, facts}) => [
  element('div', 'strong', title),
  element(
    'dl',
    '',
    ...facts
      .filter(([, value]) => value)
      .flatMap(([name, value]) => [element('dt', '', name), element('dd', '', value)]),
  ),
];

/** Shows the details of what was selected by a click, a tap or a key, until something else is selected. */
class SelectionPanel {
  constructor() {
    this.node = element('div', 'selection');
    this.node.setAttribute('aria-live', 'polite');
  }

  /** @type {(details: Details | undefined) => void} */
  show(details) {
    showDetails(undefined);
    this.node.replaceChildren(...(details ? [...drawFacts(details), details.table?.()].filter(Boolean) : []));
  }
}

/**
 * Makes the node reachable with Tab, and runs the action for each key that is pressed in it.
 * @param {HTMLElement} node
 * @param {Record<string, () => void>} actions
 * @returns {void}
 */
function onKeys(node, actions) {
  node.tabIndex = 0;
  node.addEventListener('keydown', event => {
    if (event.ctrlKey || event.metaKey || event.altKey || !actions[event.key]) return;
    event.preventDefault();
    actions[event.key]();
  });
}

const tooltip = document.getElementById('tooltip');

/**
 * @param {Details | undefined} details Without them the tooltip is hidden.
 * @param {MouseEvent} [event]
 * @returns {void}
 */
function showDetails(details, event) {
  tooltip.hidden = !details;
  if (!details) return;
  tooltip.replaceChildren(...drawFacts(details));
  tooltip.style.left = '0';
  const {width, height} = tooltip.getBoundingClientRect();
  const fitsBelow = event.clientY + 16 + height < innerHeight;
  tooltip.style.left = `${clamp(event.clientX + 12, 4, document.documentElement.clientWidth - width - 4)}px`;
  tooltip.style.top = `${Math.max(4, fitsBelow ? event.clientY + 16 : event.clientY - height - 12)}px`;
}

/**
 * Calls back whenever the node is visible with a new width.
 * @param {HTMLElement} node
 * @param {() => void} redraw
 * @returns {void}
 */
function onWidth(node, redraw) {
  let width = 0;
  const check = () => {
    if (node.clientWidth === width || node.clientWidth === 0) return;
    width = node.clientWidth;
    redraw();
  };
  // Drawing changes the node's height, which is not allowed inside a ResizeObserver's callback.
  new ResizeObserver(() => requestAnimationFrame(check)).observe(node);
  queueMicrotask(check);
}

const PANELS_OPEN = 4;

/**
 * The first few panels start open. The contents of the others are built when they are first opened.
 * @param {number} position
 * @param {(Node | string)[]} title
 * @param {() => (Node | undefined)[]} makeContent
 * @returns {HTMLElement}
 */
function panel(position, title, makeContent) {
  const node = element('details', '', element('summary', '', ...title));
  const fill = () => node.append(...makeContent().filter(Boolean));
  node.open = position < PANELS_OPEN;
  if (node.open) fill();
  else node.addEventListener('toggle', fill, {once: true});
  return node;
}
