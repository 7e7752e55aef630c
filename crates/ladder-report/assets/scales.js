// Ticks for axes. A tick is [value, text].

const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

/** A range with a margin, and with some width even if all its values are one. */
function padded([low, high], share = 0.06) {
  if (low > high) return [0, 1];
  const margin = (high - low) * share || Math.abs(high) * 0.01 || 0.01;
  return [low - margin, high + margin];
}

/** About `count` round values, no closer than `least`. */
function roundValues([low, high], count, least = 0) {
  const rough = Math.max((high - low) / Math.max(count, 1), least);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((times) => times * power >= Math.max(rough * 0.66, least));
  const first = Math.ceil(low / step);
  const length = clamp(Math.floor(high / step + 1e-9) - first + 1, 0, 50) || 0;
  return Array.from({ length }, (_, at) => (first + at) * step);
}

const roundTicks = (range, count, text = digits, least = 0) =>
  roundValues(range, count, least).map((value) => [value, text(value)]);

/** Ticks that all have the same number of decimals. */
function evenTicks(range, count) {
  const values = roundValues(range, count);
  const text = alignedText(values);
  return values.map((value) => [value, text(value)]);
}

const percentTick = (fraction) => `${digits(100 * fraction)}%`;

/** Ticks for a range of natural logarithms, which may lie beyond what a number can hold. */
function logTicks([low, high], count) {
  const decades = [low / Math.LN10, high / Math.LN10];
  const leads = decades[1] - decades[0] < 3 ? [1, 2, 5] : [1];
  const powers = roundValues([Math.floor(decades[0]), decades[1]], leads.length > 1 ? 50 : count, 1);
  const tick = (power, lead) => [
    power * Math.LN10 + Math.log(lead),
    Math.abs(power) < 6 ? digits(lead * 10 ** power) : `${lead}e${power}`,
  ];
  return powers.flatMap((power) => leads.map((lead) => tick(power, lead))).filter(([at]) => at >= low);
}

/** e^`log`, as text. */
function expText(log) {
  if (log === -Infinity) return "0";
  if (!Number.isFinite(log)) return DASH;
  if (Math.abs(log) < 12) return digits(Math.exp(log), 5);
  const power = Math.floor(log / Math.LN10);
  return `${Math.exp(log - power * Math.LN10).toFixed(2)}e${power}`;
}

/** At most about `count` round instants from `from` to `to`, and the text of a bar that stands for one, given the bar before. */
function calendarTicks(from, to, count) {
  const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];
  const rough = (to - from) / count;
  const steps = [1000, 5000, 15_000, MINUTE, 5 * MINUTE, 15 * MINUTE, 30 * MINUTE]
    .concat([1, 2, 3, 6, 12].map((hours) => hours * HOUR), [1, 2, 4, 7, 14].map((days) => days * DAY));
  const step = steps.find((step) => step >= rough);
  const [instants, month] = [[], (ms) => MONTHS[new Date(ms).getUTCMonth()]];
  if (step) {
    for (let ms = Math.ceil(from / step) * step; ms <= to; ms += step) instants.push(ms);
    const isDate = (ms, before) => step >= DAY || ms % DAY === 0 || Math.floor(ms / DAY) > Math.floor(before / DAY);
    const time = (ms) => timeText(ms, step < MINUTE ? 19 : 16).slice(11);
    return { instants, text: (ms, before) => (isDate(ms, before) ? `${new Date(ms).getUTCDate()} ${month(ms)}` : time(ms)) };
  }
  const months = [1, 2, 3, 6, 12, 24, 60, 120, 240, 600].find((n) => n * 30.44 * DAY >= rough) ?? 1200;
  for (let at = Math.floor((new Date(from).getUTCFullYear() * 12) / months) * months; ; at += months) {
    const ms = Date.UTC(Math.floor(at / 12), at % 12);
    if (ms > to) break;
    if (ms >= from) instants.push(ms);
  }
  return { instants, text: (ms) => `${months < 12 ? `${month(ms)} ` : ""}${new Date(ms).getUTCFullYear()}` };
}
