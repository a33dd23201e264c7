// Draws the page's sections in their order.

/**
 * @param {{tone: string, text: string, details: string[]}} verdict
 * @returns {HTMLElement}
 */
function drawVerdict({tone, text, details}) {
  const node = element('div', 'verdict', ...[text, ...details].map(line => element('p', '', line)));
  node.dataset.tone = tone;
  return node;
}

/**
 * @param {object} section
 * @returns {HTMLElement}
 */
function drawHistory(section) {
  const view = new TimelineView(unpackRun(section));
  return element('div', '', drawTimeline(view), drawLatencies(view.run));
}

/** @type {Record<string, (section: any) => HTMLElement>} */
const SECTIONS = {
  heading: ({text, subtitle}) => element('h2', '', text, element('small', '', subtitle)),
  verdict: drawVerdict,
  note: ({text}) => element('section', '', note(text)),
  table: drawTable,
  history: drawHistory,
  graphs: drawGraphs,
};

document.title = `${PAGE.title} - nnemu ${PAGE.command}`;
document
  .querySelector('main')
  .append(
    element(
      'header',
      '',
      element('div', 'faint', `nnemu ${PAGE.command}`),
      element('h1', '', PAGE.title, element('small', '', PAGE.subtitle)),
    ),
    ...PAGE.sections.map(section => SECTIONS[section.kind](section)),
  );
