// Decodes a run as run_history.cpp writes it, and describes its parts in words.

/**
 * @typedef {{name: string, deadline?: number, min: number, p50: number, p99: number, max: number,
 *            count: number, latencies: [latency: number, count: number][], period: number,
 *            periods: [from: number, count: number, troubled: number, mean: number, max: number][],
 *            frameRate: [from: number, length: number, results: number, dropped: number][],
 *            executions: number, dropped: number, lastEnded: number, pipeline?: number}} Stream
 *   `pipeline` is set for a stage, and is the position of the stream that it belongs to.
 * @typedef {{kind: 'hung' | 'down' | 'resetting', at: number, end: number, ended: boolean, device: number,
 *            stream?: number, number?: number, call?: string}} Interruption
 * @typedef {{name: string, period: number, load: number[], heat: number[], thresholds?: number[],
 *            interruptions: Interruption[]}} Device
 * @typedef {{kind: 'fault' | 'incident' | 'fallback' | 'stuck' | 'dropped', at: number, device?: number,
 *            stream: number, number: number, title: string, detail: string}} Mark
 * @typedef {{episode: Episode, device: number, slot: number, label: string, waitedFor: number, at: number,
 *            tookSlot: number, leftSlot: number, end: number, phases: number[]}} Step
 * @typedef {{stream: number, number: number, at: number, took: number, outcome?: string, neverRan?: boolean,
 *            fellBack?: boolean, late?: boolean, retries?: number, detail?: string, after?: number,
 *            frame?: number, steps: Step[], runs: Episode[], hangs: Interruption[], marks: Mark[]}} Episode
 *   Number 0 is a compilation. A frame of a pipeline has no steps, but has the `runs` of its stages.
 * @typedef {{end: number, sampled: boolean, sampling: string, streams: Stream[], devices: Device[],
 *            episodes: Episode[], marks: Mark[], labels: string[], phases: string[],
 *            temperatures?: [time: number, celsius: number][], thresholds?: number[],
 *            pipelines: Set<number>}} Run
 */

/**
 * Turns each step from a list of numbers into a Step.
 * @param {any} run
 * @returns {Run}
 */
function unpackRun(run) {
  /** @type {(phases: number[], name: string) => number} */
  const before = (phases, name) => phases.slice(0, run.phases.indexOf(name)).reduce((a, b) => a + b, 0);
  for (const episode of run.episodes) {
    episode.steps = episode.steps.map((/** @type {number[]} */ numbers) => {
      const [device, slot, label, waitedFor, offset, ...phases] = numbers;
      const at = episode.at + offset;
      const leftSlot = at + before(phases, 'transfer_out');
      return {
        episode,
        device,
        slot,
        label: run.labels[label],
        waitedFor,
        at,
        phases,
        tookSlot: at + before(phases, 'compile'),
        leftSlot,
        end: leftSlot + phases.at(-1),
      };
    });
  }
  run.end = Math.max(run.end, 10);
  run.pipelines = new Set(run.streams.map(stream => stream.pipeline));
  linkEpisodes(run);
  return run;
}

/**
 * Gives each episode its marks and hangs, and each frame the runs of its stages.
 * @param {Run} run
 * @returns {void}
 */
function linkEpisodes(run) {
  /** @type {Map<string, Episode[]>} */
  const numbered = new Map();
  for (const episode of run.episodes) {
    Object.assign(episode, {runs: [], hangs: [], marks: []});
    const key = `${episode.stream} ${episode.number}`;
    if (!numbered.has(key)) numbered.set(key, []);
    numbered.get(key).push(episode);
  }
  // All of a stream's compilations have the number 0, so they are told apart by time.
  /** @type {(event: {stream?: number, number?: number, at: number}) => Episode | undefined} */
  const episodeOf = ({stream, number, at}) =>
    numbered.get(`${stream} ${number}`)?.findLast(each => number > 0 || (each.at <= at && at <= each.at + each.took));

  for (const mark of run.marks) episodeOf(mark)?.marks.push(mark);
  run.devices.forEach(({interruptions}, device) => {
    for (const interruption of interruptions) {
      interruption.device = device;
      episodeOf(interruption)?.hangs.push(interruption);
    }
  });
  for (const episode of run.episodes.filter(each => each.frame)) {
    const stream = run.streams[episode.stream].pipeline;
    episodeOf({stream, number: episode.frame, at: episode.at})?.runs.push(episode);
  }
}

/** @type {(run: Run, stream: number) => boolean} */
const isPipeline = (run, stream) => run.pipelines.has(stream);

/** @type {(run: Run, stream: Stream) => string} The name of a stage is given without its pipeline's. */
const shortNameOf = (run, {name, pipeline}) =>
  pipeline === undefined ? name : name.slice(run.streams[pipeline].name.length + 1);

/** @type {(step: Step, phase: string) => string} The simulation records a hang as a step's compute time. */
const phaseName = (step, phase) => (phase === 'compute' && step.label === 'hang' ? 'hung' : phase.replace('_', ' '));

/** @type {(episode: Episode) => string} */
const problemOf = episode =>
  [episode.outcome, episode.fellBack && 'fell back', episode.late && 'late'].filter(Boolean).join(', ');

/** @type {(episode: Episode) => boolean} */
const hasLatency = episode => episode.number > 0 && !episode.neverRan && episode.outcome !== 'stuck';

