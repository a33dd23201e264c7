// Builds the timeline's rows that plot a figure over time: latency, frame rate, load, heat and temperature.
// They share the timeline's axis, and so they pan and zoom with it.

const SERIES_HEIGHT = 60;
const SERIES_MARGIN = 7;

/** @type {(brush: Brush, low: number, high: number) => Scale} */
const verticalScale = ({y, height}, low, high) => new Scale(low, high, y + height - SERIES_MARGIN, y + SERIES_MARGIN);

/**
 * Draws a line across the row at each level, and labels those that have room.
 * @param {Brush} brush
 * @param {[y: number, label: string][]} levels From the bottom up.
 * @param {boolean} [areLimits] Limits are dashed and labelled on the right, unlike the lines of the scale.
 * @returns {void}
 */
function paintLevels({chart, scale}, levels, areLimits = false) {
  let labelled = Infinity;
  for (const [level, label] of levels) {
    const y = Math.round(level) + 0.5;
    if (areLimits) chart.line([[scale.from, y], [scale.to, y]], 'bad', [3, 3]);
    if (labelled - y <= FONT_SIZE) continue;
    labelled = y;
    if (areLimits) chart.tag(label, scale.to - 4, y, 'bad', 'right');
    else chart.tag(label, scale.from + 4, y, 'faint');
  }
}

/**
 * Draws each period's range from mean to maximum latency. It is used when the dots are only a sample.
 * @type {(brush: Brush, stream: Stream, up: Scale) => void}
 */
function paintLatencyPeriods(brush, stream, up) {
  const {chart} = brush;
  for (const period of stream.periods) {
    const [from, count, troubled, mean, max] = period;
    const across = boxOf(brush, from, from + stream.period);
    if (!across) continue;
    const box = {...across, y: up.pixel(max), height: up.pixel(mean) - up.pixel(max)};
    chart.fill(box, 'neutral', 0.3);
    chart.fill({...box, y: up.pixel(mean) - 1, height: 2}, 'neutral');
    chart.targets.push({
      ...box,
      subject: period,
      describe: () => ({
        title: `${stream.name}: ${countOf(count, 'execution')} from ${moment(from)}`,
        facts: [
          ['mean', duration(mean)],
          ['max', duration(max)],
          ['with problems', troubled ? String(troubled) : ''],
        ],
      }),
    });
  }
}

/**
 * @param {Stream} stream
 * @param {Episode[]} episodes Those of the stream.
 * @returns {Row[]} One, or none if the stream has fewer than two results.
 */
function latencyRows(stream, episodes) {
  const results = episodes.filter(hasLatency);
  const sampled = results.length < stream.count;
  // The sample favours executions with problems, so drawing all its dots would misrepresent the spread.
  const dots = sampled ? [...new Set([...slowestOf(results), ...results.filter(each => each.outcome)])] : results;
  /** @type {(brush: Brush) => void} */
  const paint = brush => {
    const {chart, scale, run} = brush;
    const {from, to} = verticalScale(brush, 0, 1);
    const up = latencyScale(stream, from, to);
    if (sampled) paintLatencyPeriods(brush, stream, up);
    for (const episode of dots) {
      const ended = episode.at + episode.took;
      if (ended < scale.low || ended > scale.high) continue;
      const [x, y] = [scale.pixel(ended), clamp(up.pixel(episode.took), to, from)];
      const dot = {x: x - 1.5, y: y - 1.5, width: 3, height: 3};
      if (episode.outcome) chart.text('✕', x, y, 'bad', 'center');
      else chart.fill(dot, mainColourOf(run, episode), 0.9);
      const subject = `latency ${episode.stream} ${episode.number}`;
      chart.targets.push({...dot, subject, describe: () => describeEpisode(run, episode)});
    }
    paintLevels(brush, [stream.min, stream.max].map(time => [up.pixel(time), duration(time)]));
    if (stream.deadline >= up.low && stream.deadline <= up.high) {
      paintLevels(brush, [[up.pixel(stream.deadline), 'deadline']], true);
    }
  };
  return stream.count > 1 ? [{label: 'latency', height: SERIES_HEIGHT, paint}] : [];
}

/**
 * @typedef {{at: number, length: number, value: number, describe: () => Details}} Bar
 * @param {string} label
 * @param {Bar[]} bars
 * @param {{full: number, fullLabel: string, colour: string, height: number}} style
 * @returns {Row[]} One, or none if all are zero.
 */
