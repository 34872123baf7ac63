// Numbers and names as the page writes them.

/** 70.5 is 1:10. */
export function clock(seconds) {
  const whole = Math.max(0, Math.floor(seconds + 0.001));
  const two = (number) => String(number).padStart(2, "0");
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  return `${hours ? `${hours}:${two(minutes)}` : minutes}:${two(whole % 60)}`;
}

export const length = (seconds) => (seconds < 60 ? `${seconds.toFixed(seconds < 0.1 ? 2 : 1)} s` : clock(seconds));

export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : noun.endsWith("ch") ? "es" : "s"}`;

/** The motion of calm footage is tiny, and still ranks it. */
export const score = (number) =>
  number && Math.abs(number) < 0.01 ? Number(number).toPrecision(2) : Number(number).toFixed(Math.abs(number) < 10 ? 3 : 1);

export const fileName = (path) => path.slice(path.lastIndexOf("/") + 1);

export const percent = (share) => `${Math.round(100 * share)}%`;

export const facts = (...parts) => parts.filter(Boolean).join(" · ");
