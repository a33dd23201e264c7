// Draws each stream's latency, both as a distribution and over time.

const LATENCY_CHART_HEIGHT = 160;
const WIDEST_LINEAR_RATIO = 8;

/**
 * Returns a logarithmic scale if a long tail would otherwise flatten the other values.
 * @param {Stream} stream
 * @param {number} from
 * @param {number} to
 * @returns {Scale}
 */
function latencyScale({min, max}, from, to) {
  if (min > 0 && max > WIDEST_LINEAR_RATIO * min) return new Scale(min / 1.3, max * 1.3, from, to, true);
  const margin = Math.max((max - min) / 12, min - 0.8 * max, 1);
  return new Scale(Math.max(0, min - margin), max + margin, from, to);
}

/** @type {(scale: Scale) => string} */
const scaleRemark = scale => (scale.logarithmic ? ', on a log scale' : '');

/**
 * @param {Chart} chart
 * @param {Stream} stream
 * @returns {void}
 */
function paintDistribution(chart, stream) {
  const plot = {x: 0, y: 36, width: chart.width, height: chart.height - 56};
  const bottom = plot.y + plot.height;
  const scale = latencyScale(stream, plot.x, plot.x + plot.width);
  chart.text(`Executions by latency${scaleRemark(scale)}`, 0, 9, 'faint');
  paintTimeAxis(chart, scale, plot, bottom + 11);

  // Latencies are rounded to 1 part in 512, so narrower bars would have empty ones between them.
  const narrowest = 4 * (scale.pixel(stream.max) - scale.pixel((stream.max * 511) / 512));
  const counts = Array(Math.max(1, Math.floor(plot.width / Math.max(9, narrowest)))).fill(0);
  const width = plot.width / counts.length;
  for (const [latency, count] of stream.latencies) {
    const x = scale.pixel(Math.max(latency, stream.min));
    counts[clamp(Math.floor(x / width), 0, counts.length - 1)] += count;
  }
  const most = Math.max(...counts);
  counts.forEach((count, at) => {
    if (count === 0) return;
    const height = Math.max(3, (plot.height * count) / most);
    const column = {...plot, x: at * width, width: width - 1};
    chart.fill({...column, y: bottom - height, height}, 'neutral');
    chart.targets.push({
      ...column,
      describe: () => ({
        title: `${duration(scale.time(at * width))} to ${duration(scale.time((at + 1) * width))}`,
        facts: [[countOf(count, 'execution'), `${((100 * count) / stream.count).toPrecision(3)}%`]],
      }),
    });
  });
  chart.fill({...plot, y: bottom, height: 1}, 'wait');
  paintLandmarks(chart, stream, scale, plot);
}

/**
 * Marks the percentiles and the deadline. Marks that are very close share a label.
 * @type {(chart: Chart, stream: Stream, scale: Scale, plot: Box) => void}
 */
function paintLandmarks(chart, stream, scale, plot) {
  /** @type {[string, number][]} */
  const landmarks = [
    ['p50', stream.p50],
    ['p99', stream.p99],
    ['deadline', stream.deadline],
  ];
  /** @type {{text: string, x: number}[]} */
  const labels = [];
  for (const [name, time] of landmarks
    .filter(([, at]) => at >= scale.low && at <= scale.high)
    .sort((a, b) => a[1] - b[1])) {
    const x = Math.round(scale.pixel(time)) + 0.5;
    chart.line(
      [
        [x, plot.y - 3],
        [x, plot.y + plot.height],
      ],
      name === 'deadline' ? 'bad' : 'ink',
      [3, 3],
    );
    const last = labels.at(-1);
    if (last && x - last.x < chart.measure(`${last.text} ${name}`) / 2 + 4) last.text += `, ${name}`;
    else labels.push({text: name, x});
  }
  for (const {text, x} of labels) {
    const half = chart.measure(text) / 2;
    chart.text(text, clamp(x, half, chart.width - half), plot.y - 10, 'ink', 'center');
  }
}

/**
 * Draws each period's range from mean to maximum latency. It is used when the dots are only a sample.
 * @type {(chart: Chart, stream: Stream, across: Scale, up: Scale) => void}
 */
