// A canvas that redraws when its width or the colour scheme changes, and knows what is under the pointer
// and what is selected.

/**
 * @typedef {{x: number, y: number, width: number, height: number}} Box
 * @typedef {Box & {subject: object | string, describe: () => Details, partOf?: Target, row?: number}} Target
 *   `subject` identifies a target from one drawing to the next. Selecting a part selects what it is a part of.
 */

const FONT_SIZE = 11;
const POINTER_REACH = 5;
const FINGER_REACH = 16;

class Chart {
  /**
   * @param {string} label For those who cannot see it.
   * @param {number} height
   * @param {(chart: Chart) => void} paint
   */
  constructor(label, height, paint) {
    this.canvas = element('canvas');
    this.canvas.setAttribute('role', 'application');
    this.canvas.setAttribute('aria-label', label);
    this.canvas.style.height = `${height}px`;
    this.context = this.canvas.getContext('2d');
    this.width = 0;
    this.height = height;
    this.paint = paint;
    /** @type {Target[]} */
    this.targets = [];
    /** @type {Map<string, string>} */
    this.colours = new Map();
    /** @type {object | string | undefined} The subject of the selected target. */
    this.selected = undefined;
    this.selection = new SelectionPanel();

    onWidth(this.canvas, () => this.draw());
    matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => this.draw());
    this.canvas.addEventListener('pointermove', event => {
      showDetails(event.buttons ? undefined : this.targetAt(event)?.describe(), event);
    });
    this.canvas.addEventListener('pointerleave', () => showDetails(undefined));
    this.listenToSelection();
  }

  /** @returns {void} */
  listenToSelection() {
    let pressedAt = 0;
    this.canvas.addEventListener('pointerdown', event => (pressedAt = event.clientX));
    this.canvas.addEventListener('pointerup', event => {
      if (Math.abs(event.clientX - pressedAt) > POINTER_REACH) return; // It was a drag.
      const target = this.targetAt(event);
      this.select(target?.partOf ?? target);
    });
    onKeys(this.canvas, {
      n: () => this.selectInRow(1),
      p: () => this.selectInRow(-1),
      ArrowDown: () => this.selectInOtherRow(1),
      ArrowUp: () => this.selectInOtherRow(-1),
      Escape: () => this.select(undefined),
    });
  }

  /** @type {(target: {subject: object | string, describe: () => Details} | undefined) => void} */
  select(target) {
    this.selected = target?.subject;
    this.selection.show(target?.describe());
    this.draw();
  }

  /** @returns {Target | undefined} It is undefined if nothing is selected, or if that is out of view. */
  get selectedTarget() {
    return this.targets.find(target => target.subject === this.selected && !target.partOf);
  }

  /** @returns {Target[][]} The targets that can be selected, by row from the top, and from left to right. */
  targetRows() {
    /** @type {Map<number, Target[]>} */
    const rows = new Map();
    for (const target of this.targets.filter(each => !each.partOf).sort((a, b) => a.x - b.x)) {
      if (!rows.has(target.row ?? 0)) rows.set(target.row ?? 0, []);
      rows.get(target.row ?? 0).push(target);
    }
    return [...rows].sort(([a], [b]) => a - b).map(([, row]) => row);
  }

  /** @type {(direction: number) => void} */
  selectInRow(direction) {
    const [rows, current] = [this.targetRows(), this.selectedTarget];
    const row = rows.find(each => each.includes(current)) ?? rows[0] ?? [];
    this.select(current ? (row[row.indexOf(current) + direction] ?? current) : row[0]);
  }

  /** @type {(direction: number) => void} */
  selectInOtherRow(direction) {
    const [rows, current] = [this.targetRows(), this.selectedTarget];
    const row = rows[clamp(rows.findIndex(each => each.includes(current)) + direction, 0, rows.length - 1)];
    const distance = (/** @type {Target} */ target) => Math.abs(target.x - (current?.x ?? 0));
    this.select(row?.reduce((best, target) => (distance(target) < distance(best) ? target : best)));
  }

  /** @returns {void} */
  draw() {
    this.width = this.canvas.clientWidth;
    if (this.width === 0) return;
    this.canvas.width = Math.round(this.width * devicePixelRatio);
    this.canvas.height = Math.round(this.height * devicePixelRatio);
    this.context.scale(devicePixelRatio, devicePixelRatio);
    this.context.textBaseline = 'middle';
    this.setWeight(400);
    this.targets = [];
    this.colours.clear();
    this.paint(this);
    const selected = this.selectedTarget;
    if (selected) this.outline(selected);
  }

  /**
   * Returns the nearest target. If several are equally near, it returns the one that was drawn last.
   * @param {PointerEvent} event
   * @returns {Target | undefined}
   */
  targetAt({offsetX: x, offsetY: y, pointerType}) {
    let best;
    let nearest = pointerType === 'touch' ? FINGER_REACH : POINTER_REACH;
    for (const target of this.targets) {
      const distance = Math.hypot(
        x - clamp(x, target.x, target.x + target.width),
        y - clamp(y, target.y, target.y + target.height),
      );
      if (distance <= nearest) [best, nearest] = [target, distance];
    }
    return best;
  }

  /** @type {(weight: number) => void} */
  setWeight(weight) {
    this.context.font = `${weight} ${FONT_SIZE}px system-ui, sans-serif`;
  }

  /** @type {(colour: string, opacity?: number) => void} */
  use(colour, opacity = 1) {
    if (!this.colours.has(colour)) {
      this.colours.set(colour, getComputedStyle(document.documentElement).getPropertyValue(`--${colour}`));
    }
    this.context.fillStyle = this.colours.get(colour);
    this.context.globalAlpha = opacity;
  }

  /** @type {(box: Box, colour: string, opacity?: number) => void} */
  fill({x, y, width, height}, colour, opacity) {
    this.use(colour, opacity);
    this.context.fillRect(x, y, width, height);
  }

  /** @type {(box: Box, colour: string) => void} */
  hatch(box, colour) {
    const spacing = 7;
    this.fill(box, colour, 0.14);
    this.within(box, () => {
      this.use(colour, 0.45);
      this.context.strokeStyle = this.context.fillStyle;
      this.context.setLineDash([]);
      this.context.beginPath();
      for (let x = box.x - (box.x % spacing) - box.height; x < box.x + box.width; x += spacing) {
        this.context.moveTo(x, box.y + box.height);
        this.context.lineTo(x + box.height, box.y);
      }
      this.context.stroke();
    });
  }

  /** @type {(box: Box) => void} */
  outline({x, y, width, height}) {
    this.use('ink');
    this.context.strokeStyle = this.context.fillStyle;
    this.context.setLineDash([]);
    this.context.lineWidth = 2;
    this.context.strokeRect(x - 2, y - 2, width + 4, height + 4);
  }

  /** @type {(points: [number, number][], colour: string, dashes?: number[]) => void} */
  line(points, colour, dashes = []) {
    this.use(colour);
    this.context.strokeStyle = this.context.fillStyle;
    this.context.setLineDash(dashes);
    this.context.beginPath();
    for (const [x, y] of points) this.context.lineTo(x, y);
    this.context.stroke();
  }

  /** @type {(text: string, x: number, y: number, colour: string, align?: CanvasTextAlign) => void} */
  text(text, x, y, colour, align = 'left') {
    this.use(colour);
    this.context.textAlign = align;
    this.context.fillText(text, x, y);
  }

  /**
   * Writes text on a patch of the background, so that it can be read on top of data.
   * @type {(text: string, x: number, y: number, colour: string, align?: 'left' | 'right') => void}
   */
  tag(text, x, y, colour, align = 'left') {
    const width = this.measure(text) + 4;
    const left = align === 'left' ? x - 2 : x - width + 2;
    this.fill({x: left, y: y - FONT_SIZE / 2 - 1, width, height: FONT_SIZE + 1}, 'panel', 0.85);
    this.text(text, x, y, colour, align);
  }

  /** @type {(text: string) => number} */
  measure(text) {
    return this.context.measureText(text).width;
  }

  /**
   * @param {string} text
   * @param {number} room
   * @returns {string} The text, cut short if it is wider than the room.
   */
  fit(text, room) {
    if (this.measure(text) <= room) return text;
    const letters = [...text].slice(0, room / 3);
    while (letters.length > 0 && this.measure(`${letters.join('')}…`) > room) letters.pop();
    return `${letters.join('')}…`;
  }

  /** @type {(box: Box, paint: () => void) => void} */
  within({x, y, width, height}, paint) {
    this.context.save();
    this.context.beginPath();
    this.context.rect(x, y, width, height);
    this.context.clip();
    paint();
    this.context.restore();
  }
}

