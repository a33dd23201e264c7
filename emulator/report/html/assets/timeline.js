// Builds and paints the timeline's rows. timeline_view.js handles panning and zooming.

/**
 * @typedef {{chart: Chart, scale: Scale, run: Run, y: number, height: number}} Brush
 * @typedef {{label: string, height: number, paint: (brush: Brush) => void}} Row
 * @typedef {{name: string, colour?: string, rows: Row[]}} RowGroup
 */

const MOST_LANES = 6;
const MOST_SLOTS = 16;
const NARROWEST_DETAIL = 5;
const PALE = 0.4;

/** @type {Record<Mark['kind'], {sign: string, colour: string, outline: [number, number][]}>} */
const MARK_SHAPES = {
  fault: {
    sign: '◆',
    colour: 'bad',
    outline: [
      [0, -5],
      [5, 0],
      [0, 5],
      [-5, 0],
    ],
  },
  incident: {
    sign: '▲',
    colour: 'ink',
    outline: [
      [0, -5],
      [5, 4],
      [-5, 4],
    ],
  },
  fallback: {
    sign: '▼',
    colour: 'warning',
    outline: [
      [0, 4],
      [4, -3],
      [-4, -3],
    ],
  },
  stuck: {
    sign: '■',
    colour: 'bad',
    outline: [
      [-4, -4],
      [4, -4],
      [4, 4],
      [-4, 4],
    ],
  },
};

/**
 * @param {Brush} brush
 * @param {number} from
 * @param {number} to
 * @returns {Box | undefined} What shows of that time in the row, at least a pixel wide.
 */
function boxOf({scale, y, height}, from, to) {
  if (to < scale.low || from > scale.high) return undefined;
  const x = scale.pixel(Math.max(from, scale.low));
  return {x, y: y + 2, width: Math.max(1, scale.pixel(Math.min(to, scale.high)) - x), height: height - 4};
}

/** @type {(chart: Chart, box: Box, text: string, colour: string) => void} */
function paintLabel(chart, box, text, colour) {
  if (box.width < 36 || chart.measure(text) > box.width - 8) return;
  chart.text(text, box.x + 4, box.y + box.height / 2 + 0.5, colour);
}

/**
 * Compute time is drawn solid and overheads pale. During waits, the execution's grey shows through.
 * @param {Brush} brush
 * @param {Step} step
 * @returns {void}
 */
function paintStep(brush, step) {
  const {chart, run} = brush;
  const colour = colourOf(run.devices[step.device].name);
  let at = step.at;
  run.phases.forEach((name, phase) => {
    const time = step.phases[phase];
    const box = time > 0 && boxOf(brush, at, at + time);
    at += time;
    // A fenced step waits while earlier ones run, and must not hide them.
    if (!box || (name === 'fence_wait' && step !== step.episode.steps[0])) return;
    if (name === 'compute') {
      chart.fill(box, colour);
      paintLabel(chart, box, step.label, 'on-device');
    } else if (box.width > 1) {
      if (!name.endsWith('_wait')) {
        chart.fill(box, 'paper');
        chart.fill(box, colour, PALE);
      }
      paintLabel(chart, box, name.replace('_', ' '), 'ink');
    }
    chart.targets.push({...box, describe: () => describeStep(run, step)});
  });
}

/**
 * @param {Brush} brush
 * @param {Episode} episode
 * @returns {void}
 */
function paintEpisode(brush, episode) {
  const {chart, run} = brush;
  const box = boxOf(brush, episode.at, episode.at + episode.took);
  if (!box) return;
  chart.targets.push({...box, describe: () => describeEpisode(run, episode)});
  if (episode.number === 0) {
    chart.fill(box, 'faint');
    paintLabel(chart, box, 'compile', 'paper');
  } else if (box.width < NARROWEST_DETAIL) {
    chart.fill(box, mainColourOf(run, episode));
  } else {
    chart.fill(box, 'wait');
    if (episode.steps.length === 0) paintLabel(chart, box, problemOf(episode), 'ink');
    for (const step of episode.steps) paintStep(brush, step);
    chart.fill({...box, x: box.x + box.width - 1, width: 1}, 'paper');
  }
  if (episode.outcome || episode.late) {
    chart.fill({...box, y: box.y + box.height + 1, width: Math.max(box.width, 2), height: 2}, 'bad');
  }
}

/**
 * @param {Episode[]} episodes In the order they began.
 * @returns {Row[]} Past the last lane they overlap.
 */
function laneRows(episodes) {
  /** @type {{freeAt: number, episodes: Episode[]}[]} */
  const lanes = [{freeAt: 0, episodes: []}];
  for (const episode of episodes) {
    let lane = lanes.find(each => each.freeAt <= episode.at);
    if (!lane && lanes.length < MOST_LANES) lanes.push((lane = {freeAt: 0, episodes: []}));
    lane ??= lanes.reduce((a, b) => (b.freeAt < a.freeAt ? b : a));
    lane.freeAt = Math.max(lane.freeAt, episode.at + episode.took);
    // Of two executions that overlap, the later is still waiting, so it is drawn beneath.
    lane.episodes.unshift(episode);
  }
  return lanes.map(lane => ({
    label: '',
    height: lanes.length > 2 ? 18 : 24,
    paint: brush => lane.episodes.forEach(episode => paintEpisode(brush, episode)),
  }));
}

