import { ALL_NAMESPACES } from "@flyte-apps/kube";

/** The KServices that a fleet's clusters have stored for an app, read in one turn, each with its part in a move. */
export async function storedCopies(clusters, name) {
  const lists = Object.entries(clusters).map(async ([cluster, { store }]) => {
    const { items } = await store.in(ALL_NAMESPACES).list("services", { labels: { "flyte.org/app-name": name } });
    return items.map(({ metadata }) => ({
      cluster,
      uid: metadata.uid,
      ...JSON.parse(metadata.annotations["flyte.org/app-transfer"] ?? "{}"),
    }));
  });
  return (await Promise.all(lists)).flat();
}

/** Those that are the app. A new copy is once the old one has handed over to it. */
export function ownersAmong(copies) {
  const wasHandedTo = ({ uid }) => copies.some(({ phase, copyUid }) => phase === "PHASE_LEFT" && copyUid === uid);
  return copies.filter((copy) => (copy.phase === "PHASE_ARRIVING" ? wasHandedTo(copy) : copy.phase !== "PHASE_LEFT"));
}
