// Builds and paints the timeline's rows of executions, steps and marks. series.js has the rows that plot a
// figure over time, and timeline_view.js handles panning and zooming.

/**
 * @typedef {{chart: Chart, scale: Scale, run: Run, y: number, height: number}} Brush
 * @typedef {{label: string, height: number, paint: (brush: Brush) => void}} Row
 * @typedef {{name: string, colour?: string, isStage?: boolean, rows: Row[]}} RowGroup
 */

const MOST_LANES = 6;
const MOST_SLOTS = 16;
const NARROWEST_DETAIL = 5;
const PALE = 0.4;

/** @type {Record<string, {sign: string, colour: string}>} The sign for each kind of mark. */
const MARK_SIGNS = {
  fault: {sign: '◆', colour: 'bad'},
  died: {sign: '✕', colour: 'bad'},
  restarted: {sign: '●', colour: 'good'},
  incident: {sign: '▲', colour: 'ink'},
  fallback: {sign: '▼', colour: 'warning'},
  dropped: {sign: '○', colour: 'warning'},
  stuck: {sign: '■', colour: 'bad'},
};

/** @type {(mark: Mark) => string} A driver's death and its restart have signs of their own. */
const signKindOf = ({kind, title}) => (kind === 'incident' && Object.hasOwn(MARK_SIGNS, title) ? title : kind);

/** @type {Record<Interruption['kind'], string>} */
const INTERRUPTION_COLOURS = {hung: 'bad', down: 'ink', resetting: 'warning'};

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

/**
 * Writes the text and the duration in the box. If both do not fit, the duration is preferred.
 * @type {(chart: Chart, box: Box, text: string, time: number, colour: string) => void}
 */
function paintLabel(chart, box, text, time, colour) {
  if (box.width < 36) return;
  const label = [`${text} ${duration(time)}`.trim(), duration(time)].find(each => chart.measure(each) <= box.width - 8);
  if (label) chart.text(label, box.x + 4, box.y + box.height / 2 + 0.5, colour);
}

/**
 * @param {Brush} brush
 * @param {Interruption} interruption
 * @returns {Box | undefined}
 */
function paintInterruption(brush, interruption) {
  const {kind, at, end} = interruption;
  const box = boxOf(brush, at, end);
  if (!box) return undefined;
  brush.chart.fill(box, 'paper');
  brush.chart.hatch(box, INTERRUPTION_COLOURS[kind]);
  const label = [`${kind} ${duration(end - at)}`, kind].find(each => brush.chart.measure(each) <= box.width - 10);
  if (label) brush.chart.tag(label, box.x + 6, box.y + box.height / 2 + 0.5, INTERRUPTION_COLOURS[kind]);
  return box;
}

/**
 * Compute time is drawn solid and overheads pale. During waits, the execution's grey shows through.
 * @param {Brush} brush
 * @param {Step} step
 * @param {Target} execution
 * @returns {void}
 */
function paintStep(brush, step, execution) {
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
      paintLabel(chart, box, step.label, time, 'on-device');
    } else if (box.width > 1) {
      if (!name.endsWith('_wait')) {
        chart.fill(box, 'paper');
        chart.fill(box, colour, PALE);
      }
      paintLabel(chart, box, phaseName(step, name), time, 'ink');
    }
    chart.targets.push({...box, subject: step, partOf: execution, describe: () => describeStep(run, step)});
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
  // An execution that got stuck as the run ended has no length, and must still be seen.
  if (episode.outcome === 'stuck' && box.width < 4) [box.x, box.width] = [Math.min(box.x, brush.scale.to - 4), 4];
  const target = {...box, subject: episode, describe: () => describeEpisode(run, episode)};
  chart.targets.push(target);
  if (episode.number === 0) {
    chart.fill(box, 'faint');
    paintLabel(chart, box, 'compile', episode.took, 'paper');
  } else if (box.width < NARROWEST_DETAIL) {
    chart.fill(box, episode.outcome === 'stuck' ? 'bad' : mainColourOf(run, episode));
  } else {
    const isFrame = isPipeline(run, episode.stream);
    chart.fill(box, isFrame ? 'neutral' : 'wait', isFrame ? PALE : 1);
    if (episode.steps.length === 0) {
      paintLabel(chart, box, problemOf(episode) || nameOfEpisode(run, episode), episode.took, 'ink');
    }
    for (const step of episode.steps) paintStep(brush, step, target);
    chart.fill({...box, x: box.x + box.width - 1, width: 1}, 'paper');
  }
  for (const hang of episode.hangs) paintInterruption(brush, hang);
  if (episode.outcome || episode.late) {
    chart.fill({...box, y: box.y + box.height + 1, width: Math.max(box.width, 2), height: 2}, 'bad');
  }
}