/**
 * @param {Step[]} steps Of one device.
 * @returns {Row[]}
 */
function slotRows(steps) {
  const count = Math.min(MOST_SLOTS, 1 + steps.reduce((most, step) => Math.max(most, step.slot), 0));
  return Array.from({length: count}, (_, slot) => {
    const own = steps.filter(step => step.slot === slot);
    /** @type {(brush: Brush) => void} */
    const paint = brush => {
      const {chart, scale, run} = brush;
      for (const step of own) {
        const box = boxOf(brush, step.tookSlot, step.leftSlot);
        if (!box) continue;
        if (box.width >= NARROWEST_DETAIL) box.width -= 1;
        // Anything much narrower than a pixel is drawn faintly, or a nearly idle device would look busy.
        const pixels = scale.pixel(step.leftSlot) - scale.pixel(step.tookSlot);
        chart.fill(box, colourOf(run.devices[step.device].name), clamp(0.25 + 2 * pixels, 0, 1));
        paintLabel(chart, box, run.streams[step.episode.stream].name, 'on-device');
        chart.targets.push({...box, describe: () => describeStep(run, step)});
      }
    };
    return {label: count > 1 ? `slot ${slot}` : '', height: 24, paint};
  });
}

/**
 * @param {Mark[]} marks
 * @returns {Row[]} One, or none if there are no marks.
 */
function markRows(marks) {
  /** @type {(brush: Brush) => void} */
  const paint = ({chart, scale, run, y, height}) => {
    /** @type {Map<number, number>} */
    const stacked = new Map();
    /** @type {Map<string, number>} */
    const lastDrawn = new Map();
    for (const mark of marks) {
      if (mark.at < scale.low || mark.at > scale.high) continue;
      // Simultaneous marks, such as a crash and the death that it causes, are drawn side by side.
      const x = clamp(scale.pixel(mark.at), scale.from + 5, scale.to - 5) + 9 * (stacked.get(mark.at) ?? 0);
      if (x - lastDrawn.get(mark.kind) < 3) continue;
      stacked.set(mark.at, (stacked.get(mark.at) ?? 0) + 1);
      lastDrawn.set(mark.kind, x);
      const {colour, outline} = MARK_SHAPES[mark.kind];
      chart.line(
        [...outline, outline[0]].map(([dx, dy]) => [x + dx, y + height / 2 + dy]),
        'panel',
      );
      chart.use(colour);
      chart.context.fill();
      chart.targets.push({x: x - 2, y, width: 4, height, describe: () => describeMark(run, mark)});
    }
  };
  marks.sort((a, b) => a.at - b.at);
  return marks.length > 0 ? [{label: '', height: 14, paint}] : [];
}

/**
 * @param {string} label
 * @param {Device} device
 * @param {number[]} shares For each period. A negative one is not known.
 * @param {string} colour
 * @returns {Row[]} One, or none if all are zero.
 */
function levelRows(label, device, shares, colour) {
  const full = Math.max(1, ...shares);
  /** @type {(brush: Brush) => void} */
  const paint = brush =>
    shares.forEach((share, at) => {
      const box = share > 0 && boxOf(brush, at * device.period, (at + 1) * device.period);
      if (!box) return;
      const [left, right] = [Math.round(box.x), Math.round(box.x + box.width)];
      const height = Math.max(1, (box.height * share) / full);
      brush.chart.fill({x: left, y: box.y + box.height - height, width: right - left, height}, colour, 0.55);
      brush.chart.targets.push({
        ...box,
        describe: () => ({
          title: `${device.name}: ${label} ${(100 * share).toFixed(1)}%`,
          facts: [
            ['from', moment(at * device.period)],
            ['for', duration(device.period)],
          ],
        }),
      });
    });
  return shares.some(share => share > 0) ? [{label, height: 28, paint}] : [];
}

/**
 * @param {Run} run
 * @returns {RowGroup[]} The streams, and then the devices that anything happened to.
 */
function rowGroupsOf(run) {
  const steps = run.episodes.flatMap(episode => episode.steps);
  const streams = run.streams.map(({name}, at) => ({
    name,
    rows: [
      ...laneRows(run.episodes.filter(episode => episode.stream === at)),
      ...markRows(run.marks.filter(mark => mark.device === undefined && mark.stream === at)),
    ],
  }));
  const devices = run.devices.flatMap((device, at) => {
    const marks = run.marks.filter(mark => mark.device === at);
    if (device.load.length === 0 && marks.length === 0) return [];
    const colour = colourOf(device.name);
    const rows = [
      ...slotRows(steps.filter(step => step.device === at)),
      ...markRows(marks),
      ...levelRows('load', device, run.sampled ? device.load : [], colour),
      ...levelRows('heat', device, device.heat, 'bad'),
    ];
    return [{name: device.name, colour, rows}];
  });
  return [...streams, ...devices];
}