function paintPeriods(chart, stream, across, up) {
  for (const [from, count, troubled, mean, max] of stream.periods) {
    const x = Math.round(across.pixel(from));
    const width = Math.max(1, Math.round(across.pixel(from + stream.period)) - x);
    const box = {x, y: up.pixel(max), width, height: up.pixel(mean) - up.pixel(max)};
    chart.fill(box, 'neutral', 0.3);
    chart.fill({x, y: up.pixel(mean) - 1, width, height: 2}, 'neutral');
    chart.targets.push({
      ...box,
      describe: () => ({
        title: `${countOf(count, 'execution')} from ${moment(from)}`,
        facts: [
          ['mean', duration(mean)],
          ['max', duration(max)],
          ['with problems', troubled ? String(troubled) : ''],
        ],
      }),
    });
  }
}

/** @type {(chart: Chart, plot: Box, y: number) => void} */
function paintDeadline(chart, plot, y) {
  chart.line(
    [
      [plot.x, y],
      [plot.x + plot.width, y],
    ],
    'bad',
    [3, 3],
  );
  chart.fill(
    {x: plot.x + 1, y: y + 2, width: chart.measure('deadline') + 6, height: FONT_SIZE + 1},
    'paper',
    0.85,
  );
  chart.text('deadline', plot.x + 4, y + 8, 'bad');
}

/**
 * @param {Chart} chart
 * @param {TimelineView} view
 * @param {Stream} stream
 * @param {Episode[]} episodes
 * @returns {void}
 */
function paintCourse(chart, view, stream, episodes) {
  const {run} = view;
  const plot = {x: 58, y: 24, width: chart.width - 62, height: chart.height - 44};
  const across = new Scale(0, run.end, plot.x, plot.x + plot.width);
  const up = latencyScale(stream, plot.y + plot.height, plot.y);
  const sampled = episodes.length < stream.count;
  const title = `Latency over time${scaleRemark(up)}${sampled ? ': mean to max, and the slowest' : ''}`;
  chart.text(chart.fit(title, chart.width), 0, 9, 'faint');
  paintTimeAxis(chart, across, plot, plot.y + plot.height + 11);
  for (const [y, label] of up.ticks(22)) {
    chart.fill({...plot, y: Math.round(y), height: 1}, 'rule');
    chart.text(label, plot.x - 6, y, 'faint', 'right');
  }
  if (sampled) paintPeriods(chart, stream, across, up);
  // The sample favours executions with problems, so drawing all its dots would misrepresent the spread.
  const dots = sampled ? [...slowestOf(episodes), ...episodes.filter(episode => episode.outcome)] : episodes;
  for (const episode of dots) {
    const [x, y] = [across.pixel(episode.at + episode.took), up.pixel(episode.took)];
    if (episode.outcome) {
      chart.line(
        [
          [x - 3, y - 3],
          [x + 3, y + 3],
          [x, y],
          [x - 3, y + 3],
          [x + 3, y - 3],
        ],
        'bad',
      );
    } else {
      chart.fill({x: x - 1.5, y: y - 1.5, width: 3, height: 3}, mainColourOf(run, episode), 0.9);
    }
    chart.targets.push({
      x,
      y,
      width: 0,
      height: 0,
      describe: () => describeEpisode(run, episode),
      pick: () => view.showEpisode(episode),
    });
  }
  if (stream.deadline >= up.low && stream.deadline <= up.high) {
    paintDeadline(chart, plot, Math.round(up.pixel(stream.deadline)) + 0.5);
  }
}

/**
 * @param {TimelineView} view
 * @returns {HTMLElement | undefined}
 */
function drawLatencies(view) {
  const {streams, episodes} = view.run;
  const panels = streams
    .filter(stream => stream.count > 0)
    .map((stream, position) => {
      const figures = `p50 ${duration(stream.p50)}, p99 ${duration(stream.p99)}, max ${duration(stream.max)}`;
      return panel(position, [stream.name, element('small', '', figures)], () => {
        const own = episodes.filter(episode => streams[episode.stream] === stream && hasLatency(episode));
        const distribution = new Chart(`Latency of ${stream.name}: ${figures}`, LATENCY_CHART_HEIGHT, chart =>
          paintDistribution(chart, stream),
        );
        const course = new Chart(`Latency of ${stream.name} over time`, LATENCY_CHART_HEIGHT, chart =>
          paintCourse(chart, view, stream, own),
        );
        course.canvas.addEventListener('click', event => course.targetAt(event)?.pick?.());
        return [element('div', 'charts', distribution.canvas, course.canvas)];
      });
    });
  if (panels.length === 0) return undefined;
  return element(
    'section',
    '',
    element('h3', '', 'Latency'),
    ...panels,
    note(
      'A dot has the colour of the device that did most of the work. ' +
        'A cross marks a failed or wrong execution. Click one to see it on the timeline.',
    ),
  );
}
