/** Local storage for work that the server does not have yet. It may be full, or switched off. */

/**
 * @param {string} key
 * @param {object} value
 * @returns {boolean} whether it was stored
 */
export function put(key, value) {
  try {
    localStorage.setItem(key, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

/**
 * @param {string} prefix
 * @returns {[key: string, value: any][]}
 */
export function all(prefix) {
  try {
    return Object.entries(localStorage)
      .filter(([key]) => key.startsWith(prefix))
      .map(([key, text]) => [key, JSON.parse(text)]);
  } catch {
    return [];
  }
}

/** @param {string} key */
export function remove(key) {
  try {
    localStorage.removeItem(key);
  } catch {
    // Then nothing was stored.
  }
}
