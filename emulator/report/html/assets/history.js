// Decodes a run as run_history.cpp writes it, and describes its parts in words.

/**
 * @typedef {{name: string, deadline?: number, min: number, p50: number, p99: number, max: number,
 *            count: number, latencies: [latency: number, count: number][], period: number,
 *            periods: [from: number, count: number, troubled: number, mean: number, max: number][]}} Stream
 * @typedef {{name: string, period: number, load: number[], heat: number[]}} Device
 * @typedef {{kind: 'fault' | 'incident' | 'fallback' | 'stuck', at: number, device?: number, stream: number,
 *            number: number, title: string, detail: string}} Mark
 * @typedef {{episode: Episode, device: number, slot: number, label: string, waitedFor: number, at: number,
 *            tookSlot: number, leftSlot: number, end: number, phases: number[]}} Step
 * @typedef {{stream: number, number: number, at: number, took: number, outcome?: string, neverRan?: boolean,
 *            fellBack?: boolean, late?: boolean, retries?: number, detail?: string, after?: number,
 *            steps: Step[]}} Episode Number 0 is a compilation.
 * @typedef {{end: number, sampled: boolean, sampling: string, streams: Stream[], devices: Device[],
 *            episodes: Episode[], marks: Mark[], labels: string[], phases: string[]}} Run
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
  return run;
}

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
  if (episode.steps.length === 0) return 'faint';
  const held = run.devices.map(() => 0);
  for (const step of episode.steps) held[step.device] += step.leftSlot - step.tookSlot + 1;
  return colourOf(run.devices[held.indexOf(Math.max(...held))].name);
}

/** @type {(run: Run, episode: Episode) => Details} */
const describeEpisode = (run, episode) => ({
  title: `${run.streams[episode.stream].name}: ${episode.number ? `execution ${episode.number}` : 'compilation'}`,
  facts: [
    ['began', moment(episode.at)],
    [episode.outcome === 'stuck' ? 'so far' : 'took', duration(episode.took)],
    ['problem', problemOf(episode)],
    ['why', episode.detail],
    ['retries', episode.retries?.toString()],
    ['follows', run.streams[episode.after]?.name],
  ],
});

/**
 * @param {Run} run
 * @param {Step} step
 * @returns {Details}
 */
function describeStep(run, step) {
  const {title, facts} = describeEpisode(run, step.episode);
  const position = `step ${step.episode.steps.indexOf(step) + 1}`;
  facts.push([position, `${step.label} on ${run.devices[step.device].name}`]);
  step.phases.forEach((time, at) =>
    facts.push([run.phases[at].replace('_', ' '), time ? duration(time) : '']),
  );
  facts.push(['waited for', run.streams[step.waitedFor]?.name]);
  return {title, facts};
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