/** @typedef {{at: number, end: number, first: number, last?: number, before: Episode}} Omission */

/**
 * Returns the times between a stream's drawn executions in which others were left out of the sample.
 * @param {Stream} stream
 * @param {Episode[]} episodes Those of the stream.
 * @returns {Omission[]}
 */
function omissionsOf(stream, episodes) {
  const drawn = episodes.filter(episode => episode.number > 0).sort((a, b) => a.number - b.number);
  if (drawn.length >= stream.executions) return [];
  return drawn.flatMap((before, at) => {
    const next = drawn[at + 1];
    const omission = {at: before.at + before.took, end: next?.at ?? stream.lastEnded, first: before.number + 1};
    if (omission.end <= omission.at || next?.number === omission.first) return [];
    return [{...omission, last: next && next.number - 1, before}];
  });
}

/**
 * Shades the omissions, so that they are not mistaken for idle time.
 * @param {Brush} brush
 * @param {Omission[]} omissions
 * @returns {void}
 */
function paintOmissions(brush, omissions) {
  const {chart, run, y} = brush;
  for (const omission of omissions) {
    const box = boxOf(brush, omission.at, omission.end);
    if (!box) continue;
    if (box.width < NARROWEST_DETAIL) {
      chart.fill(box, 'wait');
      continue;
    }
    chart.hatch(box, 'overhead');
    if (box.width > 80) chart.tag('not drawn', box.x + 6, box.y + box.height / 2 + 0.5, 'faint');
    const {first, last, before} = omission;
    chart.targets.push({
      ...box,
      subject: `${y} ${before.stream} ${first}`,
      describe: () => ({
        title: `${run.streams[before.stream].name}: left out of the sample`,
        facts: [['executions', last ? `${first} to ${last}` : `from ${first}`]],
      }),
    });
  }
}

/**
 * @param {Episode[]} episodes In the order they began.
 * @param {Omission[]} omissions
 * @returns {Row[]} Past the last lane they overlap.
 */
function laneRows(episodes, omissions) {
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
  return lanes.map((lane, at) => ({
    label: '',
    height: lanes.length > 2 ? 18 : 24,
    paint: brush => {
      if (at === 0) paintOmissions(brush, omissions);
      lane.episodes.forEach(episode => paintEpisode(brush, episode));
    },
  }));
}

/**
 * @param {Step[]} steps Those of one device.
 * @param {Omission[]} omissions Those of the streams that use the device.
 * @returns {Row[]}
 */
function slotRows(steps, omissions) {
  const count = Math.min(MOST_SLOTS, 1 + steps.reduce((most, step) => Math.max(most, step.slot), 0));
  return Array.from({length: count}, (_, slot) => {
    const own = steps.filter(step => step.slot === slot && step.label !== 'hang');
    /** @type {(brush: Brush) => void} */
    const paint = brush => {
      const {chart, scale, run} = brush;
      if (slot === 0) paintOmissions(brush, omissions);
      for (const step of own) {
        const box = boxOf(brush, step.tookSlot, step.leftSlot);
        if (!box) continue;
        if (box.width >= NARROWEST_DETAIL) box.width -= 1;
        // Anything much narrower than a pixel is drawn faintly, or a nearly idle device would look busy.
        const pixels = scale.pixel(step.leftSlot) - scale.pixel(step.tookSlot);
        chart.fill(box, colourOf(run.devices[step.device].name), clamp(0.25 + 2 * pixels, 0, 1));
        paintLabel(chart, box, run.streams[step.episode.stream].name, step.leftSlot - step.tookSlot, 'on-device');
        chart.targets.push({...box, subject: step, describe: () => describeStep(run, step)});
      }
    };
    return {label: count > 1 ? `slot ${slot}` : '', height: 24, paint};
  });
}

