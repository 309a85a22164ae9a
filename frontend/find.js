/**
 * The element that a page's template promises.
 * @template {Element} Found
 * @param {new () => Found} type
 * @param {string} selector
 * @param {ParentNode} within
 * @returns {Found}
 */
export function find(type, selector, within = document) {
  const element = within.querySelector(selector);
  if (!(element instanceof type)) throw new Error(`The page lacks ${selector}`);
  return element;
}