/** @type {(episodes: Episode[]) => Episode[]} */
const slowestOf = episodes =>
  episodes
    .filter(hasLatency)
    .sort((a, b) => b.took - a.took)
    .slice(0, 10);

/**
 * @param {Run} run
 * @param {Episode} episode
 * @returns {string} The colour of the device that it held for longest.
 */
function mainColourOf(run, episode) {
  if (episode.steps.length === 0) return isPipeline(run, episode.stream) ? 'neutral' : 'faint';
  const held = run.devices.map(() => 0);
  for (const step of episode.steps) held[step.device] += step.leftSlot - step.tookSlot + 1;
  return colourOf(run.devices[held.indexOf(Math.max(...held))].name);
}

/**
 * Lists an execution's steps, or the runs of a frame's stages.
 * @param {Run} run
 * @param {Episode} episode
 * @returns {HTMLElement | undefined}
 */
function drawParts(run, episode) {
  /** @type {(time: number) => Cell} */
  const cell = time => ({text: time > 0 ? duration(time) : ''});
  /** @type {(part: Episode, step?: Step) => Cell[]} */
  const row = (part, step) => {
    const device = step ? run.devices[step.device].name : '';
    const phases = run.phases.map((_, at) => step?.phases[at] ?? 0);
    const hung = step?.label === 'hang' ? phases.splice(run.phases.indexOf('compute'), 1, 0)[0] : 0;
    return [
      {text: part === episode ? '' : shortNameOf(run, run.streams[part.stream]), tone: 'strong'},
      {text: step?.label ?? problemOf(part)},
      {text: device, device},
      {text: `+${duration((step ?? part).at - episode.at)}`},
      cell(step ? step.end - step.at : part.took),
      ...phases.map(cell),
      cell(hung),
    ];
  };
  const rows = [
    ...episode.steps.map(step => row(episode, step)),
    ...episode.runs.flatMap(part => (part.steps.length > 0 ? part.steps.map(step => row(part, step)) : [row(part)])),
  ];
  const times = ['began', 'took', ...run.phases.map(name => name.replace('_', ' ')), 'hung'];
  /** @type {Column[]} */
  const columns = [['stage', 'text'], ['step', 'text'], ['on', 'text'], ...times.map(name => [name, 'number'])];
  const mayBeIncomplete = run.sampled && isPipeline(run, episode.stream) && episode.number > 0;
  return element(
    'div',
    '',
    rows.length > 0 ? drawGrid(columns, rows) : undefined,
    note(mayBeIncomplete ? 'Only the runs that are in the sample are listed.' : ''),
  );
}

/** @type {(run: Run, episode: Episode) => string} */
const nameOfEpisode = (run, {stream, number}) =>
  number === 0 ? 'compilation' : `${isPipeline(run, stream) ? 'frame' : 'execution'} ${number}`;

/** @type {(run: Run, episode: Episode) => Details} */
const describeEpisode = (run, episode) => ({
  title: `${run.streams[episode.stream].name}: ${nameOfEpisode(run, episode)}`,
  facts: [
    ['began', moment(episode.at)],
    [episode.outcome === 'stuck' ? 'so far' : 'took', duration(episode.took)],
    ['frame', episode.frame?.toString()],
    ['problem', problemOf(episode)],
    ['why', episode.detail],
    ...episode.hangs.map(hang => [`hung on ${run.devices[hang.device].name}`, describeLength(hang)]),
    ['retries', episode.retries?.toString()],
    ['follows', run.streams[episode.after]?.name],
  ],
  table: () => drawParts(run, episode),
});

/** @type {(interruption: Interruption) => string} */
const describeLength = ({at, end, ended}) =>
  ended ? duration(end - at) : `${duration(end - at)}, and still when the run ended`;

/** @type {(run: Run, interruption: Interruption) => Details} */
const describeInterruption = (run, interruption) => ({
  title: `${run.devices[interruption.device].name}: ${interruption.kind}`,
  facts: [
    ['from', moment(interruption.at)],
    ['for', describeLength(interruption)],
    ['call', interruption.call],
    ['stream', run.streams[interruption.stream]?.name],
    ['execution', interruption.number ? String(interruption.number) : ''],
  ],
});

/**
 * @param {Run} run
 * @param {Step} step
 * @returns {Details}
 */
function describeStep(run, step) {
  const {title, facts, table} = describeEpisode(run, step.episode);
  const position = `step ${step.episode.steps.indexOf(step) + 1}`;
  facts.push([position, `${step.label} on ${run.devices[step.device].name}`]);
  step.phases.forEach((time, at) =>
    facts.push([phaseName(step, run.phases[at]), time ? duration(time) : '']),
  );
  facts.push(['waited for', run.streams[step.waitedFor]?.name]);
  return {title, facts, table};
}

/** @type {(run: Run, mark: Mark) => Details} */
const describeMark = (run, mark) => ({
  title: mark.kind === mark.title ? mark.title : `${mark.kind}: ${mark.title.replaceAll('_', ' ')}`,
  facts: [
    ['at', moment(mark.at)],
    ['device', run.devices[mark.device]?.name],
    ['stream', run.streams[mark.stream]?.name],
    ['execution', mark.number ? String(mark.number) : ''],
    ['detail', mark.detail],
  ],
});
