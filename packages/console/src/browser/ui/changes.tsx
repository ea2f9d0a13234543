import type { Change } from "@flyte-apps/shared/api";
import { Masked } from "./button.tsx";

export function Changes({ changes, omitted, showEnv }: { changes: Change[]; omitted?: number; showEnv: boolean }) {
  return (
    <ul class="changes">
      {changes.map(({ path, before, after, sensitive }) => {
        const shown = (json: string) => (sensitive && !showEnv ? <Masked /> : json);
        return (
          <li key={path}>
            <code>{path}</code>
            {before && <del>{shown(before)}</del>}
            {after && <ins>{shown(after)}</ins>}
          </li>
        );
      })}
      {!!omitted && (
        <li>
          <code>{omitted} changes are not shown</code>
        </li>
      )}
    </ul>
  );
}
