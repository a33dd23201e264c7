// Draws the distribution of each stream's latency.

const LATENCY_CHART_HEIGHT = 130;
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
      subject: `column ${at}`,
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
 * @param {Run} run
 * @returns {HTMLElement | undefined}
 */
function drawLatencies(run) {
  const panels = run.streams
    .filter(stream => stream.count > 0)
    .map((stream, position) => {
      const figures = `p50 ${duration(stream.p50)}, p99 ${duration(stream.p99)}, max ${duration(stream.max)}`;
      return panel(position, [stream.name, element('small', '', figures)], () => {
        const chart = new Chart(`Latency of ${stream.name}: ${figures}`, LATENCY_CHART_HEIGHT, () =>
          paintDistribution(chart, stream),
        );
        onKeys(chart.canvas, {ArrowRight: () => chart.selectInRow(1), ArrowLeft: () => chart.selectInRow(-1)});
        return [chart.canvas, chart.selection.node];
      });
    });
  return panels.length > 0 ? element('section', '', element('h3', '', 'Latency'), ...panels) : undefined;
}
