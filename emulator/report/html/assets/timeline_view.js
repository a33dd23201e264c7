// Holds the time range that the timeline shows, and the controls that change it.

const AXIS_HEIGHT = 22;
const GROUP_GAP = 6;
const OVERVIEW_HEIGHT = 6;
const SHORTEST_VIEW = 10;
const KEY_HELP = 'Keys: + and - zoom, ← and → pan, ↑ and ↓ choose a row, n and p select in it, Enter zooms to the selection.';

class TimelineView {
  /** @param {Run} run */
  constructor(run) {
    this.run = run;
    this.groups = rowGroupsOf(run);
    this.scale = new Scale(0, run.end, 0, 1);
    this.frame = 0;
    const rows = this.groups.reduce((sum, group) => sum + TimelineView.heightOf(group) + GROUP_GAP, 0);
    this.chart = new Chart(`Timeline of streams and devices. ${KEY_HELP}`, AXIS_HEIGHT + rows + OVERVIEW_HEIGHT, () =>
      this.paint(),
    );
    this.chart.canvas.className = 'timeline';
    this.listenToPointers();
    this.listenToKeys();

    // An address that ends in #120-180 opens on those milliseconds.
    const [, from, to] = location.hash.match(/^#(\d+\.?\d*)-(\d+\.?\d*)$/) ?? [];
    if (to) this.setRange(1e6 * Number(from), 1e6 * Number(to));
  }

  /** @type {(group: RowGroup) => number} */
  static heightOf(group) {
    return group.rows.reduce((sum, row) => sum + row.height, 4);
  }

  /** @returns {number} */
  get span() {
    return this.scale.high - this.scale.low;
  }

  /** @type {(from: number, to: number) => void} */
  setRange(from, to) {
    const span = clamp(to - from, SHORTEST_VIEW, this.run.end);
    this.scale.low = clamp(from, 0, this.run.end - span);
    this.scale.high = this.scale.low + span;
  }

  /** @type {(from: number, to: number) => void} */
  show(from, to) {
    this.setRange(from, to);
    showDetails(undefined);
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => this.chart.draw());
  }

  /** @type {(factor: number, around?: number) => void} */
  zoom(factor, around = this.scale.low + this.span / 2) {
    const shrink = Math.max(1 / factor, SHORTEST_VIEW / this.span);
    this.show(around - (around - this.scale.low) * shrink, around + (this.scale.high - around) * shrink);
  }

  /** @type {(pixels: number) => void} */
  pan(pixels) {
    const from = this.scale.time(this.scale.from + pixels);
    this.show(from, from + this.span);
  }

  /** @type {(from: number, to: number) => void} */
  showWithMargin(from, to) {
    const margin = Math.max(to - from, SHORTEST_VIEW) / 2;
    this.show(from - margin, to + margin);
  }

  /** @type {(episode: Episode) => void} */
  showEpisode(episode) {
    this.chart.select({subject: episode, describe: () => describeEpisode(this.run, episode)});
    this.showWithMargin(episode.at, episode.at + episode.took);
    this.chart.canvas.scrollIntoView({block: 'nearest'});
  }

  /** @returns {void} */
  showSelection() {
    const target = this.chart.selectedTarget;
    if (target) this.showWithMargin(this.scale.time(target.x), this.scale.time(target.x + target.width));
  }

  /** @returns {void} */
  listenToPointers() {
    const canvas = this.chart.canvas;
    /** @type {Map<number, number>} The x of each pointer that is down. */
    const pressed = new Map();
    canvas.addEventListener('pointerdown', event => {
      canvas.setPointerCapture(event.pointerId);
      pressed.set(event.pointerId, event.offsetX);
    });
    canvas.addEventListener('lostpointercapture', event => pressed.delete(event.pointerId));
    canvas.addEventListener('pointermove', ({pointerId, offsetX: x}) => {
      if (!pressed.has(pointerId)) return;
      const last = pressed.get(pointerId);
      const other = [...pressed].find(([id]) => id !== pointerId)?.[1];
      if (other === undefined) this.pan(last - x);
      else this.zoom((Math.abs(x - other) + 10) / (Math.abs(last - other) + 10), this.scale.time(other));
      pressed.set(pointerId, x);
    });
    canvas.addEventListener('dblclick', event => this.zoom(4, this.scale.time(event.offsetX)));
    // A plain wheel still scrolls the page. A touchpad's pinch comes as a wheel with Ctrl.
    canvas.addEventListener(
      'wheel',
      event => {
        const zooms = event.ctrlKey || event.metaKey;
        if (!zooms && Math.abs(event.deltaX) <= Math.abs(event.deltaY)) return;
        event.preventDefault();
        if (zooms) this.zoom(2 ** (-clamp(event.deltaY, -40, 40) / 50), this.scale.time(event.offsetX));
        else this.pan(event.deltaX);
      },
      {passive: false},
    );
  }

  /** @returns {void} */
  listenToKeys() {
    onKeys(this.chart.canvas, {
      '+': () => this.zoom(2),
      '=': () => this.zoom(2),
      '-': () => this.zoom(0.5),
      0: () => this.show(0, this.run.end),
      ArrowLeft: () => this.pan(-100),
      ArrowRight: () => this.pan(100),
      Enter: () => this.showSelection(),
    });
  }