function barRows(label, bars, {full, fullLabel, colour, height}) {
  /** @type {(brush: Brush) => void} */
  const paint = brush => {
    for (const bar of bars) {
      const box = boxOf(brush, bar.at, bar.at + bar.length);
      if (!box) continue;
      const [left, right] = [Math.round(box.x), Math.round(box.x + box.width)];
      const tall = bar.value > 0 ? Math.max(1, (box.height * bar.value) / full) : 0;
      brush.chart.fill({x: left, y: box.y + box.height - tall, width: right - left, height: tall}, colour, 0.55);
      brush.chart.targets.push({...box, subject: bar, describe: bar.describe});
    }
    paintLevels(brush, [[brush.y + SERIES_MARGIN + 1, fullLabel]]);
  };
  return bars.some(bar => bar.value > 0) ? [{label, height, paint}] : [];
}

/** @type {(stream: Stream) => Row[]} */
function frameRateRows(stream) {
  const fpsText = (/** @type {number} */ fps) => `${Number(fps.toPrecision(3))} fps`;
  const bars = stream.frameRate.map(([at, length, results, dropped]) => {
    const value = (1e9 * results) / length;
    /** @type {Details['facts']} */
    const facts = [['from', moment(at)], ['for', duration(length)], ['dropped', dropped ? String(dropped) : '']];
    return {at, length, value, describe: () => ({title: `${stream.name}: ${fpsText(value)}`, facts})};
  });
  const full = Math.max(...bars.map(bar => bar.value));
  return barRows('frame rate', bars, {full, fullLabel: fpsText(full), colour: 'neutral', height: 44});
}

/** @type {(share: number) => string} */
const percentText = share => `${Number((100 * share).toFixed(1))}%`;

/** @type {(device: Device) => Row[]} */
function loadRows({name, load, period}) {
  const bars = load.map((value, at) => ({
    at: at * period,
    length: period,
    value,
    describe: () => ({
      title: `${name}: load ${percentText(value)}`,
      facts: [['from', moment(at * period)], ['for', duration(period)]],
    }),
  }));
  return barRows('load', bars, {full: 1, fullLabel: '100%', colour: colourOf(name), height: 30});
}

/**
 * Returns a row that joins the points with a line, below or between the thresholds of throttling.
 * @param {{label: string, title: string, points: [time: number, value: number][], thresholds: number[],
 *          format: (value: number) => string}} curve
 * @returns {Row}
 */
function curveRow({label, title, points, thresholds, format}) {
  const values = points.map(([, value]) => value);
  const [lowest, highest] = [Math.min(...values), Math.max(...values)];
  // The first threshold that was not reached shows how much room was left. Later ones would flatten the curve.
  const top = thresholds.find(threshold => threshold > highest) ?? highest;
  const shown = thresholds.filter(threshold => threshold >= lowest && threshold <= top);
  /** @type {(brush: Brush) => void} */
  const paint = brush => {
    const {chart, scale, y, height} = brush;
    const up = verticalScale(brush, lowest, Math.max(top, lowest + 1e-6));
    const visible = points.filter(
      (_, at) => (points[at + 1]?.[0] ?? Infinity) >= scale.low && (points[at - 1]?.[0] ?? 0) <= scale.high,
    );
    /** @type {[number, number][]} */
    const line = visible.map(([time, value]) => [scale.pixel(time), up.pixel(value)]);
    chart.line(line, 'bad');
    chart.context.lineTo(line.at(-1)[0], y + height);
    chart.context.lineTo(line[0][0], y + height);
    chart.use('bad', 0.15);
    chart.context.fill();
    visible.forEach((point, at) => {
      const [from, to] = [line[at][0], line[at + 1]?.[0] ?? line[at][0]].map(x => clamp(x, scale.from, scale.to));
      const describe = () => ({title: `${title} ${format(point[1])}`, facts: [['at', moment(point[0])]]});
      chart.targets.push({x: from, y: y + 2, width: to - from, height: height - 4, subject: point, describe});
    });
    paintLevels(brush, [lowest, highest].map(value => [up.pixel(value), format(value)]));
    paintLevels(brush, shown.map(value => [up.pixel(value), `throttles at ${format(value)}`]), true);
  };
  return {label, height: SERIES_HEIGHT, paint};
}

/** @type {(device: Device) => Row[]} A device's heat is known only in the periods in which a step began. */
function heatRows({name, heat, period, thresholds = []}) {
  const points = heat.flatMap((value, at) => (value < 0 ? [] : [[at * period, value]]));
  if (!heat.some(value => value > 0)) return [];
  return [curveRow({label: 'heat', title: `${name}: heat`, points, thresholds, format: percentText})];
}

/** @type {(run: Run) => Row} */
const temperatureRow = ({temperatures: points, thresholds}) => ({
  ...curveRow({label: '', title: 'The phone:', points, thresholds, format: value => `${value.toFixed(1)} °C`}),
  height: 80,
});
