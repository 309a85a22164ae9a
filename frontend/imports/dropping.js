/** The files that were dropped or picked, each with its path below what was chosen. */

/** @typedef {{ name: string, file: File }} Chosen */

/**
 * @param {FileSystemEntry} entry
 * @returns {AsyncGenerator<Chosen>}
 */
async function* filesIn(entry) {
  if (entry.isFile) {
    const found = /** @type {FileSystemFileEntry} */ (entry);
    /** @type {File} */
    const file = await new Promise((resolve, reject) => found.file(resolve, reject));
    yield { name: entry.fullPath.slice(1), file };
    return;
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  for (;;) {
    /** @type {FileSystemEntry[]} a browser hands over a hundred at a time */
    const some = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!some.length) return;
    for (const inner of some) yield* filesIn(inner);
  }
}

/**
 * @param {DataTransfer} transfer
 * @returns {Promise<Chosen[]>}
 */
export async function dropped(transfer) {
  // The items are gone once the event has been handled, so all are taken before the first wait.
  const items = Array.from(transfer.items, (item) => item.webkitGetAsEntry() ?? item.getAsFile());
  const chosen = [];
  for (const item of items) {
    if (item instanceof File) chosen.push({ name: item.name, file: item });
    else if (item) for await (const each of filesIn(item)) chosen.push(each);
  }
  return chosen;
}

/**
 * @param {HTMLInputElement} input
 * @returns {Chosen[]}
 */
export const picked = (input) =>
  Array.from(input.files ?? [], (file) => ({ name: file.webkitRelativePath || file.name, file }));
