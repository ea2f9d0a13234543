/** A key of the browser's storage. Where that is blocked or full, nothing is kept and it reads as empty. */
export function storedText(area: "localStorage" | "sessionStorage", name: string) {
  const key = `flyte-apps.${name}`;
  function use<T>(action: (storage: Storage) => T): T | undefined {
    try {
      return action(window[area]);
    } catch {
      return undefined;
    }
  }
  return {
    key,
    get: () => use((storage) => storage.getItem(key)) ?? "",
    /** An empty value removes the key. */
    set: (value: string) => use((storage) => (value ? storage.setItem(key, value) : storage.removeItem(key))),
  };
}
