import { execFile } from "node:child_process";

/** Runs a program to its end, and resolves whatever its exit code. */
export function runToEnd(file: string, args: string[], { input = "", ...options } = {}) {
  return new Promise<{ code: number | string; stdout: string; stderr: string }>((resolve) => {
    const child = execFile(file, args, { maxBuffer: 2 ** 26, ...options }, (error, stdout, stderr) =>
      resolve({ code: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
    );
    child.stdin.on("error", () => {}).end(input);
  });
}

/** Resolves to a program's standard output, or fails with all that it printed. */
export async function outputOf(file: string, args: string[], options = {}): Promise<string> {
  const { code, stdout, stderr } = await runToEnd(file, args, options);
  if (code !== 0) throw new Error(`${file} ${args.join(" ")} ended with ${code}:\n${stdout}${stderr}`);
  return stdout;
}
