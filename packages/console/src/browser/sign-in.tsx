import { useState } from "preact/hooks";
import { signIn } from "./data/api.ts";
import { session } from "./data/session.ts";
import { Dialog } from "./ui/dialog.tsx";
import { Field } from "./ui/field.tsx";

/** Covers the page and does not replace it, so that a half-filled form outlives a token that expires. */
export function SignIn() {
  const [token, setToken] = useState("");
  return (
    <Dialog title="Sign in to Flyte Apps" verb="Sign in" look="cover" onConfirm={() => signIn(token)}>
      <img src="assets/icon.svg" alt="" />
      <p class="muted">
        {session.value.token ? "The server no longer accepts your token." : "This server needs a bearer token."}
      </p>
      <Field
        label="Token"
        kind="secret"
        required
        hint="Kept for this browser tab only."
        value={token}
        onChange={setToken}
      />
    </Dialog>
  );
}