  /** @returns {void} */
  paint() {
    const {chart, scale, run} = this;
    const widest = Math.max(
      ...this.groups.map(({name, rows}) => chart.measure(name) * 1.2 + (rows[0].label ? 48 : 0)),
    );
    scale.from = Math.round(clamp(widest + 28, 76, Math.min(220, chart.width * 0.3)));
    scale.to = chart.width;
    const plot = {
      x: scale.from,
      y: AXIS_HEIGHT,
      width: scale.to - scale.from,
      height: chart.height - AXIS_HEIGHT - GROUP_GAP - OVERVIEW_HEIGHT,
    };

    let y = plot.y;
    const tops = this.groups.map(group => {
      const height = TimelineView.heightOf(group);
      chart.fill({x: 0, y, width: chart.width, height}, 'panel');
      y += height + GROUP_GAP;
      return y - height - GROUP_GAP + 2;
    });
    paintTimeAxis(chart, scale, plot, AXIS_HEIGHT / 2);
    this.groups.forEach((group, at) => this.paintGroup(group, tops[at], plot));

    const overview = {x: plot.x, y, width: plot.width, height: OVERVIEW_HEIGHT - 2};
    if (this.span >= run.end) return;
    const width = Math.max(4, (plot.width * this.span) / run.end);
    chart.fill(overview, 'rule');
    chart.fill(
      {...overview, x: plot.x + ((plot.width - width) * scale.low) / (run.end - this.span), width},
      'faint',
    );
  }

  /** @type {(group: RowGroup, top: number, plot: Box) => void} */
  paintGroup({name, colour, isStage, rows}, top, plot) {
    const {chart, scale, run} = this;
    const roomy = plot.x >= 130;
    const left = isStage ? 16 : colour ? 12 : 8;
    if (colour) chart.fill({x: 0, y: top - 2, width: 4, height: TimelineView.heightOf({name, rows})}, colour);
    chart.setWeight(isStage ? 400 : 600);
    const room = plot.x - left - (roomy && rows[0].label ? 48 : 6);
    chart.text(chart.fit(name, room), left, top + rows[0].height / 2, 'ink');
    chart.setWeight(400);
    let y = top;
    for (const {label, height, paint} of rows) {
      if (roomy || y > top) chart.text(label, plot.x - 8, y + height / 2, 'faint', 'right');
      const first = chart.targets.length;
      chart.within(plot, () => paint({chart, scale, run, y, height}));
      for (const target of chart.targets.slice(first)) target.row = y;
      y += height;
    }
  }
}

/**
 * @param {string} label
 * @param {() => void} action
 * @param {string} [meaning]
 * @returns {HTMLElement}
 */
function button(label, action, meaning) {
  const node = element('button', '', label);
  if (meaning) node.title = node.ariaLabel = meaning;
  node.addEventListener('click', action);
  return node;
}

/**
 * @param {TimelineView} view
 * @param {string} label
 * @param {Episode[]} episodes
 * @returns {HTMLElement | undefined} A button that shows each in turn.
 */
function tourButton(view, label, episodes) {
  let next = 0;
  return episodes.length > 0
    ? button(label, () => view.showEpisode(episodes[next++ % episodes.length]))
    : undefined;
}

/**
 * @param {Run} run
 * @returns {Episode[]} Those that had a problem, a fault or an incident, unless the one before had the same.
 */
function startsOfProblems(run) {
  /** @type {Map<string, string>} */
  const last = new Map();
  return run.episodes.filter(episode => {
    // An app that restarts alternates between compilations and executions, so each is compared with its own kind.
    const kind = `${episode.stream} ${episode.number === 0}`;
    const titles = episode.marks.filter(mark => mark.kind !== 'fallback').map(mark => mark.title);
    const trouble = problemOf(episode) + [...new Set(titles)].join();
    const isNew = trouble !== '' && trouble !== last.get(kind);
    last.set(kind, trouble);
    return isNew;
  });
}

/**
 * @param {Run} run
 * @returns {HTMLElement}
 */
function timelineLegend(run) {
  const pale = swatch(colourOf(run.devices[0].name));
  pale.style.opacity = String(PALE);
  /** @type {[Node, string][]} */
  const entries = [
    [pale, 'pale: overhead'],
    [swatch('wait'), 'waiting'],
    [swatch('faint'), 'compiling'],
  ];
  if (run.episodes.some(episode => episode.outcome || episode.late)) {
    const line = swatch('bad');
    line.style.height = '2px';
    entries.push([line, 'late, failed or wrong']);
  }
  /** @type {(colour: string) => HTMLElement} */
  const hatched = colour => coloured(element('span', 'swatch hatched'), colour);
  const interruptions = run.devices.flatMap(device => device.interruptions);
  for (const [kind, colour] of Object.entries(INTERRUPTION_COLOURS)) {
    if (interruptions.some(each => each.kind === kind)) entries.push([hatched(colour), kind]);
  }
  if (run.sampled) entries.push([hatched('overhead'), 'not drawn']);
  for (const [kind, {sign, colour}] of Object.entries(MARK_SIGNS)) {
    if (run.marks.some(mark => signKindOf(mark) === kind)) entries.push([element('span', colour, `${sign} `), kind]);
  }
  return legend(entries);
}

/**
 * @param {TimelineView} view
 * @returns {HTMLElement}
 */
function drawTimeline(view) {
  const {run} = view;
  return element(
    'section',
    '',
    element(
      'div',
      'toolbar',
      element(
        'h3',
        '',
        run.sampled ? 'Timeline of a sample' : 'Timeline',
        element('small', '', 'tap or click for details; drag to pan; pinch, Ctrl+wheel or double-click to zoom'),
      ),
      tourButton(view, 'Next trouble', startsOfProblems(run)),
      tourButton(view, 'Slowest', slowestOf(run.episodes)),
      button('−', () => view.zoom(0.5), 'Zoom out'),
      button('+', () => view.zoom(2), 'Zoom in'),
      button('Whole run', () => view.show(0, run.end)),
    ),
    view.chart.canvas,
    element('p', 'note keys', KEY_HELP),
    view.chart.selection.node,
    timelineLegend(run),
    note(run.sampling),
  );
}
