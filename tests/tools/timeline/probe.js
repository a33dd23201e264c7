// Appended to a page, this uses it as a reader would and logs what it found as one line of JSON.

// Frames do not come while Chromium only dumps a page.
window.requestAnimationFrame = draw => (draw(0), 0);

/**
 * @param {HTMLCanvasElement} canvas
 * @returns {number} How many pixels have a colour, as data does and axes do not.
 */
function colouredPixels(canvas) {
  const {data} = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
  let count = 0;
  for (let at = 0; at < data.length; at += 4) count += Number(Math.abs(data[at] - data[at + 2]) > 60);
  return count;
}

/**
 * @param {HTMLCanvasElement} canvas
 * @returns {string} Every tooltip that a sweep of the pointer brings up.
 */
function sweep(canvas) {
  const tooltip = document.getElementById('tooltip');
  const {left, top, width, height} = canvas.getBoundingClientRect();
  const seen = new Set();
  for (let y = 0; y < height; y += 12) {
    for (let x = 0; x < width; x += 40) {
      canvas.dispatchEvent(new PointerEvent('pointermove', {clientX: left + x, clientY: top + y}));
      if (!tooltip.hidden) seen.add(tooltip.textContent);
    }
  }
  return [...seen].join('\n');
}

/**
 * @param {HTMLCanvasElement} timeline
 * @returns {Record<string, boolean>} Whether each control did its part.
 */
function tryControls(timeline) {
  const whole = timeline.toDataURL();
  /** @type {(event: Event) => boolean} */
  const changes = event => {
    const before = timeline.toDataURL();
    timeline.dispatchEvent(event);
    return timeline.toDataURL() !== before;
  };
  const zooms = changes(new WheelEvent('wheel', {ctrlKey: true, deltaY: -100, clientX: 400}));
  const pans = changes(new KeyboardEvent('keydown', {key: 'ArrowRight'}));
  [...document.querySelectorAll('button')].find(button => button.textContent === 'Whole run').click();
  return {zooms, pans, returns: timeline.toDataURL() === whole};
}

const timeline = document.querySelector('canvas');
console.log(
  `probe ${JSON.stringify({
    text: document.querySelector('main').textContent,
    scripts: document.scripts.length,
    overflows: document.documentElement.scrollWidth > innerWidth,
    bars: document.querySelectorAll('.track span').length,
    boxes: document.querySelectorAll('.graph .box').length,
    tooltips: [...document.querySelectorAll('canvas')].map(sweep).join('\n'),
    controls: timeline && tryControls(timeline),
    pixels: [...document.querySelectorAll('canvas')].map(colouredPixels),
  })} eborp`,
);