/** Maps a range of times to a range of pixels. */
class Scale {
  /**
   * @param {number} low
   * @param {number} high
   * @param {number} from
   * @param {number} to
   * @param {boolean} [logarithmic]
   */
  constructor(low, high, from, to, logarithmic = false) {
    this.low = low;
    this.high = high;
    this.from = from;
    this.to = to;
    this.logarithmic = logarithmic;
  }

  /** @type {(time: number) => number} */
  pixel(time) {
    const {low, high} = this;
    const share = this.logarithmic
      ? Math.log(Math.max(time, low) / low) / Math.log(high / low)
      : (time - low) / (high - low);
    return this.from + share * (this.to - this.from);
  }

  /** @type {(pixel: number) => number} */
  time(pixel) {
    const {low, high} = this;
    const share = (pixel - this.from) / (this.to - this.from);
    return this.logarithmic ? low * (high / low) ** share : low + share * (high - low);
  }

  /**
   * @param {number} spacing The fewest pixels between two.
   * @returns {[pixel: number, label: string][]} At round times.
   */
  ticks(spacing) {
    /** @type {[number, string][]} */
    const ticks = [];
    const length = Math.abs(this.to - this.from);
    if (this.logarithmic) {
      const decade = length / Math.log10(this.high / this.low);
      const leads =
        decade * Math.log10(2) >= spacing ? [1, 2, 5] : decade * Math.log10(3) >= spacing ? [1, 3] : [1];
      for (let power = 1; power <= this.high; power *= 10 ** Math.ceil(spacing / decade)) {
        for (const time of leads.map(lead => lead * power)) {
          if (time >= this.low && time <= this.high) ticks.push([this.pixel(time), moment(time, power)]);
        }
      }
      return ticks;
    }
    const least = Math.max(1, ((this.high - this.low) * spacing) / length);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * [1, 2, 5, 10].find(lead => lead * power >= least);
    const first = Math.ceil(this.low / step);
    for (let at = 0; at * spacing <= length && (first + at) * step <= this.high; ++at) {
      ticks.push([this.pixel((first + at) * step), moment((first + at) * step, step)]);
    }
    return ticks;
  }
}

/**
 * Draws a grid line across the plot at each tick, and its label at the given height.
 * @param {Chart} chart
 * @param {Scale} scale
 * @param {Box} plot
 * @param {number} labelY
 * @returns {void}
 */
function paintTimeAxis(chart, scale, plot, labelY) {
  const widest = Math.max(0, ...scale.ticks(50).map(([, label]) => chart.measure(label)));
  for (const [x, label] of scale.ticks(Math.max(50, widest + 20))) {
    chart.fill({x: Math.round(x), y: plot.y, width: 1, height: plot.height}, 'rule');
    const half = chart.measure(label) / 2;
    chart.text(label, clamp(x, half, chart.width - half), labelY, 'faint', 'center');
  }
}
