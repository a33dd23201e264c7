// Draws the tables that page.h describes.

/**
 * @typedef {{text: string, tone?: string, bar?: number[], device?: string, code?: string, remark?: string,
 *            badge?: boolean}} Cell
 * @typedef {[heading: string, style: string]} Column
 */

/**
 * @param {Cell} cell
 * @returns {HTMLElement}
 */
function barOf(cell) {
  const track = element('div', 'track');
  cell.bar.forEach((share, at) => {
    if (share <= 0) return;
    track.appendChild(element('span', `part-${at}`)).style.width = `max(1px, ${100 * share}%)`;
  });
  return cell.device ? coloured(track, colourOf(cell.device)) : track;
}

/**
 * @param {Cell} cell
 * @param {Column} column
 * @returns {HTMLElement}
 */
function drawCell(cell, [heading, style]) {
  const node = element('td', `${style} ${cell.tone ?? ''} ${cell.text || cell.bar ? '' : 'blank'}`);
  if (heading) node.dataset.heading = heading;
  if (cell.bar) {
    node.append(element('div', '', cell.text && element('span', 'value', cell.text), barOf(cell)));
    return node;
  }
  if (cell.device) node.append(swatch(colourOf(cell.device)));
  node.append(cell.badge ? element('span', 'badge', cell.text) : cell.text);
  if (cell.code) node.append(element('div', 'faint', element('code', '', cell.code)));
  if (cell.remark) node.append(element('div', 'warning', cell.remark));
  return node;
}

/**
 * @param {Column[]} columns
 * @param {Cell[][]} rows
 * @returns {HTMLElement}
 */
function drawGrid(columns, rows) {
  const used = [...columns.keys()].filter(at => rows.some(row => row[at].text || row[at].bar));
  const table = element('table');
  if (used.some(at => columns[at][0])) {
    table
      .createTHead()
      .insertRow()
      .append(...used.map(at => element('th', columns[at][1], columns[at][0])));
  }
  table
    .createTBody()
    .append(...rows.map(row => element('tr', '', ...used.map(at => drawCell(row[at], columns[at])))));
  return fitted(table);
}

const WIDEST_STACKED = 720;

/**
 * On a narrow screen, a table that does not fit has the cells of each row stacked, with their headings. On a
 * wider one it scrolls, and says so.
 * @param {HTMLTableElement} table
 * @returns {HTMLElement}
 */
function fitted(table) {
  const scroller = element('div', 'scroller', table);
  const hint = element('p', 'note scroll-hint', 'Scroll sideways for more columns →');
  const overflows = () => scroller.scrollWidth > scroller.clientWidth + 1;
  onWidth(scroller, () => {
    table.classList.remove('stacked');
    table.classList.toggle('stacked', overflows() && scroller.clientWidth < WIDEST_STACKED);
    hint.hidden = !overflows();
    scroller.tabIndex = overflows() ? 0 : -1;
  });
  return element('div', '', hint, scroller);
}

/**
 * @param {{title: string, note: string, legend: string[], columns: Column[], rows: Cell[][],
 *          rowCount: number}} table
 * @returns {HTMLElement}
 */
function drawTable(table) {
  const bars = table.rows.flat().filter(cell => cell.bar);
  /** @type {[Node, string][]} */
  const parts = table.legend.map((name, at) => [element('span', `swatch part-${at}`), name]);
  const [longest] = [...bars].sort((a, b) => b.bar[0] - a.bar[0]);
  if (parts.length > 0 && longest?.device) parts[0][0] = swatch(colourOf(longest.device));
  const used = parts.filter((_, at) => bars.some(cell => cell.bar[at] > 0));
  const hidden = table.rowCount - table.rows.length;
  return element(
    'section',
    '',
    table.title && element('h3', '', table.title),
    drawGrid(table.columns, table.rows),
    used.length > 1 ? legend(used) : undefined,
    note(hidden > 0 ? `And ${countOf(hidden, 'more row')}; --json has them all.` : ''),
    note(table.note),
  );
}
