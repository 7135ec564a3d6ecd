/** What `known` has for a key. It is found and entered the first time. */
export function remembered<K, T>(known: Map<K, T>, key: K, find: () => T): T {
  if (!known.has(key)) known.set(key, find());
  return known.get(key) as T;
}
