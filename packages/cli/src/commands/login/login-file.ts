import { hash } from "node:crypto";
import { mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import type { Login } from "@flyte-apps/client/issuer";
import { messageOf, SetupError } from "@flyte-apps/shared";
import { host } from "../../host.ts";

/** Outlasts a holder that is waiting for the issuer, which gets 30 s. */
const LOCK_RETRIES = { retries: 400, factor: 1, minTimeout: 100 };

/** The login to one server. Its name comes from the server's whole URL, so no other server is sent its token. */
export class LoginFile {
  readonly path: string;

  constructor(serverUrl: string) {
    const configFolder = host().env.XDG_CONFIG_HOME || join(homedir(), ".config");
    const name = `${new URL(serverUrl).hostname.replace(/[^\w.-]/g, "")}-${hash("sha256", serverUrl).slice(0, 32)}`;
    this.path = join(configFolder, "flyte-apps", "logins", `${name}.json`);
  }

  async read(): Promise<Login | undefined> {
    try {
      const login: Login = JSON.parse(await readFile(this.path, "utf8"));
      if (login.token && login.settings.endpoints.issuer) return login;
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (code === "ENOENT") return undefined;
      if (code) throw new SetupError(`cannot read the login: ${messageOf(error)}`);
    }
    // The parser's own message would quote the tokens.
    throw new SetupError(`${this.path} is damaged. Replace it with \`flyte-apps login\`.`);
  }

  /**
   * Stores what `next` resolves to, or removes the login for undefined. Commands take turns at this, because an issuer
   * that sees a refresh token twice takes it for stolen, and ends the login.
   */
  async replace<T extends Login | undefined>(next: () => Promise<T>): Promise<T> {
    const { lock } = await import("proper-lockfile");
    const unlock = await mkdir(dirname(this.path), { recursive: true, mode: 0o700 })
      .then(() => lock(this.path, { realpath: false, retries: LOCK_RETRIES }))
      .catch(cannotStore);
    try {
      const login = await next();
      await (login ? this.#write(login) : rm(this.path, { force: true })).catch(cannotStore);
      return login;
    } finally {
      await unlock();
    }
  }

  async #write(login: Login): Promise<void> {
    const draft = `${this.path}.new`;
    await writeFile(draft, JSON.stringify(login), { mode: 0o600 });
    await rename(draft, this.path);
  }
}

function cannotStore(error: unknown): never {
  throw new SetupError(`cannot store the login: ${messageOf(error)}`);
}
