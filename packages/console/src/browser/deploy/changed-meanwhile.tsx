import { isSameApp, isStopped, type Merged, mergeApps, versionOf } from "@flyte-apps/client";
import type { App } from "@flyte-apps/shared/api";
import { Button } from "../ui/button.tsx";
import { Changes } from "../ui/changes.tsx";
import { Notice } from "../ui/notices.tsx";
import { appOf, type Draft } from "./draft.ts";

interface Props {
  /** The app as it was when the draft began, or was last carried over. */
  origin: App;
  /** Undefined once it is deleted. */
  current: App | undefined;
  draft: Draft;
  onCarryOver: (theirs: App, winner: "mine" | "theirs") => void;
}

/** Whether more than a stop, a start or a restart lies between the two. */
export function hasOtherSpec(origin: App, current: App): boolean {
  const spec = origin.spec && current.spec && { ...origin.spec, desiredState: current.spec.desiredState };
  return !isSameApp({ ...origin, spec }, current);
}

/** Tells an editor what has happened to the app since the draft began. */
export function ChangedMeanwhile({ origin, current, draft, onCarryOver }: Props) {
  if (!current)
    return (
      <Notice tone="warn" title="This app was deleted while you were editing">
        Your draft is kept. Deploying it creates the app again.
      </Notice>
    );
  if (!hasOtherSpec(origin, current))
    return isStopped(origin) === isStopped(current) ? null : (
      <Notice tone="warn" title={`This app was ${isStopped(current) ? "stopped" : "started"} while you were editing`}>
        Deploying your changes leaves it so.
      </Notice>
    );

  const { app, conflicts = [] } = tryMerge(origin, draft, current);
  const carry = (label: string, winner: "mine" | "theirs") => (
    <Button onClick={() => onCarryOver(current, winner)}>{label}</Button>
  );
  const title = `Version ${versionOf(current)} was deployed while you were editing`;
  if (conflicts.length === 0)
    return (
      <Notice tone="warn" title={title} actions={carry("Carry my changes over", "mine")}>
        {app && isSameApp(app, current) ? "Your draft adds nothing to it." : "Carry your changes over to it, to go on."}
      </Notice>
    );
  return (
    <>
      <Notice tone="warn" title={title} actions={[carry("Keep mine", "mine"), carry("Keep theirs", "theirs")]}>
        Their values (−) and yours (+) clash in these fields. Choose which to keep. All other changes are kept.
      </Notice>
      <Changes changes={conflicts} showEnv={draft.showEnv} />
    </>
  );
}

/** A draft that is half typed cannot be read. Carrying it over then says why. */
function tryMerge(base: App, draft: Draft, theirs: App): Partial<Merged> {
  try {
    return mergeApps({ base, mine: appOf(draft), theirs });
  } catch {
    return {};
  }
}