/**
 * Shades a device's outages and hangs in its rows of slots. A hung call may hold any slot or none, so on a
 * device with several slots the hangs get a row of their own.
 * @param {Row[]} slots
 * @param {Interruption[]} interruptions
 * @returns {Row[]}
 */
function withInterruptions(slots, interruptions) {
  /** @type {(row: Row, shown: Interruption[]) => Row} */
  const shaded = (row, shown) => ({
    ...row,
    paint: brush => {
      for (const interruption of shown) {
        const box = paintInterruption(brush, interruption);
        const describe = () => describeInterruption(brush.run, interruption);
        if (box) brush.chart.targets.push({...box, subject: `${brush.y} ${interruption.at}`, describe});
      }
      row.paint(brush);
    },
  });
  if (slots.length === 1) return [shaded(slots[0], interruptions)];
  const hangs = interruptions.filter(({kind}) => kind === 'hung');
  const outages = interruptions.filter(({kind}) => kind !== 'hung');
  const hangRows = hangs.length > 0 ? [shaded({label: 'hangs', height: 24, paint: () => {}}, hangs)] : [];
  return [...slots.map(row => shaded(row, outages)), ...hangRows];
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
      const x = clamp(scale.pixel(mark.at), scale.from + 5, scale.to - 5) + 11 * (stacked.get(mark.at) ?? 0);
      const kind = signKindOf(mark);
      if (x - lastDrawn.get(kind) < 3) continue;
      stacked.set(mark.at, (stacked.get(mark.at) ?? 0) + 1);
      lastDrawn.set(kind, x);
      chart.text(MARK_SIGNS[kind].sign, x, y + height / 2, MARK_SIGNS[kind].colour, 'center');
      chart.targets.push({x: x - 3, y, width: 6, height, subject: mark, describe: () => describeMark(run, mark)});
    }
  };
  marks.sort((a, b) => a.at - b.at);
  return marks.length > 0 ? [{label: '', height: 14, paint}] : [];
}

/**
 * @param {Run} run
 * @returns {RowGroup[]} The streams with their stages, the devices that anything happened to, and the phone.
 */
function rowGroupsOf(run) {
  const steps = run.episodes.flatMap(episode => episode.steps);
  const episodes = run.streams.map((_, at) => run.episodes.filter(episode => episode.stream === at));
  const omissions = run.streams.map((stream, at) => omissionsOf(stream, episodes[at]));
  const streams = [...run.streams.keys()]
    .sort((a, b) => (run.streams[a].pipeline ?? a) - (run.streams[b].pipeline ?? b) || a - b)
    .map(at => {
      const stream = run.streams[at];
      const isStage = stream.pipeline !== undefined;
      const hasFrameRate = !isStage && (isPipeline(run, at) || stream.dropped > 0 || run.temperatures);
      const rows = [
        ...laneRows(episodes[at], omissions[at]),
        ...markRows(run.marks.filter(mark => mark.device === undefined && mark.stream === at)),
        ...(isStage ? [] : latencyRows(stream, episodes[at])),
        ...(hasFrameRate ? frameRateRows(stream) : []),
      ];
      return {name: shortNameOf(run, stream), isStage, rows};
    });
  const devices = run.devices.flatMap((device, at) => {
    const marks = run.marks.filter(mark => mark.device === at);
    if (device.load.length === 0 && marks.length === 0) return [];
    const own = steps.filter(step => step.device === at);
    const ownOmissions = omissions.flat().filter(({before}) => before.steps.some(step => step.device === at));
    const rows = [
      ...withInterruptions(slotRows(own, ownOmissions), device.interruptions),
      ...markRows(marks),
      ...(run.sampled ? loadRows(device) : []),
      ...heatRows(device),
    ];
    return [{name: device.name, colour: colourOf(device.name), rows}];
  });
  const phone = run.temperatures?.length > 0 ? [{name: 'temperature', rows: [temperatureRow(run)]}] : [];
  return [...streams, ...devices, ...phone];
}
