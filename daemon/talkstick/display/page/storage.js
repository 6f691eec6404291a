// What this browser remembers. In another site's frame it may refuse to, and the page then goes on without.

export function stored(key) {
  try {
    return localStorage.getItem(key);
  } catch {
    return null;
  }
}

export function store(key, value) {
  try {
    localStorage.setItem(key, value);
  } catch {}
}
