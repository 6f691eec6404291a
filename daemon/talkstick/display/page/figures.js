// Times and shares as text.

export const percent = (share) => `${Math.round(100 * share)}%`;

export function clock(seconds) {
  const whole = Math.floor(seconds);
  const two = (number) => String(number % 60).padStart(2, "0");
  const minutes = Math.floor(whole / 60);
  return minutes < 60 ? `${minutes}:${two(whole)}` : `${Math.floor(minutes / 60)}:${two(minutes)}:${two(whole)}`;
}

/** In words, so that it is not taken for the time of day. */
export function duration(seconds) {
  const minutes = Math.floor(seconds / 60);
  if (minutes < 1) return `${Math.floor(seconds)} s`;
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** How the talk is shared between the two sides of a call; empty if none came over one. */
export function sides(roster) {
  const total = (field) => roster.reduce((sum, entry) => sum + entry[field], 0);
  if (!total("remote_seconds")) return "";
  const call = Math.round((100 * total("remote_seconds")) / total("seconds"));
  return `Room ${100 - call}% · Call ${call}%`;
}

/** A time on the meeting's clock, to a tenth of a second. */
export function moment(seconds) {
  const tenths = Math.round(10 * seconds);
  return `${clock(tenths / 10)}.${tenths % 10}`;
}

/** The seconds in "12:05", "12:05.5" or "1:12:05"; null for anything else, since "12.05" could be either. */
export function readMoment(text) {
  const parts = text.trim().match(/^(?:(\d{1,4}):)?(\d{1,5}):([0-5]\d(?:[.,]\d+)?)$/);
  return parts && 3600 * (parts[1] ?? 0) + 60 * parts[2] + Number(parts[3].replace(",", "."));
}

const TIME = new Intl.DateTimeFormat(undefined, { hour: "numeric", minute: "2-digit" });
const DAY = new Intl.DateTimeFormat(undefined, { weekday: "short", day: "numeric", month: "short", year: "numeric" });

export const timeOfDay = (started, seconds = 0) => TIME.format(Date.parse(started) + 1000 * seconds);

export function dayAndTime(time) {
  const day = DAY.format(new Date(time));
  return `${day === DAY.format(new Date()) ? "Today" : day}, ${timeOfDay(time)}`;
}
